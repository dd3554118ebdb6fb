"""Gabor magnitudes: how much of each wavelength and direction there is about a window's centre.

A Gabor filter is separable, so it is two matrix products, taken at those centres alone.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.features.windows import Axis, Windows
from hmmface_cli.preprocessing.lighting import blurred, gaussian_weights

ENVELOPE = 0.55
"""The width of a filter's Gaussian, in wavelengths."""

SHADING = 0.44
"""The width, in wavelengths, of the blur that is subtracted first to remove shading."""

FAINT = 0.2
"""Texture with less than this share of the image's mean contrast is not brought up to full."""

_ROUNDING = 1e-3


def gabor_magnitudes(
    images: Floats, windows: Windows, wavelengths: Sequence[float], orientations: int
) -> Floats:
    """float32 (images, rows, columns, wavelengths, orientations), relative to the contrast nearby.

    Orientation k is a wave that travels at k / orientations of a half turn from the horizontal.
    """
    result = np.empty((len(images), *windows.shape, len(wavelengths), orientations), np.float32)
    for index, wavelength in enumerate(wavelengths):
        magnitudes = _magnitudes(images, windows, wavelength, orientations)
        contrast = blurred(np.sqrt(np.einsum("o...,o...->...", magnitudes, magnitudes)), 1)
        magnitudes /= contrast + (FAINT * contrast.mean(axis=(1, 2), keepdims=True) + _ROUNDING)
        result[..., index, :] = np.moveaxis(magnitudes, 0, -1)
    return result


def mirrored_orientations(orientations: int) -> Integers:
    """What each orientation becomes when left and right change places."""
    return -np.arange(orientations) % orientations


def _magnitudes(images: Floats, windows: Windows, wavelength: float, orientations: int) -> Floats:
    """(orientations, images, rows, columns)"""
    detail = images - blurred(images, SHADING * wavelength)
    magnitudes = np.empty((orientations, len(images), *windows.shape), np.float32)
    for index in range(orientations // 2 + 1):
        angle = np.pi * index / orientations
        across = _waves(windows.across, wavelength, np.cos(angle))
        down = _waves(windows.down, wavelength, np.sin(angle))
        # The image is real, so its product with the real and imaginary parts is half the work.
        rows = (detail @ across.view(np.float32)).view(np.complex64)
        np.abs(down.T @ rows, out=magnitudes[index])
        if 0 < index < orientations / 2:  # The mirrored wave differs only along one axis.
            np.abs(down.T.conj() @ rows, out=magnitudes[-index])
    return magnitudes


@cache
def _waves(axis: Axis, wavelength: float, cosine: float) -> NDArray[Any]:
    """(pixels, windows): one axis of the filter, at the centre of every window."""
    offsets = np.arange(axis.length) - (axis.starts[:, None] + (axis.size - 1) / 2)
    envelope = gaussian_weights(offsets, ENVELOPE * wavelength)
    waves = envelope * np.exp(2j * np.pi * cosine * offsets / wavelength)
    return np.ascontiguousarray(waves.T, np.complex64)
