"""Resampling as two matrix products, with the weights that Pillow uses but without its rounding."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Image

BAND = 16
"""Output lines in one product: few enough to skip most of the zero weights."""


def _cubic(offset: Floats) -> Floats:
    """Keys' kernel, with a = -0.5."""
    distance = np.abs(offset)
    near = (1.5 * distance - 2.5) * distance**2 + 1
    far = ((-0.5 * distance + 2.5) * distance - 4) * distance + 2
    return np.where(distance < 1, near, np.where(distance < 2, far, 0))


_KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "bicubic": _cubic,
    "bilinear": lambda offset: np.maximum(1 - np.abs(offset), 0),
    "box": lambda offset: 1.0 * ((offset > -0.5) & (offset <= 0.5)),
}


class _Band(NamedTuple):
    inputs: slice
    outputs: slice
    weights: Floats
    """(outputs, inputs)"""


def resize(images: Image, height: int, width: int, resampling: str = "bicubic") -> Floats:
    """(..., rows, columns) to float32 (..., height, width), from 0 to 255."""
    result = images.astype(np.float32)
    *stack, rows, columns = images.shape
    if rows != height:
        source, result = result, np.empty((*stack, height, columns), np.float32)
        for inputs, outputs, weights in _bands(rows, height, resampling, "C"):
            np.matmul(weights, source[..., inputs, :], out=result[..., outputs, :])
    if columns != width:
        source, result = result, np.empty((*stack, height, width), np.float32)
        for inputs, outputs, weights in _bands(columns, width, resampling, "F"):
            np.matmul(source[..., inputs], weights.T, out=result[..., outputs])
    return np.clip(result, 0, 255, out=result)


@lru_cache(maxsize=512)
def _bands(size: int, target: int, resampling: str, order: str) -> list[_Band]:
    scale = size / target
    stretch = max(scale, 1)
    bands = []
    for first in range(0, target, BAND):
        outputs = slice(first, min(first + BAND, target))
        centres = (np.arange(outputs.start, outputs.stop)[:, None] + 0.5) * scale
        start = max(int(centres[0, 0] - 2 * stretch), 0)
        inputs = np.arange(start, min(int(centres[-1, 0] + 2 * stretch) + 1, size))
        if resampling == "nearest":
            weights = 1.0 * (inputs == centres.astype(int))
        else:
            weights = _KERNELS[resampling]((inputs + 0.5 - centres) / stretch)
        weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        laid_out = np.asfortranarray(weights) if order == "F" else weights
        bands.append(_Band(slice(start, start + len(inputs)), outputs, laid_out))
    return bands
