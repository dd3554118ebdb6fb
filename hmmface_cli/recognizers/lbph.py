"""Histograms of local binary patterns (Ahonen, Hadid and Pietikäinen, 2004)."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Floats, Image, Integers
from hmmface_cli.kernels.distances import chi_square_distances
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples


class LbphConfig(Config):
    radius: int = Field(1, ge=1)
    neighbours: int = Field(8, ge=1, le=8)
    grid: int = Field(8, ge=1)
    """Cells along each side of the image."""

    @model_validator(mode="after")
    def _cells_have_pixels(self) -> Self:
        side = self.grid + 2 * self.radius
        if min(self.image.height, self.image.width) < side:
            raise ValueError(
                f"grid: {self.grid} cells at radius {self.radius} need "
                f"an image.height and an image.width of at least {side}"
            )
        return self


@recognizer("lbph")
class Lbph(Recognizer[LbphConfig, None, Integers]):
    """A template is each cell's patterns, which take far less room than their histograms."""

    Settings = LbphConfig
    template_per_image = pairwise = True

    def extract(self, images: Sequence[Image]) -> Integers:
        config = self.config
        patterns = binary_patterns(self.prepare(images), config.radius, config.neighbours)
        return in_cells(patterns, config.grid)

    def enroll(self, shared: None, gallery: Samples) -> Integers:
        patterns: Integers = gallery.features
        return patterns

    def score(self, shared: None, templates: Integers, probes: Integers) -> Floats:
        return -chi_square_distances(probes, templates)


STEPS = 256
"""In one grey level. Anything finer is a ripple that resizing left, and would break ties."""

TIE = np.finfo(np.float32).eps


def binary_patterns(images: Floats, radius: int, neighbours: int) -> Integers:
    """A byte for each pixel inside a border of `radius`, in (images, rows, columns).

    Each bit tells whether one point on a circle is at least as bright as the pixel at its centre.
    The arithmetic is OpenCV's, step for step, as its rounding settles ties in dark or flat areas.
    """
    images = np.rint(images * STEPS) / STEPS
    _, rows, columns = images.shape

    def shifted(down: int, right: int) -> Floats:
        top, left = radius + down, radius + right
        return images[:, top : top + rows - 2 * radius, left : left + columns - 2 * radius]

    centres = shifted(0, 0)
    patterns = np.zeros(centres.shape, np.uint8)
    for bit in range(neighbours):
        angle = 2 * math.pi * bit / neighbours
        point = sum(
            (vertical * horizontal) * shifted(down, right)
            for down, vertical in _interpolation(-radius * math.sin(angle))
            for right, horizontal in _interpolation(radius * math.cos(angle))
        )
        patterns |= (point - centres > -TIE) * np.uint8(1 << bit)
    return patterns


def in_cells(patterns: Integers, grid: int) -> Integers:
    """(images, grid², pixels of a cell). Rows and columns that fill no cell are left out."""
    count, rows, columns = patterns.shape
    height, width = rows // grid, columns // grid
    cells = patterns[:, : grid * height, : grid * width].reshape(count, grid, height, grid, width)
    return cells.swapaxes(2, 3).reshape(count, grid * grid, height * width)


def _interpolation(position: float) -> list[tuple[int, np.float32]]:
    """The whole positions beside `position`, each with its weight."""
    below, fraction = divmod(np.float32(round(position, 9)), 1)
    return [(int(below), 1 - fraction)] + ([(int(below) + 1, fraction)] if fraction else [])
