"""Smooth maps from the frame of a face into a picture.

A point is a complex number, x + iy, and a picture runs from −1 to 1 each way. A warp is six complex
coefficients, of 1, z, z̄, x², xy and y². The first two alone shift, turn and scale.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.kernels.pixels import interpolate

Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]
Warps: TypeAlias = NDArray[np.complexfloating[Any, Any]]
"""(pictures, 6)"""

_MEAN_SQUARE = 0.1
"""Taken from x² and y², so that bending a face hardly shifts it."""


class Grid:
    """The points at which pictures are sampled."""

    def __init__(self, points: Points) -> None:
        self.points = points
        z = points.ravel()
        x, y = z.real, z.imag
        terms = np.array([z**0, z, z.conj(), x * x - _MEAN_SQUARE, x * y, y * y - _MEAN_SQUARE])
        by_part = np.stack([terms, 1j * terms], axis=1).reshape(12, -1)
        self._terms = np.hstack([by_part.real, by_part.imag]).astype(np.float32)

    def sample(self, pictures: Image, warps: Warps) -> Floats:
        """Return each picture as its warp shows it: float32 (pictures, *points.shape)."""
        coefficients = np.ascontiguousarray(warps, np.complex64).view(np.float32)
        points = (coefficients @ self._terms).reshape(len(warps), 2, -1)
        return interpolate(pictures, points).reshape(len(warps), *self.points.shape)


def pixel_centres(rows: int, columns: int, corner: complex = 1 + 1j, margin: int = 0) -> Points:
    """Return the pixels of a view from −`corner` to `corner`, and of a margin around it."""
    y, x = ((2 * np.arange(-margin, side + margin) + 1) / side - 1 for side in (rows, columns))
    centres: Points = x * corner.real + 1j * corner.imag * y[:, None]
    return centres


def unwarped(count: int) -> Warps:
    """Return warps that leave pictures as they are."""
    return np.tile(np.eye(6, dtype=complex)[1], (count, 1))


def turned(degrees: Floats, aspects: Floats | float) -> Warps:
    """Return warps that turn pictures whose pixels are `aspects` times as tall as they are wide."""
    angles, aspects = np.broadcast_arrays(np.radians(degrees), aspects)
    warps = np.zeros((*angles.shape, 6), complex)
    warps[..., 1] = np.cos(angles) + 1j * np.sin(angles) * (1 / aspects + aspects) / 2
    warps[..., 2] = 1j * np.sin(angles) * (1 / aspects - aspects) / 2
    return warps


def moved(warps: Warps, steps: Warps) -> Warps:
    """Return warps after small steps that are measured in their own frames."""
    return warps + warps[:, 1:2] * steps


def steps_between(starts: Warps, ends: Warps) -> Warps:
    """Return the steps with which `moved` takes `starts` to `ends`."""
    return (ends - starts) / starts[:, 1:2]


def mirrored(warps: Warps) -> Warps:
    """Return the warps that show the mirror images of the same faces, in mirrored pictures."""
    flipped: Warps = warps.conj() * [-1, 1, 1, -1, 1, -1]
    return flipped
