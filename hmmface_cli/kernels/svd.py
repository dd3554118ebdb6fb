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
        np.zeros((height + rows, height, _LANES)),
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
    matrices: Floats,
    angles: Floats,
    values: Floats,
    vectors: Floats,
) -> None:
    """For each lane, `matrices` has a Gram matrix's upper triangle, and then rows of its U.

    The stages share one function because numba would optimise a helper again in each caller,
    which is a good part of the first run.
    """
    size, blocks = matrices.shape[1], len(values) // len(images)
    for image in range(len(images)):
        for row in range(len(products)):  # products[i, k] is the dot product of rows i and i + k.
            for gap in range(min(size, len(products) - row)):
                total = 0.0
                for x in range(images.shape[2]):
                    total += np.float64(images[image, row, x]) * images[image, row + gap, x]
                products[row, gap] = total

        for first in range(0, blocks, _LANES):
            lanes = min(_LANES, blocks - first)
            for i in range(len(matrices)):
                for j in range(i if i < size else 0, size):
                    for lane in range(lanes):
                        top = (first + lane) * step
                        matrices[i, j, lane] = (
                            products[top + i, j - i] if i < size else i == size + j
                        )

            for _ in range(_MOST_SWEEPS):  # Cyclic Jacobi.
                for p in range(size):
                    for q in range(p + 1, size):
                        for lane in range(lanes):  # Diagonalise the 2 × 2 matrix of p and q.
                            off = matrices[p, q, lane]
                            half_gap = (matrices[q, q, lane] - matrices[p, p, lane]) / 2
                            radius = math.sqrt(half_gap * half_gap + off * off) + 1e-150
                            tangent = off / (half_gap + math.copysign(radius, half_gap))
                            angles[0, lane] = 1 / math.sqrt(1 + tangent * tangent)
                            angles[1, lane] = tangent * angles[0, lane]
                            matrices[p, p, lane] -= tangent * off
                            matrices[q, q, lane] += tangent * off
                            matrices[p, q, lane] = 0.0
                        for k in range(len(matrices)):  # Rotate the rest of those two columns.
                            one = matrices[p, k] if p < k < size else matrices[k, p]
                            other = matrices[q, k] if q < k < size else matrices[k, q]
                            for lane in range(lanes if k != p and k != q else 0):
                                a, b = one[lane], other[lane]
                                cosine, sine = angles[0, lane], angles[1, lane]
                                one[lane], other[lane] = (
                                    cosine * a - sine * b,
                                    sine * a + cosine * b,
                                )
                if _is_diagonal(matrices, lanes):
                    break

            for lane in range(lanes):
                block, noise = image * blocks + first + lane, 0.0
                for rank in range(values.shape[1]):  # Take the largest that is left.
                    best = 0
                    for i in range(1, size):
                        if matrices[i, i, lane] > matrices[best, best, lane]:
                            best = i
                    eigenvalue, matrices[best, best, lane] = matrices[best, best, lane], -math.inf
                    values[block, rank] = math.sqrt(eigenvalue) if eigenvalue > noise else 0.0
                    noise = max(noise, _NOISE * eigenvalue)
                    sign = -1.0 if matrices[size, best, lane] < 0 else 1.0
                    for row in range(vectors.shape[1]):
                        vectors[block, row, rank] = sign * matrices[size + row, best, lane]


@inline
def _is_diagonal(matrices: Floats, lanes: int) -> bool:
    for p in range(matrices.shape[1]):
        for q in range(p + 1, matrices.shape[1]):
            for lane in range(lanes):
                scale = abs(matrices[p, p, lane]) + abs(matrices[q, q, lane])
                if abs(matrices[p, q, lane]) > 1e-11 * scale:
                    return False
    return True
