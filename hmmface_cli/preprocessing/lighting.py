"""Lighting normalisation, over stacks of grey images: float32 (images, rows, columns)."""

from functools import cache

import numpy as np

from hmmface_cli.core.arrays import Floats

DARKNESS = 2
"""Grey levels added before a logarithm, so that it does not magnify the noise in shadows."""

FINE, COARSE = 0.7, 3.0
"""The widths of the two Gaussians, in pixels."""


def log_intensity(images: Floats) -> Floats:
    """Light multiplies a surface's brightness, so here it is an offset that filters can remove."""
    logarithm: Floats = np.log(images + DARKNESS)
    return logarithm


def normalize_lighting(images: Floats) -> Floats:
    """A difference of Gaussians of the logarithm, at equal contrast: from 0 to 255."""
    logarithm = log_intensity(images)
    detail = blurred(logarithm, FINE) - blurred(logarithm, COARSE)
    contrast = np.abs(detail).mean(axis=(1, 2), keepdims=True) + 1e-3
    result: Floats = 127.5 + 127.5 * np.tanh(detail / (3 * contrast))
    return result


def standardized(images: Floats) -> Floats:
    """With each image's own brightness and contrast taken out."""
    centred = images - images.mean(axis=(1, 2), keepdims=True)
    contrast = centred.std(axis=(1, 2), keepdims=True)
    scaled: Floats = centred / np.maximum(contrast, 1e-2)
    return scaled


def blurred(images: Floats, sigma: float) -> Floats:
    """Gaussian means along the last two axes, of the pixels that lie within the image."""
    rows, columns = images.shape[-2:]
    return _blur(rows, sigma).T @ (images @ _blur(columns, sigma))


def gaussian_weights(offsets: Floats, sigma: float) -> Floats:
    """Weights that add up to 1 along the last axis, cut off before they become subnormal."""
    exponents = np.square(offsets / sigma) / 2
    exponents -= exponents.min(axis=-1, keepdims=True)
    weights = np.exp(-exponents) * (exponents < 8)
    result: Floats = (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)
    return result


@cache
def _blur(length: int, sigma: float) -> Floats:
    """(pixels, blurred pixels)"""
    pixels = np.arange(length, dtype=float)
    return gaussian_weights(pixels - pixels[:, None], sigma).T.copy()
