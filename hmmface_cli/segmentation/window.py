"""A small copy of part of an image, so that work does not grow with the image's size."""

from math import ceil, floor
from typing import NamedTuple

import numpy as np
import PIL.Image

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.segmentation.templates import Shape, Template

SAMPLES = 2
"""Along each side of a window's pixel, at most about twice this many of the image's are read."""


class Window(NamedTuple):
    rgb: Floats
    """float32 (rows, columns, RGB)"""
    origin: tuple[int, int]
    """The x and y of its top left corner in the image."""
    scale: tuple[float, float]
    """The width and height of one of its pixels in the image."""

    def to_image(self, template: Shape) -> Shape:
        return template.mapped(self.scale, self.origin)

    def from_image(self, template: Shape) -> Shape:
        (width, height), (x, y) = self.scale, self.origin
        return template.mapped((1 / width, 1 / height), (-x / width, -y / height))


def window(image: Image, box: Template, step: float) -> Window:
    """Return the part of `box` that is in the image, with pixels about `step` times as wide."""
    part, origin = part_of(image, box)
    small = shrunk(part, step)
    scale = part.shape[1] / small.width, part.shape[0] / small.height
    rgb = np.asarray(small if small.mode == "RGB" else small.convert("RGB"), np.float32)
    return Window(rgb, origin, scale)


def part_of(image: Image, box: Template) -> tuple[Image, tuple[int, int]]:
    """Return the pixels that a box touches, at least one, and the x and y of the first."""
    rows, columns = image.shape[:2]
    left, top = min(max(floor(box.left), 0), columns - 1), min(max(floor(box.top), 0), rows - 1)
    part = image[top : max(ceil(box.bottom), top + 1), left : max(ceil(box.right), left + 1)]
    return part, (left, top)


def shrunk(image: Image, step: float) -> PIL.Image.Image:
    """Return an 8-bit picture with pixels about `step` times as wide."""
    rows, columns = image.shape[:2]
    skip = max(min(int(step / SAMPLES), rows, columns), 1)
    sample = image[skip // 2 :: skip, skip // 2 :: skip]
    levels = sample if sample.dtype == np.uint8 else sample.round().astype(np.uint8)
    size = max(round(columns / step), 1), max(round(rows / step), 1)
    return PIL.Image.fromarray(levels).resize(size, PIL.Image.Resampling.BILINEAR)


def smoothed(values: Floats, sigma: float) -> Floats:
    """Return a small (rows, columns) map after a Gaussian blur."""
    for _ in range(2):
        steps = np.arange(len(values))
        weights = np.exp(-np.minimum(np.square((steps[:, None] - steps) / sigma) / 2, 50))
        values = (weights @ values).T / weights.sum(axis=1)
    return values
