"""The tables of recognition rates in docs/best.md: `rates`, `yale` and `ingredients`."""

import sys
from functools import cache, partial
from unittest.mock import patch

import numpy as np
from PIL import Image

import hmmface_cli as hmmface
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.recognizers.adapted import recognizer as adapted
from tools.benchmarks.tables import print_rates, result

TUNED_ON = 13
"""The people of yale-b after these took no part in choosing any setting."""

DEVELOPMENT_SEED = 1

WITHOUT = {
    "Training of the HMM": "training.max_iterations=0",
    "The logarithm": "logarithm=false",
    "Two of three wavelengths": "gabor.wavelengths=5",
    "The mirror image": "scoring.mirror=0",
    "Whitening": "scoring.whiten=false",
    "Steadiness": "scoring.steadiness=0",
    "Nuisance axes": "scoring.nuisance_axes=0",
    "The cohort": "scoring.cohort=1",
}

database = cache(hmmface.load_dataset)


def best(dataset, images, change="", splits=20, seed=0):
    return result(f"best {change}", dataset, split=f"random:{images}x{splits}", seed=seed)


print_exactly = partial(print_rates, digits=2)


def rates():
    for name in ("orl", "yale", "yale-original", "yale-b"):
        results = [best(database(name), images) for images in (1, 2, 5)]
        print_exactly(f"`{name}`", [each.accuracy for each in results])
        if any(each.twins for each in results):
            print_exactly("without twins", [each.accuracy_without_twins for each in results])
    unseen = database("yale-b").labels >= TUNED_ON
    details = [each.details for each in results]
    print_exactly(
        "last six", [one.correct[unseen].sum() / one.tested[unseen].sum() for one in details]
    )


def yale():
    for images in range(1, 11):
        found = best(database("yale"), images)
        print_exactly(images, [found.accuracy, found.accuracy_without_twins])


def tilted(face, random):
    """Turned by up to 12 degrees, and moved by up to 8 pixels."""
    padded = Image.fromarray(np.pad(face, 32, "edge"))
    shift = tuple(random.uniform(-8, 8, 2))
    turned = padded.rotate(random.uniform(-12, 12), Image.Resampling.BICUBIC, translate=shift)
    return np.asarray(turned)[32:-32, 32:-32]


def covered(face, random):
    """With a grey square over a sixth of it."""
    face, (top, left) = face.copy(), random.integers(np.subtract(face.shape, 40))
    face[top : top + 40, left : left + 40] = random.integers(256)
    return face


def cluttered(face, random):
    """Off centre, on a wall of grey tiles that is new in every picture."""
    wall = random.integers(256, size=(10, 10), dtype=np.uint8).repeat(15, 0).repeat(15, 1)
    (top, left), (rows, columns) = random.integers((10, 17), (28, 41)), face.shape
    wall[top : top + rows, left : left + columns] = face
    return wall


def harder(change):
    orl, random = database("orl"), np.random.default_rng(DEVELOPMENT_SEED)
    return hmmface.dataset_from_arrays([change(face, random) for face in orl.images], orl.labels)


def equal_cells(hmm, outlines):
    return hmm.structure.even_path(Sequences.of_grids(outlines)).reshape(outlines.shape[:3])


def ingredients():
    cases = [
        (database("orl"), 1),
        (database("yale-original"), 1),
        (database("yale-b", people=TUNED_ON), 2),
        *((harder(change), 2) for change in (tilted, covered, cluttered)),
    ]

    def row(label, change=""):
        results = (best(*case, change, splits=5, seed=DEVELOPMENT_SEED) for case in cases)
        print_rates(label, [each.accuracy for each in results])

    row("Nothing")
    with patch.object(adapted, "_paths", equal_cells):
        row("Alignment: equal cells instead")
    for label, change in WITHOUT.items():
        row(label, change)


if __name__ == "__main__":
    {"rates": rates, "yale": yale, "ingredients": ingredients}[sys.argv[1]]()
