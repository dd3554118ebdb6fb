"""Colour spaces, each scaled so that one unit is about one grey level."""

from collections.abc import Callable

import numpy as np

from hmmface_cli.config.segmentation import ColourSpace
from hmmface_cli.core.arrays import Floats

_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], np.float32)
_OPPONENTS = np.array([[9, 18, 3], [100, -100, 0], [0, 70, -70]], np.float32)
# sRGB to XYZ, each divided by its value for white.
_XYZ = np.array([[0.434, 0.376, 0.19], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]], np.float32)
_LAB = 2.55 * np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], np.float32)


def chromaticity(rgb: Floats) -> Floats:
    """Return the shares of red and green, which shading leaves alone. Black counts as grey."""
    lifted = rgb + 2
    shares: Floats = 400 * lifted[..., :2] / (lifted @ np.ones((3, 1), np.float32))
    return shares


def _logarithmic(rgb: Floats) -> Floats:
    """Brightness, red over green and green over blue: shading moves only the first."""
    return np.log(rgb + 4) @ _OPPONENTS.T


def _lab(rgb: Floats) -> Floats:
    """CIELAB, but for the lightness's offset."""
    linear = np.where(rgb > 10.3, ((rgb + 14.025) / 269.025) ** 2.4, rgb / 3294.6)
    xyz = linear @ _XYZ.T
    lab: Floats = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 4 / 29) @ _LAB.T
    return lab


_SPACES: dict[ColourSpace, Callable[[Floats], Floats]] = {
    "rgb": lambda rgb: rgb,
    "ycbcr": lambda rgb: rgb @ _YCBCR.T,
    "lab": _lab,
    "chromaticity": chromaticity,
    "log": _logarithmic,
    "grey": lambda rgb: rgb @ _YCBCR[:1].T,
}


def in_space(rgb: Floats, space: ColourSpace) -> Floats:
    """float32 (rows, columns, RGB) to (rows, columns, channels)."""
    return _SPACES[space](rgb)


def redness(rgb: Floats) -> Floats:
    """Higher for lips than for skin, which is as red but more yellow."""
    return _logarithmic(rgb) @ np.array([0, 1, -0.5], np.float32)


def lip_likeness(rgb: Floats) -> Floats:
    """Return log-ratios, above 0 where a pixel is more like anybody's lips than like skin."""
    lipness = redness(rgb) - 0.2 * _logarithmic(rgb)[..., 0]
    skin, lips = np.quantile(lipness, (0.5, 0.95))
    ratios: Floats = 6 * ((lipness - skin) / max(lips - skin, 1) - 0.45)
    return ratios.clip(-1.5, 3)


def is_grey(rgb: Floats) -> bool:
    """Return whether colour tells no pixel from another."""
    return bool((_YCBCR[1:] @ rgb.reshape(-1, 3).T).std(axis=1).max() < 0.7)
