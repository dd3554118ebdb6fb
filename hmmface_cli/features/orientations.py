"""Histograms of the orientation of edges, which do not care which side of an edge is brighter."""

import numpy as np
from pydantic import Field

from hmmface_cli.config.section import Section
from hmmface_cli.core.arrays import Floats
from hmmface_cli.core.indices import chunks
from hmmface_cli.preprocessing.resizing import resize


class OrientationsConfig(Section):
    bins: int = Field(6, ge=2, le=18)
    """Orientations in half a turn."""
    cell: int = Field(4, ge=1)
    """The side of a cell in pixels."""

    def cells(self, pixels: int) -> int:
        """How many cells lie along one side of an image."""
        return max(pixels // self.cell, 1)


PIXELS_AT_ONCE = 1 << 15

ROUNDING = 1e-4
"""The slope that resizing can leave in a flat image."""

FAINT = 0.3
"""Cells with less than this share of an image's mean contrast are not raised to full strength."""


def orientation_histograms(images: Floats, config: OrientationsConfig) -> Floats:
    """(images, rows, columns) to (images, rows of cells, columns of cells, bins)."""
    count, rows, columns = images.shape
    grid = config.cells(rows), config.cells(columns)
    roots = np.empty((count, *grid, config.bins), np.float32)
    for chunk in chunks(count, PIXELS_AT_ONCE // (rows * columns)):
        pooled = resize(_votes(images[chunk], config.bins), *grid, "bilinear")
        np.sqrt(np.moveaxis(pooled, 0, -1), out=roots[chunk])
    contrast = np.sqrt(np.vecdot(roots, roots))[..., None]
    roots /= contrast + FAINT * contrast.mean(axis=(1, 2), keepdims=True) + 1e-2
    return roots


def _votes(images: Floats, bins: int) -> Floats:
    """(bins, images, rows, columns): each gradient's length, shared by its two nearest bins."""
    down, right = _gradients(images)
    position = np.arctan2(down, right) * np.float32(bins / np.pi)
    gaps = position - np.arange(bins, dtype=np.float32)[:, None, None, None]
    gaps -= bins * np.rint(gaps / bins)
    lengths = np.maximum(np.sqrt(down * down + right * right) - ROUNDING, 0)
    votes: Floats = np.maximum(1 - np.abs(gaps), 0) * lengths
    return votes


def _gradients(images: Floats) -> tuple[Floats, Floats]:
    """Central differences after a binomial blur, in grey levels for each pixel."""
    padded = np.pad(images, ((0, 0), (2, 2), (2, 2)), "edge")
    tall = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    blurred = (tall[..., :-2] + 2 * tall[..., 1:-1] + tall[..., 2:]) / 32
    return (
        blurred[:, 2:, 1:-1] - blurred[:, :-2, 1:-1],
        blurred[:, 1:-1, 2:] - blurred[:, 1:-1, :-2],
    )
