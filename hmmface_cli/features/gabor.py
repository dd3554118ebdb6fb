"""Gabor magnitudes: how much of each wavelength and direction there is about a window's centre.

A Gabor filter is separable, so it is two matrix products, taken at those centres alone.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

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


class Textures(NamedTuple):
    magnitudes: Floats
    """(images, rows, columns, wavelengths, orientations), relative to the contrast nearby."""
    contrasts: Floats
    """(images, wavelengths): the typical contrast at each, relative to that at the longest."""


def gabor_textures(
    images: Floats, windows: Windows, wavelengths: Sequence[float], orientations: int
) -> Textures:
    """Orientation k travels at k / orientations of a half turn from the horizontal."""
    result = np.empty((len(images), *windows.shape, len(wavelengths), orientations), np.float32)
    typical = np.empty((len(images), len(wavelengths)), np.float32)
    down, across = _filters(windows, tuple(wavelengths), orientations)
    for index, image in enumerate(images):  # One at a time, they stay in the processor's cache.
        detail = np.array([image - blurred(image, SHADING * length) for length in wavelengths])
        # The image is real, so its product with the real and imaginary parts is half the work.
        rows = (detail[:, None] @ across).view(np.complex64)
        magnitudes = np.empty((len(wavelengths), orientations, *windows.shape), np.float32)
        rising = rows.shape[1]
        np.abs(down[:, :rising] @ rows, out=magnitudes[:, :rising])
        # The mirrored wave differs only along one axis.
        np.abs(
            down[:, rising:] @ rows[:, orientations - rising : 0 : -1], out=magnitudes[:, rising:]
        )
        contrast = np.sqrt(np.einsum("wo...,wo...->w...", magnitudes, magnitudes))
        typical[index] = np.sqrt(contrast).sum(axis=(1, 2)) ** 2 + _ROUNDING
        contrast = blurred(contrast, 1)
        contrast += FAINT * contrast.mean(axis=(1, 2), keepdims=True) + _ROUNDING
        magnitudes /= contrast[:, None]
        result[index] = magnitudes.transpose(2, 3, 0, 1)
    return Textures(result, typical / typical[:, [np.argmax(wavelengths)]])


def mirrored_orientations(orientations: int) -> Integers:
    """What each orientation becomes when left and right change places."""
    return -np.arange(orientations) % orientations


@cache
def _filters(
    windows: Windows, wavelengths: tuple[float, ...], orientations: int
) -> tuple[NDArray[Any], Floats]:
    """Return the vertical factors of all filters, and the horizontal ones up to a quarter turn."""
    angles = np.pi * np.arange(orientations) / orientations
    sines = np.where(angles > np.pi / 2 + 1e-9, -1, 1) * np.sin(angles)
    cosines = np.cos(angles[: orientations // 2 + 1])
    down = [[_waves(windows.down, length, sine).T for sine in sines] for length in wavelengths]
    across = [[_waves(windows.across, length, each) for each in cosines] for length in wavelengths]
    return np.array(down), np.array(across).view(np.float32)


def _waves(axis: Axis, wavelength: float, cosine: float) -> NDArray[Any]:
    """(pixels, windows): one axis of the filter, at the centre of every window."""
    offsets = np.arange(axis.length) - (axis.starts[:, None] + (axis.size - 1) / 2)
    envelope = gaussian_weights(offsets, ENVELOPE * wavelength)
    waves = envelope * np.exp(2j * np.pi * cosine * offsets / wavelength)
    return np.ascontiguousarray(waves.T, np.complex64)
