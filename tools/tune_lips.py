"""Choose the constants of `lip_corners.py`, and test that choice on people who were left out.

`python -m tools.tune_lips` needs HMMFACE_DATA and dlib. It tunes on IMM, every other training photo
of CUHK and some frames of GRID, by coordinate search from the defaults of `Tuning`.
"""

import os
from pathlib import Path

import numpy as np
import PIL.Image

from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.starts import detected_mouths
from hmmface_cli.segmentation.colour import in_space
from hmmface_cli.segmentation.lip_corners import Cues, Tuning
from hmmface_cli.segmentation.lips import CORNERS_MARGIN, FIT_RADIUS, around
from tools import labelled_faces as faces

STEPS = Tuning(1, 1, 0.25, 0.25, 0.5, 0.5, 0.5, 0.5, 0.25, 0.25, 0.5, 0.25, 0.25)
ROUNDS, LEAST_GAIN = 2, 1e-3
IMM_WEIGHT = 3
"""Its labels are people's, and the others a model's."""


def scorer(image, outline):
    """Return the function from a tuning to its overlap with the true lips."""
    start = detected_mouths(image)[0].lips
    view = around(image, start, FIT_RADIUS, CORNERS_MARGIN)
    mask, size = faces.polygon_mask(outline, image.shape), view.rgb.shape[1::-1]
    edges = *view.origin, *np.rint(np.multiply(size, view.scale) + view.origin)
    whole = PIL.Image.fromarray(mask.astype(np.float32))
    truth = np.asarray(whole.resize(size, PIL.Image.Resampling.BOX, edges))
    cues = Cues.of(view.rgb, view.from_image(start))
    pixels, known = in_space(view.rgb, "log" if image.ndim == 3 else "grey"), {}

    def overlap(tuning):
        if tuning not in known:
            coverage = cues.fit(pixels, tuning, 2).coverage(pixels.shape)
            shared = np.minimum(coverage, truth).sum()
            known[tuning] = shared / (coverage.sum() + mask.sum() / np.prod(view.scale) - shared)
        return known[tuning]

    return overlap


def tuned(scorers):
    def mean(tuning):
        return np.mean([overlap(tuning) for overlap in scorers])

    best = Tuning()
    for name, step in [*STEPS._asdict().items()] * ROUNDS:
        for move in (step, -step):
            while (
                mean(new := best._replace(**{name: getattr(best, name) + move}))
                > mean(best) + LEAST_GAIN
            ):
                best = new
    return best


def main(data):
    imm = [(image, points[faces.OUTER_LIP]) for image, points in faces.imm(data)]
    labelled = faces.cuhk(data)[::2] + [frame for clip in faces.grid(data, 19) for frame in clip]
    for name, shown in (("Colour", np.asarray), ("Grey", to_grey)):
        own = [scorer(shown(image), lips) for image, lips in imm]
        others = [scorer(shown(image), points[faces.DLIB_OUTER_LIP]) for image, points in labelled]
        print(name, tuned(IMM_WEIGHT * own + others), flush=True)
        overlaps = []
        for first in range(0, len(imm), 10):  # Each person has ten photos.
            tuning = tuned(IMM_WEIGHT * (own[:first] + own[first + 10 :]) + others)
            overlaps += [own[n](tuning) for n in range(first, first + 10)]
        print("Left out in turn:", np.mean(overlaps).round(3), flush=True)


if __name__ == "__main__":
    main(Path(os.environ["HMMFACE_DATA"]))
