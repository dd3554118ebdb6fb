"""How a face is framed, and whether pictures are face crops already. No detector is used."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import PIL.Image

from hmmface_cli.core.arrays import Image
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.segmentation.layout import Pyramid, detect

SAMPLE = 24
"""So many pictures speak for a database."""
SIDE, BORDER = 96, 16
"""The square root of the area of the thumbnail that is searched, and the pixels around it."""

CONVINCING = 0.55
"""The least score of a face's layout."""
SMALLEST, FILLING, CLOSE, LARGEST = 0.145, 0.235, 0.33, 0.75
"""Half-widths of a face, as shares of `SIDE`. A `CLOSE` face leaves no room for a background."""
OFF_CENTRE = 0.22
REGISTERED = 0.04
"""The greatest standard deviation of the place of faces that were centred on purpose."""
ONE_BACKDROP = 8
"""Grey levels by which the upper corners of most pictures from one studio differ."""
ICON, THUMBNAIL = 32, 128
"""Longer sides. An icon has no room for a scene, and nobody takes thumbnails with a camera."""

EYES_PER_RADIUS = 0.88
EYE_PIXELS = 42


class Framing(NamedTuple):
    """The size of a face crop, and where the face lies in it."""

    rows: int
    columns: int
    eye_distance: float
    """As a share of the width."""
    centre: float
    """How far down the middle of the eyes, nose and mouth lies, as a share of the height."""

    @staticmethod
    def around_face(eye_distance: float) -> "Framing":
        """Return a framing a little taller than wide, with the eyes `EYE_PIXELS` apart."""
        columns = round(EYE_PIXELS / eye_distance)
        rows = columns + round(0.4 * EYE_PIXELS)
        return Framing(rows, columns, eye_distance, 0.5 + 0.17 * EYE_PIXELS / rows)


def measure_framing(sample: Sequence[Image], wanted: Framing) -> Framing | None:
    """Return the framing of pictures that faces fill, or None for ordinary photographs.

    Pictures of one size, about that of the `wanted` crops, are taken for such crops.
    """
    sample = list(sample)
    shapes = [image.shape[:2] for image in sample]
    rows, columns = sorted(shapes)[len(shapes) // 2]
    longest = max(map(max, shapes))
    seen = [face for face in map(_likeliest_face, sample) if face]
    filling = np.array([face for face in seen if face.fills])
    # Harsh light and turned heads hide many a face, but only crops are all of one size then too.
    enough = 0.2 if len(set(shapes)) == 1 else 0.8
    if len(filling) < max(enough * len(sample), 0.8 * len(seen)):
        is_like_wanted = len(set(shapes)) == 1 and longest <= 1.1 * wanted.rows
        is_small = longest <= THUMBNAIL or is_like_wanted
        return wanted._replace(rows=rows, columns=columns) if is_small else None
    radius, _, down = np.median(filling, axis=0).tolist()
    is_selfie = filling[:, 1:].std(axis=0).max() > REGISTERED
    if radius < CLOSE and longest > THUMBNAIL and (is_selfie or _backgrounds_differ(sample)):
        return None
    eye_distance = EYES_PER_RADIUS * radius * math.sqrt(rows / columns)
    return Framing(rows, columns, eye_distance, down + 0.1 * eye_distance * columns / rows)


def is_crop(image: Image, framing: Framing) -> bool:
    """Return whether a picture is a face crop like those with this framing, and no photograph."""
    rows, columns = image.shape[:2]
    is_small = max(rows, columns) <= 2 * THUMBNAIL
    if max(rows, columns) <= ICON or (is_small and (rows, columns) == framing[:2]):
        return True
    if face := _likeliest_face(image):
        eye_distance = EYES_PER_RADIUS * face.radius * math.sqrt(rows / columns)
        return face.fills and abs(math.log(eye_distance / framing.eye_distance)) < 0.3
    return math.isclose(rows / columns, framing.rows / framing.columns, rel_tol=0.02)


def _backgrounds_differ(images: Sequence[Image]) -> bool:
    corners = np.array(
        [resize(to_grey(image), 16, 16, "box")[:2, [0, 1, -2, -1]] for image in images]
    )
    deviations = np.abs(corners - np.median(corners, axis=0)).mean(axis=(1, 2))
    return bool(np.quantile(deviations, 0.6) > ONE_BACKDROP)


class _Place(NamedTuple):
    """A face's half-width and centre, as shares of its picture."""

    radius: float
    across: float
    down: float

    @property
    def fills(self) -> bool:
        off_centre = max(abs(self.across - 0.5), abs(self.down - 0.52))
        return self.radius >= FILLING and off_centre < OFF_CENTRE


def _likeliest_face(image: Image) -> _Place | None:
    """Return the best match of a face's layout, unless faces are too small or faint to see."""
    rows, columns = image.shape[:2]
    if not 0.4 < rows / columns < 2.5:
        return None
    rows, columns = (round(SIDE * side / math.sqrt(rows * columns)) for side in (rows, columns))
    logarithm = np.log1p(resize(to_grey(image), rows, columns) / 4)  # It evens out shadows.
    levels = (255 * logarithm / max(logarithm.max(), 1)).astype(np.uint8)
    pyramid = Pyramid(PIL.Image.fromarray(np.pad(levels, BORDER, "edge")))
    small = detect(pyramid, SMALLEST * SIDE, FILLING * SIDE, count=3)
    best = max(small + detect(pyramid, (FILLING + 0.01) * SIDE, LARGEST * SIDE, count=4))
    if best.score < CONVINCING:
        return None
    return _Place(best.radius / SIDE, (best.x - BORDER) / columns, (best.y - BORDER) / rows)
