"""Do the thresholds hold their false accept rate? Prints the tables of docs/own-faces.md.

    python -m tools.benchmarks.strangers same|other|junk [PRESET ...]

same: each draw trains on random images of some people, and everybody else is a stranger. Half of
those are then enrolled.
other: people from another database are enrolled, and the rest of it are the strangers.
junk: the probes are darkened strangers, gratings, noise and scenery.
"""

import logging
import os
import sys
from collections import defaultdict
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np

import hmmface_cli as hmmface
from hmmface_cli.config.presets import presets
from tools.benchmarks.photographs import scene

DRAWS = int(os.environ.get("DRAWS", 10))
SAME_SOURCE = [  # The preset, the database, the people in training and the images of each.
    *(
        ("best", "orl", *size)
        for size in [(30, 5), (30, 1), (10, 5), (10, 1), (5, 2), (3, 4), (1, 4)]
    ),
    ("best", "yale", 10, 5),
    ("best", "yale-b", 12, 5),
    *((preset, "orl", 30, 5) for preset in ("paper", "smoothed", "fisherfaces", "lbph")),
    ("paper", "orl", 5, 2),
    ("paper", "orl", 1, 4),
    ("paper", "yale", 10, 5),
]
SOURCES = {"orl": 30, "yale": 10, "yale-b": 12, "imm": 4}
"""With the number of people in training."""


@cache
def database(name):
    if name != "imm":
        return hmmface.load_dataset(name)
    files = sorted(Path(os.environ["HMMFACE_DATA"], "imm").glob("*.jpg"))
    return hmmface.dataset_from_arrays(files, [file.name[:2] for file in files])


def shuffled(name, seed, most=None):
    """Each person's images, with both in random order."""
    dataset, random = database(name), np.random.default_rng(seed)
    people = [dataset.people[index] for index in random.permutation(len(dataset.people))]
    images = {
        person: [dataset.images[i] for i in random.permutation(np.flatnonzero(dataset.labels == n))]
        for n, person in enumerate(dataset.people)
    }
    return {f"{name} {person}": images[person][:most] for person in people}


def pairs(images, people, part=slice(None)):
    return zip(*[(image, name) for name in people for image in images[name][part]], strict=True)


def trained(images, people, each, preset):
    return hmmface.train(hmmface.dataset_from_arrays(*pairs(images, people, slice(each))), preset)


def names(model, probes):
    """The name given to each probe's main face."""
    return list({m.image: m.person for m in reversed(model.identify(probes))}.values())[::-1]


def correct(model, images, people, each):
    probes, truth = pairs(images, people, slice(each, None))
    return np.equal(names(model, probes), truth)


def named(model, probes):
    return [name is not None for name in names(model, probes)]


def same_source(preset, source, size, each, seed):
    images = shuffled(source, seed)
    known, others = list(images)[:size], list(images)[size:]
    later, never = others[: len(others) // 2], others[len(others) // 2 :]
    model = grown = trained(images, known, each, preset)
    for person in later:
        grown = grown.enroll(person, images[person][:each])
    needed = [grown.verify(person, images[person][0]).threshold for person in grown.people]
    return {
        "Known: correct": correct(model, images, known, each),
        "Strangers named": named(model, next(pairs(images, others))),
        "Enrolled later: correct": correct(grown, images, later, each),
        "Then strangers named": named(grown, next(pairs(images, never))),
        "False claims accepted": (grown.score(next(pairs(images, never))) > needed).ravel(),
    }


def other_source(preset, first, second, seed):
    home, images = shuffled(first, seed), shuffled(second, seed, 10)
    model = trained(home, list(home)[: SOURCES[first]], 5, preset)
    outcomes, tried = defaultdict(list), list(images)[: min(8, len(images) - 2)]
    strangers = list(next(pairs(images, list(images)[len(tried) :][:8])))
    for count, person in enumerate(tried, 1):
        try:
            model = model.enroll(person, images[person][:5])
        except hmmface.InputError:
            outcomes["Refused"].append(True)
        else:
            outcomes["Refused"].append(False)
        if count in (1, 3, len(tried)):
            outcomes[f"Strangers named, {count if count <= 3 else 8}"] = named(model, strangers)
    enrolled = [person for person in tried if person in model.people]
    outcomes["Known: correct"] = correct(model, images, enrolled, 5) if enrolled else []
    return outcomes


def junk(preset, seed):
    images, random = shuffled("orl", seed), np.random.default_rng(seed)
    model = trained(images, list(images)[:30], 5, preset)
    strangers, (down, across) = next(pairs(images, list(images)[30:])), np.mgrid[:112, :92]
    gratings = [
        128 + 100 * np.sin((across * np.cos(angle) + down * np.sin(angle)) * 2 * np.pi / period)
        for angle in random.uniform(0, np.pi, 12)
        for period in (4, 7, 12, 20, 40)
    ]
    return {
        "Strangers ÷ 4": named(model, [image // 4 for image in strangers]),
        "Strangers ÷ 2": named(model, [image // 2 for image in strangers]),
        "Gratings": named(model, np.uint8(gratings)),
        "Noise": named(model, np.uint8(random.normal(128, 40, (60, 112, 92)).clip(0, 255))),
        "Scenery": named(model, [scene(random, 92, 112).convert("L") for _ in range(60)]),
    }


def print_table(headings, cases, measure, draws):
    for row, case in enumerate(cases):
        outcomes = defaultdict(list)
        for seed in range(draws):
            for name, counted in measure(*case, seed).items():
                outcomes[name].extend(counted)
        if row == 0:
            print("|", " | ".join([*headings, *outcomes]), "|")
            print("|", "---|" * len(headings), "--:|" * len(outcomes), sep="")
        rates = [f"{np.mean(counted):.1%}" if counted else "" for counted in outcomes.values()]
        print("|", " | ".join([*map(str, case), *rates]), "|", flush=True)


def main(table, *chosen):
    logging.disable()
    if table == "same":
        cases = [case for case in SAME_SOURCE if case[0] in chosen or not chosen]
        print_table(["Preset", "Database", "People", "Images"], cases, same_source, DRAWS)
    elif table == "other":
        cases = [
            (preset, *pair) for preset in chosen or ["best"] for pair in permutations(SOURCES, 2)
        ]
        print_table(["Preset", "Trained on", "Enrolled from"], cases, other_source, DRAWS // 2)
    else:
        cases = [(preset,) for preset in chosen or presets() if preset != "cross-shape"]
        print_table(["Preset"], cases, junk, DRAWS // 5)


if __name__ == "__main__":
    main(*sys.argv[1:])
