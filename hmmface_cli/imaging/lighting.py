"""Lighting normalisation: logarithm, difference of Gaussians, contrast equalisation."""

from functools import cache

import numpy as np

from hmmface_cli.arrays import Floats

FINE, COARSE = 0.7, 3.0
"""The widths of the two Gaussians, in pixels."""


def normalize_lighting(images: Floats) -> Floats:
    """float32 (images, rows, columns) to the same, from 0 to 255."""
    logarithm = np.log1p(images)
    detail = _blurred(logarithm, FINE) - _blurred(logarithm, COARSE)
    contrast = np.abs(detail).mean(axis=(1, 2), keepdims=True) + 1e-3
    result: Floats = 127.5 + 127.5 * np.tanh(detail / (3 * contrast))
    return result


def _blurred(images: Floats, sigma: float) -> Floats:
    return _gaussian(images.shape[1], sigma) @ images @ _gaussian(images.shape[2], sigma).T


@cache
def _gaussian(size: int, sigma: float) -> Floats:
    distance = np.abs(np.arange(size)[:, None] - np.arange(size)) / sigma
    weights = np.exp(-0.5 * distance**2) * (distance < 4)
    result: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return result
