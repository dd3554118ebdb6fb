"""Local binary patterns."""

import math

import numpy as np

from hmmface_cli.arrays import Floats, Integers

TIE = 1e-4
"""A neighbour this close to the centre, in grey levels, differs from it only by rounding."""


def binary_patterns(images: Floats, radius: int, neighbours: int) -> Integers:
    """A byte for each pixel inside a border of `radius`, in (images, rows, columns).

    Each bit tells whether one point on a circle is at least as bright as the pixel at its centre.
    """
    _, rows, columns = images.shape

    def shifted(down: int, right: int) -> Floats:
        top, left = radius + down, radius + right
        return images[:, top : top + rows - 2 * radius, left : left + columns - 2 * radius]

    centres = shifted(0, 0)
    patterns = np.zeros(centres.shape, np.uint8)
    for bit in range(neighbours):
        angle = 2 * math.pi * bit / neighbours
        rise = sum(
            (vertical * horizontal) * (shifted(down, right) - centres)
            for down, vertical in _interpolation(-radius * math.sin(angle))
            for right, horizontal in _interpolation(radius * math.cos(angle))
        )
        patterns |= np.greater(rise, -TIE) * np.uint8(1 << bit)
    return patterns


def in_cells(patterns: Integers, grid: int) -> Integers:
    """(images, grid², pixels of a cell). Rows and columns that fill no cell are left out."""
    count, rows, columns = patterns.shape
    height, width = rows // grid, columns // grid
    cells = patterns[:, : grid * height, : grid * width].reshape(count, grid, height, grid, width)
    return cells.swapaxes(2, 3).reshape(count, grid * grid, height * width)


def _interpolation(position: float) -> list[tuple[int, float]]:
    """The whole positions beside `position`, each with its weight."""
    below, fraction = divmod(round(position, 9), 1)
    return [(int(below), 1 - fraction)] + ([(int(below) + 1, fraction)] if fraction else [])
