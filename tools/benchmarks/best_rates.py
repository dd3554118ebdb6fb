"""The tables of recognition rates in docs/best.md: `rates`, `degraded`, `ingredients`."""

import sys
from functools import cache, partial
from unittest.mock import patch

import numpy as np

import hmmface_cli as hmmface
from hmmface_cli.preprocessing import degradation
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.recognizers.adapted import alignment, supervectors
from tools.benchmarks.tables import print_rates, result

DEVELOPMENT_SEED = 1

DEGRADED = {
    "Turned by 30°": "rotation=30",
    "12 pixels high": "resolution=12",
    "A sixth covered": "occlusion=0.167",
    "Blur, σ 3": "blur=3",
    "Noise, σ 30": "noise=30",
}

BANDS = {"Eyes covered": slice(38, 62), "Mouth covered": slice(74, 100)}
"""Rows of an ORL picture that are made black."""

WITHOUT = {
    "Turning upright": "tilt=0",
    "Gradients": "scoring.gradients=0",
    "Weights for detail": "scoring.detail=false",
    "Weights for light": "scoring.lighting=false",
    "Nuisance axes": "scoring.nuisance_axes=0",
    "The cohort": "scoring.cohort=1",
}

database = cache(hmmface.load_dataset)


def best(dataset, images, change="", splits=20, seed=0):
    return result(f"best {change}".strip(), dataset, split=f"random:{images}x{splits}", seed=seed)


print_exactly = partial(print_rates, digits=2)


def rates():
    for name in ("orl", "yale", "yale-original", "yale-b"):
        results = [best(database(name), images) for images in (1, 2, 5)]
        print_exactly(f"`{name}`", [each.accuracy for each in results])


def degraded():
    orl = database("orl")
    for label, change in DEGRADED.items():
        print_rates(label, [best(orl, 5, f"degrade.{change}").accuracy])
    for label, rows in BANDS.items():
        with patch.object(degradation, "degrade", partial(banded, rows)):
            print_rates(label, [best(orl, 5, "degrade.occlusion=0.2").accuracy])


def banded(rows, face, *_):
    face = face.copy()
    face[rows] = 0
    return face


def thumbnails():
    """Return ten faces of each of the first 60 people of LFW who have so many, at 32×40 pixels."""
    lfw = database("lfw")
    people = np.flatnonzero(np.bincount(lfw.labels) >= 10)[:60]
    chosen = (np.searchsorted(lfw.labels, people)[:, None] + np.arange(10)).ravel()
    faces = [resize(lfw.images[index][60:195, 70:180], 40, 32).round() for index in chosen]
    return hmmface.dataset_from_arrays(np.uint8(faces), lfw.labels[chosen])


def equal_cells(hmm, grids):
    sizes = hmm.structure.sizes
    cells = supervectors.equal_cells(grids.shape[1:3], (len(sizes), sizes[0]))
    return np.tile(cells, (len(grids), 1, 1)), np.zeros(len(grids))


def ingredients():
    cases = [
        (database("orl"), 1, ""),
        (database("yale-original"), 1, ""),
        (database("yale-b"), 1, ""),
        (thumbnails(), 5, ""),
        (database("orl"), 5, "degrade.rotation=30"),
        (database("orl"), 5, "degrade.resolution=12"),
    ]

    def row(label, change=""):
        settings = "image.crop=none " + change
        results = (best(*case, f"{settings} {own}", 3, DEVELOPMENT_SEED) for *case, own in cases)
        print_rates(label, [each.accuracy for each in results])

    row("Nothing")
    with patch.object(alignment, "viterbi_paths", equal_cells):
        row("The HMM: equal cells instead")
    for label, change in WITHOUT.items():
        row(label, change)


if __name__ == "__main__":
    tables = {"rates": rates, "degraded": degraded, "ingredients": ingredients}
    for name in sys.argv[1:] or tables:
        tables[name]()
