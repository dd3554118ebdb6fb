"""Singular values and left vectors of every full-width block of every image.

They are the eigenpairs of a block's Gram matrix. Overlapping blocks share their row products,
and Jacobi rotations, which have no branches, diagonalise many matrices in one vectorised loop.
"""

import math

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.jit import inline, kernel, plain

_LANES = 64
_MOST_SWEEPS = 30
_NOISE = 1e-14  # Relative to the largest eigenvalue.


def block_svd(
    images: Floats, height: int, step: int, rank: int, rows: int
) -> tuple[Floats, Floats]:
    """The first `rank` singular values of each block, and the first `rows` rows of its U.

    images: (images, height, width). The results are (images, blocks, rank) and
    (images, blocks, rows, rank). Signs are chosen so that the first row of U is not negative.
    """
    shape = len(images), (images.shape[1] - height) // step + 1
    values, vectors = np.empty((math.prod(shape), rank)), np.empty((math.prod(shape), rows, rank))
    _block_svd(
        plain(images, np.float32),
        step,
        np.empty((images.shape[1], height)),
        np.zeros((height, height, _LANES)),
        np.empty((rows, height, _LANES)),
        np.empty((2, _LANES)),
        values,
        vectors,
    )
    return values.reshape(*shape, rank), vectors.reshape(*shape, rows, rank)


@kernel
def _block_svd(
    images: Floats,
    step: int,
    products: Floats,
    grams: Floats,
    bases: Floats,
    angles: Floats,
    values: Floats,
    vectors: Floats,
) -> None:
    height, blocks = len(grams), len(values) // len(images)
    for image in range(len(images)):
        _row_products(images[image], products)
        for first in range(0, blocks, _LANES):
            lanes = min(_LANES, blocks - first)
            for i in range(height):
                for j in range(i, height):
                    for lane in range(lanes):
                        grams[i, j, lane] = products[(first + lane) * step + i, j - i]
            _diagonalise(grams, bases, angles, lanes)
            for lane in range(lanes):
                block = image * blocks + first + lane
                _largest_first(grams, bases, lane, values[block], vectors[block])


@inline
def _row_products(image: Floats, products: Floats) -> None:
    """products[i, k] is the dot product of rows i and i + k."""
    for row in range(len(image)):
        for gap in range(min(products.shape[1], len(image) - row)):
            upper, lower, total = image[row], image[row + gap], 0.0
            for column in range(len(upper)):
                total += np.float64(upper[column]) * lower[column]
            products[row, gap] = total


@inline
def _diagonalise(grams: Floats, bases: Floats, angles: Floats, lanes: int) -> None:
    """Cyclic Jacobi on the upper triangles of `grams`, with eigenvectors as columns of `bases`."""
    size = len(grams)
    for i in range(len(bases)):
        for j in range(size):
            for lane in range(lanes):
                bases[i, j, lane] = i == j
    for _ in range(_MOST_SWEEPS):
        for p in range(size):
            for q in range(p + 1, size):
                _annihilate(grams[p, p], grams[q, q], grams[p, q], angles, lanes)
                for k in range(size):
                    if k != p and k != q:
                        _rotate(
                            grams[min(k, p), max(k, p)], grams[min(k, q), max(k, q)], angles, lanes
                        )
                for k in range(len(bases)):
                    _rotate(bases[k, p], bases[k, q], angles, lanes)
        unfinished = 0
        for p in range(size):
            for q in range(p + 1, size):
                for lane in range(lanes):
                    scale = abs(grams[p, p, lane]) + abs(grams[q, q, lane])
                    unfinished += abs(grams[p, q, lane]) > 1e-11 * scale
        if not unfinished:
            return


@inline
def _annihilate(upper: Floats, lower: Floats, coupling: Floats, angles: Floats, lanes: int) -> None:
    """Find the cosine and sine that diagonalise a 2 × 2 matrix, and do so."""
    for lane in range(lanes):
        off, half_gap = coupling[lane], (lower[lane] - upper[lane]) / 2
        radius = math.sqrt(half_gap * half_gap + off * off) + 1e-150
        tangent = off / (half_gap + math.copysign(radius, half_gap))
        angles[0, lane] = 1 / math.sqrt(1 + tangent * tangent)
        angles[1, lane] = tangent * angles[0, lane]
        upper[lane] -= tangent * off
        lower[lane] += tangent * off
        coupling[lane] = 0.0


@inline
def _rotate(first: Floats, second: Floats, angles: Floats, lanes: int) -> None:
    for lane in range(lanes):
        a, b, cosine, sine = first[lane], second[lane], angles[0, lane], angles[1, lane]
        first[lane], second[lane] = cosine * a - sine * b, sine * a + cosine * b


@inline
def _largest_first(
    grams: Floats, bases: Floats, lane: int, values: Floats, vectors: Floats
) -> None:
    noise = 0.0
    for rank in range(len(values)):
        best = 0
        for candidate in range(1, len(grams)):
            if grams[candidate, candidate, lane] > grams[best, best, lane]:
                best = candidate
        eigenvalue, grams[best, best, lane] = grams[best, best, lane], -math.inf
        values[rank] = math.sqrt(eigenvalue) if eigenvalue > noise else 0.0
        noise = max(noise, _NOISE * eigenvalue)
        sign = -1.0 if bases[0, best, lane] < 0 else 1.0
        for row in range(len(vectors)):
            vectors[row, rank] = sign * bases[row, best, lane]
