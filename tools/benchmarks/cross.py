"""Tables of docs/cross-modality.md (`choices`, `report`, `rap3df`, `shape`), or else timings."""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import block_diag, eigh
from sklearn.linear_model import Ridge

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.features.orientations import orientation_histograms
from hmmface_cli.preprocessing.detection import detect
from hmmface_cli.preprocessing.faces import with_faces
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.recognizers.cross.paired import canonical_correlation, eigentransformation
from hmmface_cli.recognizers.recognizer import recognizer_for
from hmmface_cli.recognizers.samples import Samples, subset
from tools.benchmarks.tables import print_rates, print_row, result
from tools.benchmarks.timing import best_seconds, report

INNER_FACE = "image.box=0.3,0.42,0.7,0.8"
SHIFT = 5
"""The most pixels by which a picture of 200×250 is moved off its eye positions."""

REPORTED = [
    "nearest-pixel distance=cosine",
    "hog centered=true",
    "cross-cca",
    "cross-synthesis",
    "cross-fisher",
    "cross-best",
]
CHOICES = [*REPORTED[2:], "cross-cca patches.size=0 components=64", "cross-best weights=1,1,0"]
DIRECTIONS = [("visible", "infrared"), ("depth", "infrared"), ("visible", "depth")]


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
    """The only rates of the 100 test people: ranks 1 and 5, in each direction."""
    ways = both_ways(load_dataset("cuhk"))
    for box in ("", INNER_FACE):
        print(box or "whole pictures")
        for settings in REPORTED:
            curves = [result(f"{settings} {box}".strip(), way).details.cmc for way in ways]
            rates = [cmc[k - 1] for cmc in curves for k in (1, 5)]
            print_rates(f"`{settings}`", rates, digits=0)


def rap3df():
    """Rank 1 over five folds of people: the frontal probes, and the others."""
    framing = load_config("cross-best").image
    for gallery, probe in DIRECTIONS:
        faces = with_faces(
            load_dataset("rap3df", DatasetConfig(gallery=gallery, probe=probe)), framing
        )
        for settings in ("nearest-pixel distance=cosine", "hog centered=true", "cross-best"):
            rates = result(settings, faces, split="kfold:5").details.conditions
            groups = ([r for r in rates if (r.name == "front") == front] for front in (True, False))
            means = [
                sum(r.correct for r in group) / sum(r.probes for r in group) for group in groups
            ]
            print_rates(f"{probe} to {gallery}, `{settings}`", means, digits=0)


def shape():
    """The RMS error inside the face, in levels, once the distance to the camera is taken out."""
    config = load_config("cross-shape")
    recognizer = recognizer_for(config)
    faces = with_faces(load_dataset("rap3df", config.dataset), config.image)
    features, labels, is_depth = (
        recognizer.extract(faces.images),
        faces.labels,
        faces.modalities == 0,
    )
    read = resize(np.float32(np.array(faces.images) > 0), *features.shape[1:], "box") > 0.99
    frontal, errors = np.array(faces.conditions) == "front", {True: [], False: []}
    for fold in range(5):
        held = labels % 5 == fold
        model = recognizer.fit(subset(Samples(features, labels, faces.modalities), ~held))
        means = [
            recognizer.reliefs(features[~held & is_depth & poses])
            .mean(axis=0)
            .reshape(read.shape[1:])
            for poses in (True, frontal)
        ]
        guesses = recognizer.synthesize(model, features[held & ~is_depth])
        for index, guess in zip(np.flatnonzero(held & is_depth), guesses, strict=True):
            inside = recognizer.face & read[index]
            errors[frontal[index]].append(
                [(features[index] - each)[inside].std() for each in (*means, guess)]
            )
    print_row("Poses", "Mean face", "Mean frontal face", "`cross-shape`")
    for name, rows in (("Frontal", errors[True]), ("Other", errors[False])):
        print_row(name, *np.mean(rows, axis=0).astype(float).round(2))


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


def shape_timing():
    config = load_config("cross-shape", {"dataset.people": 20})
    recognizer, pictures = recognizer_for(config), load_dataset("rap3df", config.dataset)
    faces = with_faces(pictures, config.image)
    model = recognizer.fit(
        Samples(recognizer.extract(faces.images), faces.labels, faces.modalities)
    )
    seconds = best_seconds(
        lambda: recognizer.synthesize(model, recognizer.prepare(faces.images[-1:])),
        lambda: detect(pictures.images[-1]),
    )
    report("Shape of one face, learnt from 20 people", *seconds, "YuNet finding that face")


def timings():
    shape_timing()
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
    tables = {"choices": choices, "report": final_report, "rap3df": rap3df, "shape": shape}
    (tables[sys.argv[1]] if sys.argv[1:] else timings)()
