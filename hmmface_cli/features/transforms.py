"""Separable transforms of windows: the 2-D DCT, Haar wavelets and grey values."""

from collections import deque
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.features.vectors import unit_length
from hmmface_cli.features.windows import Axis, Windows

Basis: TypeAlias = Callable[[int, int], Floats]
"""From a count and a length to that many vectors of that length, coarsest first."""


def cosines(count: int, length: int) -> Floats:
    """The orthonormal DCT-II."""
    basis = np.cos(np.pi * np.arange(count)[:, None] * (np.arange(length) + 0.5) / length)
    return unit_length(basis)


def haar_wavelets(count: int, length: int) -> Floats:
    """Orthonormal Haar wavelets. An odd interval is split unevenly, so any length will do."""
    basis, intervals = np.zeros((count, length)), deque([(0, length)])
    basis[0] = 1
    for wavelet in basis[1:]:
        first, end = intervals.popleft()
        middle = (first + end) // 2
        wavelet[first:middle], wavelet[middle:end] = end - middle, first - middle
        intervals.extend((a, b) for a, b in [(first, middle), (middle, end)] if b - a > 1)
    return unit_length(basis)


def cell_means(count: int, length: int) -> Floats:
    """The means of equal cells: the pixels themselves, when there are as many cells."""
    cells = np.arange(length) * count // length == np.arange(count)[:, None]
    means: Floats = cells / cells.sum(axis=1, keepdims=True)
    return means


def transform(
    images: Floats, windows: Windows, basis: Basis, size: tuple[int, int], kept: Integers | slice
) -> Floats:
    """float32 (images, rows, columns, kept), from `size` coefficients counted row by row."""
    down = _sliding(windows.down, basis(size[0], windows.down.size))
    across = _sliding(windows.across, basis(size[1], windows.across.size))
    coefficients = (down @ (images @ across.T.copy())).reshape(len(images), -1)
    rows, columns = windows.shape
    places = np.arange(coefficients.shape[1]).reshape(rows, size[0], columns, size[1])
    return coefficients.take(places.swapaxes(1, 2).reshape(rows, columns, -1)[..., kept], axis=1)


def zigzag(size: tuple[int, int]) -> Integers:
    """The positions of `transform`'s coefficients, from the coarsest to the finest."""
    return np.argsort(np.add(*np.indices(size)).ravel(), kind="stable")


def _sliding(axis: Axis, basis: Floats) -> Floats:
    """(windows × vectors, length): the basis at the place of every window."""
    matrix = np.zeros((len(axis.starts), len(basis), axis.length), np.float32)
    for placed, start in zip(matrix, axis.starts, strict=True):
        placed[:, start : start + axis.size] = basis
    return matrix.reshape(-1, axis.length)
