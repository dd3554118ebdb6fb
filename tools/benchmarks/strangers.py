"""Does the calibrated threshold hold its false accept rate? Prints the table of docs/own-faces.md.

Each draw trains on random images of some people. Every image of everybody else is a stranger's.
Then half of those people are enrolled, and after that half of the first people are forgotten.
Presets may be given as arguments, to run only their rows.
"""

import sys
from collections import defaultdict

import numpy as np

import hmmface_cli as hmmface

DRAWS = 10
CASES = [  # The preset, the database, the people in training and the images of each.
    ("best", "orl", 30, 5),
    ("best", "orl", 30, 1),
    ("best", "orl", 10, 5),
    ("best", "orl", 10, 1),
    ("best", "orl", 5, 2),
    ("best", "yale", 10, 5),
    ("best", "yale-b", 12, 5),
    *((preset, "orl", 30, 5) for preset in ("paper", "smoothed", "fisherfaces", "lbph")),
    ("paper", "orl", 5, 2),
    ("paper", "yale", 10, 5),
]


def one_draw(dataset, preset, size, each, seed):
    """For each measure, whether each probe counts towards it."""
    random = np.random.default_rng(seed)
    people = [dataset.people[index] for index in random.permutation(len(dataset.people))]
    images = {
        person: [dataset.images[i] for i in random.permutation(np.flatnonzero(dataset.labels == n))]
        for n, person in enumerate(dataset.people)
    }

    def pairs(chosen, part=slice(None)):
        return zip(*[(image, name) for name in chosen for image in images[name][part]], strict=True)

    def correct(model, chosen):
        probes, names = pairs(chosen, slice(each, None))
        return np.equal([match.person for match in model.identify(probes)], names)

    def named(model, chosen):
        return [match.person is not None for match in model.identify(next(pairs(chosen)))]

    known, others = people[:size], people[size:]
    later, never = others[: len(others) // 2], others[len(others) // 2 :]
    model = grown = hmmface.train(hmmface.dataset_from_arrays(*pairs(known, slice(each))), preset)
    for person in later:
        grown = grown.enroll(person, images[person][:each])
    shrunk, forgotten = grown, known[size // 2 :]
    for person in forgotten:
        shrunk = shrunk.forget(person)
    needed = [grown.verify(person, images[person][0]).threshold for person in grown.people]
    return {
        "Known: correct": correct(model, known),
        "Strangers named": named(model, others),
        "Enrolled later: correct": correct(grown, later),
        "Then strangers named": named(grown, never),
        "Forgotten named": named(shrunk, forgotten),
        "False claims accepted": (grown.score(next(pairs(never))) > needed).ravel(),
    }


def main(cases):
    for row, (preset, database, size, each) in enumerate(cases):
        dataset, outcomes = hmmface.load_dataset(database), defaultdict(list)
        for seed in range(DRAWS):
            for measure, counted in one_draw(dataset, preset, size, each, seed).items():
                outcomes[measure].extend(counted)
        if row == 0:
            print("| Preset | Database | People × images |", " | ".join(outcomes), "|")
            print("|---|---|", "--:|" * (len(outcomes) + 1), sep="")
        rates = " | ".join(f"{np.mean(counted):.1%}" for counted in outcomes.values())
        print(f"| `{preset}` | `{database}` | {size} × {each} | {rates} |", flush=True)


if __name__ == "__main__":
    main([case for case in CASES if case[0] in sys.argv[1:] or not sys.argv[1:]])
