"""Inputs with known answers."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.io.images import read_image
from hmmface_cli.segmentation.drawing import (
    FACE_HEIGHT,
    SKIN_TONES,
    Mouth,
    clutter,
    draw_head,
    in_pixels,
    photograph,
)
from hmmface_cli.segmentation.fitting import fit_template
from hmmface_cli.segmentation.templates import Ellipse, Lips, Rectangle


class Drawn(NamedTuple):
    image: np.ndarray
    face: Ellipse
    outer: Lips
    inner: Lips


def rectangle_error(seed, inside=100, outside=10):
    """The paper's Figure 2: the worst edge's error in pixels, for regions of these variances."""
    random = np.random.default_rng(seed)
    size = random.integers(24, 80, 2)
    corner = random.integers(8, 120 - size)
    truth = Rectangle(*corner, *(corner + size))
    variances = np.where(truth.mask((128, 128)), inside, outside)
    image = random.normal(200, np.sqrt(variances))
    found = fit_template(image[..., None], Rectangle(6, 6, 122, 122)).template
    return np.abs(found.parameters - truth.parameters).max()


def overlap(one, other):
    """Intersection over union."""
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def talking_face(frames, *, skin=SKIN_TONES[1], seed=1, nearing=0.0):
    """Frames of a drawn head that sways and talks, each with its face, lips and opening.

    It grows by the share `nearing` from each frame to the next.
    """
    background = clutter(np.random.default_rng(seed), 200, 240)
    for index in range(frames):
        place = (
            120 + 25 * np.sin(index / 6),
            95 + 8 * np.sin(index / 4),
            48 * (1 + nearing) ** index,
        )
        opening = max(0.3 * np.sin(index / 2.5 - 1), 0)
        mouth = Mouth(half_width=0.42 - 0.15 * opening, opening=opening)
        frame = draw_head(background, *place, seed=seed, skin=skin, mouth=mouth)
        contours = (Lips(*in_pixels(each, *place)) for each in (mouth.outer(), mouth.inner()))
        face = Ellipse.around(*place, FACE_HEIGHT * place[2])
        yield Drawn(photograph(frame, index), face, *contours)


def imm(data, step):
    """Some of IMM's photos, each with its 73 landmarks."""
    for path in sorted((data / "imm").glob("*.jpg"))[::step]:
        lines = (path.parent / "asf" / f"{path.stem}.asf").read_text().splitlines()
        points = np.loadtxt([line for line in lines if line.count("\t") > 3], usecols=(2, 3))
        yield read_image(path, colour=True, side=None), points * (800, 600)
