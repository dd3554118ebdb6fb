"""Separable transforms of windows: the 2-D DCT, Haar wavelets and grey values."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.features.extraction import Extractor, feature, numbered_names
from hmmface_cli.features.vectors import unit_length
from hmmface_cli.features.windows import Axis


class Transform(Extractor):
    """The coarsest coefficients of a window in a separable basis."""

    keys = ("size", "count", "mean")

    @staticmethod
    @abstractmethod
    def basis(count: int, length: int) -> Floats:
        """Return `count` vectors of this length, coarsest first."""

    @property
    def default_size(self) -> tuple[int, int]:
        return 3, 3

    @property
    def size(self) -> tuple[int, int]:
        """How many coefficients are computed down and across."""
        wanted, (height, width) = self.settings.size or self.default_size, self.windows.size
        return min(wanted[0], height), min(wanted[-1], width)

    @property
    def kept(self) -> Integers:
        """The coefficients that become features: all, row by row, or some in zigzag order."""
        if self.settings.count is None and self.settings.mean:
            return np.arange(math.prod(self.size))
        zigzag = np.argsort(np.add(*np.indices(self.size)).ravel(), kind="stable")
        return zigzag[int(not self.settings.mean) :][: self.settings.count]

    @property
    def names(self) -> tuple[str, ...]:
        return numbered_names(len(self.kept))

    @property
    def working_size(self) -> int:
        if not len(self.kept):
            raise ValueError("features.size: no coefficient is left without the mean")
        return math.prod(self.size)

    def __call__(self, images: Floats) -> Floats:
        down, across = (
            _sliding(axis, self.basis, count)
            for axis, count in zip(self.windows, self.size, strict=True)
        )
        coefficients = (down @ (images @ across.T.copy())).reshape(len(images), -1)
        (rows, columns), size = self.windows.shape, self.size
        places = np.arange(coefficients.shape[1]).reshape(rows, size[0], columns, size[1])
        by_window = places.swapaxes(1, 2).reshape(rows, columns, -1)
        return coefficients.take(by_window[..., self.kept], axis=1)


@feature("dct")
class Dct(Transform):
    @staticmethod
    def basis(count: int, length: int) -> Floats:
        """Return the orthonormal DCT-II."""
        basis = np.cos(np.pi * np.arange(count)[:, None] * (np.arange(length) + 0.5) / length)
        return unit_length(basis)


@feature("haar")
class Haar(Transform):
    @staticmethod
    def basis(count: int, length: int) -> Floats:
        """Return orthonormal wavelets. An odd interval is split unevenly, so any length will do."""
        basis, intervals = np.zeros((count, length)), deque([(0, length)])
        basis[0] = 1
        for wavelet in basis[1:]:
            first, end = intervals.popleft()
            middle = (first + end) // 2
            wavelet[first:middle], wavelet[middle:end] = end - middle, first - middle
            intervals.extend((a, b) for a, b in [(first, middle), (middle, end)] if b - a > 1)
        return unit_length(basis)


@feature("grey")
@feature("gray")
class Grey(Transform):
    @property
    def default_size(self) -> tuple[int, int]:
        return self.windows.size

    @staticmethod
    def basis(count: int, length: int) -> Floats:
        """Return the means of equal cells: the pixels themselves, when there are as many cells."""
        cells = np.arange(length) * count // length == np.arange(count)[:, None]
        means: Floats = cells / cells.sum(axis=1, keepdims=True)
        return means


@lru_cache(maxsize=16)
def _sliding(axis: Axis, basis: Callable[[int, int], Floats], count: int) -> Floats:
    """(windows × vectors, length): `count` vectors of the basis at the place of every window."""
    vectors = basis(count, axis.size)
    matrix = np.zeros((len(axis.starts), len(vectors), axis.length), np.float32)
    for placed, start in zip(matrix, axis.starts, strict=True):
        placed[:, start : start + axis.size] = vectors
    return matrix.reshape(-1, axis.length)
