"""How far each part of a supervector can be trusted, given a picture's detail and light."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.features.windows import Windows
from hmmface_cli.recognizers.adapted import supervectors

BLURRED, NOISY = (0.3, 0.7), (1.9, 1.2)
"""A wavelength's contrast, as a multiple of the usual: where it counts for nothing, and in full."""

HARSH_PROBE, HARSH_BACKGROUND = (0.4, 1.0), (0.35, 0.6)
"""The differences of log intensity between the cheeks at which light starts to be harsh, and is."""


@stored("usual")
class Usual(NamedTuple):
    """The medians of the background's pictures."""

    contrasts: Floats
    """(wavelengths,), relative to the longest."""
    imbalance: Floats
    fit: Floats
    """The log-likelihood of a window on the Viterbi path."""

    def detail(self, contrasts: Floats) -> Floats:
        """Return (images, wavelengths): 1 as usual, down to 0 where blur or noise has taken over."""
        ratios = contrasts / self.contrasts
        return _ramp(ratios, *BLURRED) * _ramp(ratios, *NOISY)

    def harshness(self, imbalances: Floats | None = None) -> Floats:
        """Return how harsh the light is, from 0 to 1: in the background, or also in some probes."""
        usual = _ramp(self.imbalance, *HARSH_BACKGROUND)
        return usual if imbalances is None else np.maximum(usual, _ramp(imbalances, *HARSH_PROBE))


def imbalances(grey: Floats, windows: Windows, paths: Integers, shape: tuple[int, int]) -> Floats:
    """Return the median difference between the states of each inner face and their mirror images."""
    down, across = (axis.starts + axis.size // 2 for axis in windows)
    counts, sums = supervectors.pool(grey[:, down[:, None], across, None, None], paths, shape)
    rows, columns = shape
    inner = (sums / counts)[:, rows // 3 : rows - rows // 6, columns // 4 : columns - columns // 4]
    differences = np.sort(np.abs(inner - inner[:, :, ::-1]).reshape(len(grey), -1))
    return differences[:, differences.shape[1] // 2]


def wavelength_weights(wavelengths: tuple[float, ...], harshness: Floats) -> Floats:
    """Return (images, wavelengths). Long waves tell less, and shadows spoil them first."""
    shortness = np.minimum(2 * min(wavelengths) / np.array(wavelengths, np.float32), 1)
    weights: Floats = shortness ** (0.5 + 2.5 * harshness[:, None])
    return weights


def _ramp(values: Floats, zero: float, one: float) -> Floats:
    ramp: Floats = np.minimum(np.maximum((values - zero) / (one - zero), 0), 1)
    return ramp
