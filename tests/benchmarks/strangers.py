"""Does the calibrated threshold hold its false accept rate? Prints the table of docs/own-faces.md.

Each draw trains on five random images of some people of ORL. Every image of everybody else is a
stranger's. Then half of those are enrolled, and after that the second half of the first people
is forgotten. Presets may be given as arguments.
"""

import sys
from collections import defaultdict

import numpy as np

import hmmface_cli as hmmface

PRESETS = ("best", "paper", "gaussian", "fisherfaces", "lbph")
SIZES = (5, 10, 20, 30)
DRAWS = 10
TRAINING_IMAGES = 5


def one_draw(dataset, preset, size, seed):
    """For each measure, whether each probe counts towards it."""
    random = np.random.default_rng(seed)
    people = [dataset.people[index] for index in random.permutation(len(dataset.people))]
    images = {
        person: [dataset.images[i] for i in random.permutation(np.flatnonzero(dataset.labels == n))]
        for n, person in enumerate(dataset.people)
    }

    def pairs(chosen, part):
        return zip(*[(image, name) for name in chosen for image in images[name][part]], strict=True)

    def correct(model, chosen):
        probes, names = pairs(chosen, slice(TRAINING_IMAGES, None))
        return np.equal([match.person for match in model.identify(probes)], names)

    def named(model, chosen):
        return [match.person is not None for match in model.identify(next(pairs(chosen, all_)))]

    all_, known, others = slice(None), people[:size], people[size:]
    later, never = others[: len(others) // 2], others[len(others) // 2 :]
    gallery = hmmface.dataset_from_arrays(*pairs(known, slice(TRAINING_IMAGES)))
    model = grown = hmmface.train(gallery, preset)
    for person in later:
        grown = grown.enroll(person, images[person][:TRAINING_IMAGES])
    shrunk = grown
    for person in known[size // 2 :]:
        shrunk = shrunk.forget(person)
    needed = [grown.verify(person, images[person][0]).threshold for person in grown.people]
    return {
        "Known, named correctly": correct(model, known),
        "Strangers named": named(model, others),
        "After `enroll`: correct": correct(grown, known + later),
        "After `enroll`: strangers": named(grown, never),
        "After `forget`: strangers": named(shrunk, never + known[size // 2 :]),
        "`verify`: false claims": (grown.score(next(pairs(never, all_))) > needed).ravel(),
    }


def main(presets):
    dataset = hmmface.load_dataset("orl")
    for row, (preset, size) in enumerate((preset, size) for preset in presets for size in SIZES):
        outcomes = defaultdict(list)
        for seed in range(DRAWS):
            for measure, counted in one_draw(dataset, preset, size, seed).items():
                outcomes[measure].extend(counted)
        if row == 0:
            print("| Preset | People |", " | ".join(outcomes), "|")
            print("|---|", "--:|" * (len(outcomes) + 1), sep="")
        rates = (f"{np.mean(counted):.1%}" for counted in outcomes.values())
        print(f"| `{preset}` | {size} |", " | ".join(rates), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or PRESETS)
