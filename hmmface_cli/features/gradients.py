"""Dense descriptors like SIFT's: square-rooted histograms of gradients, in a square of cells."""

from collections.abc import Sequence

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.kernels.pixels import DIRECTIONS, join_cells, root_histograms

CELLS = 4
"""Along each side of a descriptor."""

VALUES = CELLS * CELLS * DIRECTIONS

GAMMA = 0.3
"""Grey levels are raised to this power first, which evens out light and shade."""

FAINT = 0.23
"""A descriptor much shorter than this is not brought up to full length."""


class Gradients:
    """Descriptors at several scales, each given as the side of a cell in pixels."""

    def __init__(self, cells: Sequence[int]) -> None:
        self._cells = np.array(cells)[:, None]
        distances = np.abs(np.arange(-max(cells), max(cells) + 1))
        weights = np.maximum(1 - distances / (self._cells + 0.5), 0)
        self._weights = weights / weights.sum(axis=1, keepdims=True)
        self.margin = (CELLS + 1) * max(cells) // 2 + 2
        """The pixels that are needed on each side of a descriptor's centre."""

    def histograms(self, picture: Floats) -> Floats:
        """Return what `descriptors` needs of a picture whose levels run from 0 to 255."""
        return root_histograms(picture**GAMMA, self._weights)

    def descriptors(self, histograms: Floats, rows: Integers, columns: Integers) -> Floats:
        """Return (scales × centres, VALUES), for centres at least `margin` from every edge."""
        scales, height, width, _ = histograms.shape
        back = (CELLS - 1) * self._cells // 2
        corners = (np.arange(scales)[:, None] * height + rows - back) * width + columns - back
        offsets = self._cells * (width * np.arange(CELLS)[:, None] + np.arange(CELLS)).ravel()
        joined = join_cells(histograms.reshape(-1, DIRECTIONS), corners, offsets, FAINT)
        return joined.reshape(-1, VALUES)
