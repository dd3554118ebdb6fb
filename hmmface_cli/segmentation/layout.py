"""Search for the layout of a face: coarsely everywhere, then closely at the best places."""

from collections.abc import Iterator
from math import cos, log2, sin
from typing import NamedTuple

import numpy as np
import PIL.Image
from PIL.Image import Resampling, Transform

from hmmface_cli.kernels.edges import CELL
from hmmface_cli.segmentation.patterns import FACE_SHAPE, pattern
from hmmface_cli.segmentation.templates import Ellipse

SCALE_STEP = 2**0.25
BORDER = 10
"""Pixels added around each scale, so that a face may touch the frame."""
PEAKS_PER_SCALE = 4
TILTS = (0.0, -0.3, 0.3)
"""In radians."""
SLACK = 3
"""Cells around a closer look, in all but the last of which it may move."""
INNER_SHARE = 0.65
"""How much of a score is the inner pattern's, which anything round does not fool."""


class Sighting(NamedTuple):
    """What may be a face: its centre, half its width, and its clockwise tilt."""

    score: float
    x: float
    y: float
    radius: float
    tilt: float = 0.0

    @property
    def ellipse(self) -> Ellipse:
        return Ellipse.around(self.x, self.y, self.radius, FACE_SHAPE * self.radius)

    def below(self, radii: float) -> tuple[float, float]:
        """The point so far from the centre towards the chin."""
        distance = radii * self.radius
        return self.x - distance * sin(self.tilt), self.y + distance * cos(self.tilt)


class Pyramid:
    """A grey picture, halved again and again. All coordinates are those of the original."""

    def __init__(self, grey: PIL.Image.Image) -> None:
        self.levels = [grey]
        while min(self.levels[-1].size) >= 48:
            self.levels.append(self.levels[-1].reduce(2))

    def scaled(self, step: float) -> PIL.Image.Image:
        """The whole picture with pixels `step` wide, to the last whole pixel."""
        level, factor = self._level(step)
        step /= factor
        width, height = (max(int(side / step), 1) for side in level.size)
        box = 0, 0, min(width * step, level.width), min(height * step, level.height)
        return level.resize((width, height), Resampling.BILINEAR, box)

    def view(self, place: Sighting, radius: float, cells: tuple[int, int]) -> PIL.Image.Image:
        """A patch of `cells` around a face, upright and scaled to `radius`."""
        step = place.radius / radius
        level, factor = self._level(step * 1.3)
        height, width = (CELL * count for count in cells)
        cosine, sine = cos(place.tilt) * step / factor, sin(place.tilt) * step / factor
        x = place.x / factor - (cosine * width - sine * height) / 2
        y = place.y / factor - (sine * width + cosine * height) / 2
        matrix = cosine, -sine, x, sine, cosine, y
        return level.transform((width, height), Transform.AFFINE, matrix, Resampling.BILINEAR)

    def _level(self, step: float) -> tuple[PIL.Image.Image, int]:
        index = min(max(int(log2(step)), 0), len(self.levels) - 1)
        return self.levels[index], 1 << index


def sightings(pyramid: Pyramid, smallest: float, largest: float, count: int) -> list[Sighting]:
    """Up to `count` of the most face-like places with a half-width in this range."""
    distinct: list[Sighting] = []
    for new in sorted(_scan(pyramid, smallest, largest), reverse=True):
        if len(distinct) < count and not any(_same(new, old) for old in distinct):
            distinct.append(new)
    looks = (
        max(_closer_look(pyramid, coarse._replace(tilt=tilt)) for tilt in TILTS)
        for coarse in distinct
    )
    return [
        close._replace(score=INNER_SHARE * close.score + (1 - INNER_SHARE) * coarse.score)
        for coarse, close in zip(distinct, looks, strict=True)
    ]


def sharpened(pyramid: Pyramid, sighting: Sighting) -> Sighting:
    """The sighting's place and size between the steps of the search: a mean by likelihood."""
    nearby = (
        sighting._replace(radius=sighting.radius * SCALE_STEP**steps, tilt=sighting.tilt + turn)
        for steps in (-1, -0.5, 0, 0.5, 1)
        for turn in (-0.1, 0, 0.1)
    )
    looks = np.array([_closer_look(pyramid, place) for place in nearby])
    weights = np.exp(20 * (looks[:, 0] - looks[:, 0].max()))
    return Sighting(sighting.score, *np.average(looks[:, 1:], 0, weights).tolist())


def _scan(pyramid: Pyramid, smallest: float, largest: float) -> Iterator[Sighting]:
    whole, radius = pattern("whole"), smallest
    rows, columns = whole.cells
    while radius < largest:
        step = radius / whole.radius
        scores = whole.scores(np.pad(np.asarray(pyramid.scaled(step)), BORDER, "edge"))
        for _ in range(PEAKS_PER_SCALE if scores.size else 0):
            row, column = divmod(int(scores.argmax()), scores.shape[1])
            x, y = (column + columns / 2) * CELL - BORDER, (row + rows / 2) * CELL - BORDER
            yield Sighting(float(scores[row, column]), x * step, y * step, radius)
            scores[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = -1
        radius *= SCALE_STEP


def _same(one: Sighting, other: Sighting) -> bool:
    near = max(abs(one.x - other.x), abs(one.y - other.y)) < 0.3 * other.radius
    return near and one.radius == other.radius


def _closer_look(pyramid: Pyramid, place: Sighting) -> Sighting:
    inner = pattern("inner")
    rows, columns = inner.cells
    patch = pyramid.view(place, inner.radius, (rows + 2 * SLACK, columns + 2 * SLACK))
    scores = inner.scores(patch)[1:-1, 1:-1]
    row, column = divmod(int(scores.argmax()), scores.shape[1])
    across, down = ((i + 1 - SLACK) * CELL * place.radius / inner.radius for i in (column, row))
    x = place.x + across * cos(place.tilt) - down * sin(place.tilt)
    y = place.y + across * sin(place.tilt) + down * cos(place.tilt)
    return Sighting(float(scores[row, column]), x, y, place.radius, place.tilt)
