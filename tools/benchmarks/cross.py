"""The tables of docs/cross-modality.md (`choices`, `report`, `synthetic`), or else timings."""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import block_diag, eigh
from sklearn.linear_model import Ridge

from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.features.orientations import orientation_histograms
from hmmface_cli.recognizers.cross.paired import canonical_correlation, eigentransformation
from hmmface_cli.recognizers.recognizer import recognizer_for
from hmmface_cli.recognizers.samples import Samples
from tools.benchmarks.tables import print_rates, result
from tools.benchmarks.timing import best_seconds, report

INNER_FACE = "image.box=0.3,0.42,0.7,0.8"
SHIFT = 5
"""The most pixels by which a picture of 200×250 is moved off its eye positions."""

PRESETS = ["cross-cca", "cross-synthesis", "cross-best"]
REPORTED = [
    "nearest-pixel",
    "nearest-pixel distance=cosine",
    "hog",
    "hog centered=true",
    *PRESETS,
]
CHOICES = [
    "cross-cca",
    "cross-cca patches.size=3 patches.step=2 components=64",
    "cross-cca patches.size=0 components=64",
    "cross-cca components=24",
    "cross-cca regularization=0.1",
    "cross-cca mirror=false",
    "cross-synthesis",
    "cross-synthesis patches.size=12 patches.step=6",
    "cross-synthesis patches.size=0",
    "cross-synthesis regularization=0.03",
    "cross-synthesis towards=probe",
    "cross-synthesis recognizer.orientations.bins=6",
    "hog centered=true orientations.bins=9",
    "cross-synthesis recognizer=eigenfaces",
    "eigenfaces",
    "cross-best",
    "cross-best weights=1,0",
    "cross-best weights=1,1",
    "cross-best parts.1=cross-synthesis",
]


def training_people(cuhk):
    """A database of the 88 alone, so that no choice can see the other 100."""
    kept = cuhk.protocol.background
    people, labels = np.unique(cuhk.labels[kept], return_inverse=True)
    names, images, files = (
        [values[index] for index in chosen]
        for values, chosen in [(cuhk.people, people), (cuhk.images, kept), (cuhk.files, kept)]
    )
    return Dataset(
        "training", tuple(names), images, labels, files, modalities=cuhk.modalities[kept]
    )


def both_ways(dataset):
    """The database, and the same with its gallery and probes exchanged."""
    own = dataset.protocol
    exchanged = own and own._replace(gallery=own.probes, probes=own.gallery)
    return dataset, replace(dataset, modalities=1 - dataset.modalities, protocol=exchanged)


def shifted(dataset):
    corners = np.random.default_rng(0).integers(0, 2 * SHIFT + 1, (len(dataset.images), 2))
    images = [
        np.pad(image, SHIFT, "edge")[top : top + image.shape[0], left : left + image.shape[1]]
        for image, (top, left) in zip(dataset.images, corners, strict=True)
    ]
    return replace(dataset, images=images)


def choices():
    """Whole faces are too easy to choose by, so the inner face and shifted pictures count too."""
    people = training_people(load_dataset("cuhk"))
    aligned, moved = both_ways(people), both_ways(shifted(people))
    for settings in CHOICES:
        cases = [(settings, aligned), (f"{settings} {INNER_FACE}", aligned), (settings, moved)]
        rates = [
            np.mean([result(each, way, split="random:44x10", seed=2).accuracy for way in ways])
            for each, ways in cases
        ]
        print_rates(f"`{settings}`", [*rates, np.mean(rates)])


def final_report():
    """The only rates of the 100 test people: ranks 1, 2, 5 and 10, in each direction."""
    ways = both_ways(load_dataset("cuhk"))
    for box in ("", INNER_FACE):
        print(box or "whole pictures")
        for settings in REPORTED:
            curves = [result(f"{settings} {box}", way).details.cmc for way in ways]
            rates = [cmc[k - 1] for cmc in curves for k in (1, 2, 5, 10)]
            print_rates(f"`{settings}`", rates, digits=0)


def synthetic():
    ways = both_ways(load_dataset("demo", load_config("cross-best").dataset))
    for settings in REPORTED:
        print_rates(f"`{settings}`", [result(settings, way).accuracy for way in ways])


def training_views(preset, cuhk):
    """A preset's recogniser, and the photos and sketches that it learns from."""
    recognizer, images = recognizer_for(load_config(preset)), cuhk.protocol.background
    features = recognizer.extract([cuhk.images[index] for index in images])
    samples = Samples(features, cuhk.labels[images], cuhk.modalities[images])
    return recognizer, recognizer.views(samples)


def scipy_cca(first, second, regularization):
    """The generalised eigenproblem of each patch. scikit-learn's CCA is far slower."""
    for x, y in zip(first, second, strict=True):
        scatter = np.cov(np.hstack([x, y]).T)
        blocks = scatter[: x.shape[1], : x.shape[1]], scatter[x.shape[1] :, x.shape[1] :]
        ridged = [block + regularization * block.trace() * np.eye(len(block)) for block in blocks]
        eigh(scatter - block_diag(*blocks), block_diag(*ridged))


def scikit_ridge(source, target, regularization):
    for x, y in zip(source, target, strict=True):
        Ridge(regularization * len(x) * x.var(axis=0).sum()).fit(x, y)


def timings():
    cuhk = load_dataset("cuhk")
    cca, views = training_views("cross-cca", cuhk)
    config = cca.config
    cut = [cca.patches.cut(orientation_histograms(view, config.orientations)) for view in views]
    ridge = {"regularization": config.regularization}
    ours = partial(canonical_correlation, *cut, components=config.components, **ridge)
    seconds = best_seconds(ours, partial(scipy_cca, *cut, **ridge))
    report(f"CCA of {len(cut[0])} patches, CUHK", *seconds, "SciPy `eigh`")

    synthesis, views = training_views("cross-synthesis", cuhk)
    cut = [synthesis.patches.cut(view) for view in views]
    ridge = {"regularization": synthesis.config.regularization}
    works = [partial(work, *cut, **ridge) for work in (eigentransformation, scikit_ridge)]
    case = f"Eigentransformation of {len(cut[0])} patches, CUHK"
    report(case, *best_seconds(*works, rounds=3), "scikit-learn `Ridge`")


if __name__ == "__main__":
    tables = {"choices": choices, "report": final_report, "synthetic": synthetic}
    (tables[sys.argv[1]] if sys.argv[1:] else timings)()
