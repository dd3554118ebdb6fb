"""Detect a face by its layout in grey levels: brows, eyes, nose and mouth in an oval.

Skin colour says nothing in a grey image, and too little in front of a wooden wall. So the generic
face density has a second part, over the directions of edges: one Gaussian for faces and one for
everything else, with a shared covariance, which makes their log-likelihood ratio a correlation.
`python -m tools.learn_patterns` estimates them from the drawings of `drawing.py`.
"""

import json
from collections.abc import Callable, Iterator
from functools import cache
from math import cos, log, log2, sin, sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
from PIL.Image import Resampling, Transform

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.kernels.edges import CELL, STRIDE, correlate, edge_map
from hmmface_cli.segmentation.templates import Ellipse, Rectangle
from hmmface_cli.segmentation.window import Window, part_of, shrunk

FILE = Path(__file__).with_name("patterns.json")
FACE_SHAPE = 1.36
"""A face's height, from hairline to chin, over its width."""
LEAST_CONTRAST = 60.0
"""Keeps the grain of a flat area from counting as edges."""


class Pattern(NamedTuple):
    """Scores 0 on average clutter and 1 on the average drawn face."""

    radius: float
    """Half the width of its face, in pixels."""
    offset: float
    weights: Floats
    """(rows, columns, directions)"""

    @property
    def cells(self) -> tuple[int, int]:
        """The rows and columns of an edge map that it spans."""
        rows, columns = ((count - 1) * STRIDE + 1 for count in self.weights.shape[:2])
        return rows, columns

    def scores(self, grey: PIL.Image.Image | Image) -> Floats:
        """Return the score with its top left at each cell where it fits."""
        edges, (rows, columns) = edges_of(grey), self.cells
        shape = max(len(edges) - rows + 1, 0), max(edges.shape[1] - columns + 1, 0)
        scores = np.empty(shape, np.float32)
        correlate(edges, self.weights.reshape(len(self.weights), -1), scores)
        return scores - self.offset


def edges_of(grey: PIL.Image.Image | Image) -> Floats:
    return edge_map(np.array(grey, np.float32), LEAST_CONTRAST)


@cache
def pattern(name: str) -> Pattern:
    """The `whole` face, coarsely, or its `inner` part, more finely."""
    entry = json.loads(FILE.read_bytes())[name]
    return Pattern(entry["radius"], entry["offset"], np.array(entry["weights"], np.float32))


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


class Detection(NamedTuple):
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
        """Return the point so far from the centre towards the chin."""
        distance = radii * self.radius
        return self.x - distance * sin(self.tilt), self.y + distance * cos(self.tilt)


class Pyramid:
    """A grey picture, halved again and again. All coordinates are those of the original."""

    def __init__(self, grey: PIL.Image.Image) -> None:
        self.levels = [grey]
        while min(self.levels[-1].size) >= 48:
            self.levels.append(self.levels[-1].reduce(2))

    def scaled(self, step: float) -> PIL.Image.Image:
        """Return the whole picture with pixels `step` wide, to the last whole pixel."""
        level, factor = self._level(step)
        step /= factor
        width, height = (max(int(side / step), 1) for side in level.size)
        box = 0, 0, min(width * step, level.width), min(height * step, level.height)
        return level.resize((width, height), Resampling.BILINEAR, box)

    def view(self, place: Detection, radius: float, cells: tuple[int, int]) -> PIL.Image.Image:
        """Return a patch of `cells` around a face, upright and scaled to `radius`."""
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


def detect(pyramid: Pyramid, smallest: float, largest: float, count: int) -> list[Detection]:
    """Return up to `count` of the most face-like places with a half-width in this range."""
    distinct: list[Detection] = []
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


def refined(pyramid: Pyramid, detection: Detection) -> Detection:
    """The detection's place and size between the steps of the search: a mean by likelihood."""
    nearby = (
        detection._replace(radius=detection.radius * SCALE_STEP**steps, tilt=detection.tilt + turn)
        for steps in (-1, -0.5, 0, 0.5, 1)
        for turn in (-0.1, 0, 0.1)
    )
    looks = np.array([_closer_look(pyramid, place) for place in nearby])
    weights = np.exp(20 * (looks[:, 0] - looks[:, 0].max()))
    return Detection(detection.score, *np.average(looks[:, 1:], 0, weights).tolist())


def _scan(pyramid: Pyramid, smallest: float, largest: float) -> Iterator[Detection]:
    whole, radius = pattern("whole"), smallest
    rows, columns = whole.cells
    while radius < largest:
        step = radius / whole.radius
        scores = whole.scores(np.pad(np.asarray(pyramid.scaled(step)), BORDER, "edge"))
        for _ in range(PEAKS_PER_SCALE if scores.size else 0):
            row, column = divmod(int(scores.argmax()), scores.shape[1])
            x, y = (column + columns / 2) * CELL - BORDER, (row + rows / 2) * CELL - BORDER
            yield Detection(float(scores[row, column]), x * step, y * step, radius)
            scores[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4] = -1
        radius *= SCALE_STEP


def _same(one: Detection, other: Detection) -> bool:
    near = max(abs(one.x - other.x), abs(one.y - other.y)) < 0.3 * other.radius
    return near and one.radius == other.radius


def _closer_look(pyramid: Pyramid, place: Detection) -> Detection:
    inner = pattern("inner")
    rows, columns = inner.cells
    patch = pyramid.view(place, inner.radius, (rows + 2 * SLACK, columns + 2 * SLACK))
    scores = inner.scores(patch)[1:-1, 1:-1]
    row, column = divmod(int(scores.argmax()), scores.shape[1])
    across, down = ((i + 1 - SLACK) * CELL * place.radius / inner.radius for i in (column, row))
    x = place.x + across * cos(place.tilt) - down * sin(place.tilt)
    y = place.y + across * sin(place.tilt) + down * cos(place.tilt)
    return Detection(float(scores[row, column]), x, y, place.radius, place.tilt)


SEARCH_SIDE = 1000
SMALLEST_RADIUS = 8
"""In pixels."""
BANDS = (1 / 16, 1 / 32, 1 / 64)
"""The smallest half-width sought in each pass, as a fraction of the image's longer side."""
CONVINCING, PLAUSIBLE, FAINT = 0.7, 0.55, 0.45
"""A score that ends the search, one that is a face, and one that needs other evidence."""
NEARBY_RADIUS = 26


def best_detection(image: Image, thumbnail: Window, skin: Floats | None) -> Detection | None:
    """Look for large faces first, and for smaller ones only while none convinces.

    `skin` is the thumbnail's log-ratios, or None in an image without colour.
    """
    pyramid, in_image = _pyramid(image, max(max(image.shape) // SEARCH_SIDE, 1))
    size = pyramid.levels[0].size

    def weighed(place: Detection) -> Detection:
        # There are more small places than large ones, and so more chances to be fooled.
        score = place.score + 0.06 * log(4 * place.radius / sqrt(size[0] * size[1]))
        if skin is not None:
            coverage = thumbnail.from_image(in_image(place).ellipse).grown(0.8).coverage(skin.shape)
            score += 0.2 * (float(coverage[skin > 0].sum() / max(coverage.sum(), 1e-6)) - 0.6)
        return place._replace(score=score)

    found: list[Detection] = []
    largest = 0.66 * min(size)
    for band in BANDS:
        smallest = max(band * max(size), SMALLEST_RADIUS)
        found += map(weighed, detect(pyramid, smallest, largest, count=10))
        largest = min(largest, smallest)
        if found and max(found).score >= CONVINCING:
            break
    return in_image(refined(pyramid, max(found))) if found else None


def convincing_detections(image: Image) -> list[Detection]:
    """Return the places that are surely faces, the best first. One face may have several."""
    pyramid, in_image = _pyramid(image, max(max(image.shape) // SEARCH_SIDE, 1))
    size = pyramid.levels[0].size
    smallest = max(BANDS[1] * max(size), SMALLEST_RADIUS)
    found = sorted(detect(pyramid, smallest, 0.66 * min(size), count=40), reverse=True)
    return [in_image(refined(pyramid, place)) for place in found if place.score >= CONVINCING]


def detect_near(image: Image, x: float, y: float, radius: float) -> Detection | None:
    """Return a face of about this half-width, within about that distance of where it was."""
    part, origin = part_of(image, Rectangle.around(x, y, 2.2 * radius, 2.4 * radius))
    step = max(radius / NEARBY_RADIUS, 1)
    pyramid, in_image = _pyramid(part, step, origin)
    found = detect(pyramid, 0.7 * radius / step, 1.45 * radius / step, count=3)
    if not found or max(found).score < PLAUSIBLE:
        return None
    return in_image(refined(pyramid, max(found)))


def _pyramid(
    image: Image, step: float, origin: tuple[int, int] = (0, 0)
) -> tuple[Pyramid, Callable[[Detection], Detection]]:
    """Return a smaller, grey copy to search, and the way back from its coordinates."""
    grey = shrunk(image, step).convert("L")
    across, down = image.shape[1] / grey.width, image.shape[0] / grey.height

    def in_image(place: Detection) -> Detection:
        x, y = origin[0] + place.x * across, origin[1] + place.y * down
        return place._replace(x=x, y=y, radius=place.radius * across)

    return Pyramid(grey), in_image
