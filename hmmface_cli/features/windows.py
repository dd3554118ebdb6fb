"""Where the windows of an image lie."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Integers


class Axis(NamedTuple):
    """Windows along the rows or the columns of an image."""

    length: int
    size: int
    step: int

    @staticmethod
    def overlapping(length: int, size: int, overlap: int | None) -> "Axis":
        """Without an `overlap`, windows are one pixel apart."""
        return Axis(length, size, 1 if overlap is None else size - overlap)

    @property
    def starts(self) -> Integers:
        return np.arange(0, self.length - self.size + 1, self.step)


class Windows(NamedTuple):
    """A grid of windows. Full-width strips are a grid of one column."""

    down: Axis
    across: Axis

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.down.starts), len(self.across.starts)

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of a window."""
        return self.down.size, self.across.size

    def boxes(self) -> Integers:
        """(rows, columns, 4): left, top, right and bottom."""
        left, top = np.meshgrid(self.across.starts, self.down.starts)
        return np.stack([left, top, left + self.across.size, top + self.down.size], axis=-1)
