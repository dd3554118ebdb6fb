"""How far each part of a supervector can be trusted, given a picture's detail and light."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, stored
from hmmface_cli.features.vectors import unit_length
from hmmface_cli.preprocessing.lighting import log_intensity
from hmmface_cli.recognizers.adapted import supervectors
from hmmface_cli.recognizers.adapted.alignment import Aligned
from hmmface_cli.recognizers.adapted.metric import trust
from hmmface_cli.recognizers.adapted.settings import AdaptedConfig

BLURRED, NOISY = (0.3, 0.5), (1.9, 1.2)
"""A wavelength's contrast, as a multiple of the usual: where it counts for nothing, and in full."""

HARSH_PROBE, HARSH_BACKGROUND = (0.4, 1.0), (0.35, 0.6)
"""The differences of log intensity between the cheeks at which light starts to be harsh, and is."""


@stored("usual")
class Usual(NamedTuple):
    """What the background is like."""

    fit: Floats
    """The median log-likelihood of a window on a Viterbi path."""
    contrasts: Floats
    """(wavelengths,): their medians."""
    harshness: Floats
    """Of its light, from 0 to 1."""
    variety: Floats
    """From 0 for one person, of whom a vocabulary of gradients tells nothing, to 1 for many."""

    @staticmethod
    def of(config: AdaptedConfig, aligned: Aligned, people: int) -> "Usual":
        harshness = _ramp(float(np.median(_imbalances(config, aligned))), *HARSH_BACKGROUND)
        contrasts = np.median(aligned.faces.contrasts, axis=0)
        values = np.median(aligned.fits), contrasts, harshness, np.sqrt(trust(people))
        return Usual(*(np.asarray(value, np.float32) for value in values))


class Weights(NamedTuple):
    detail: Floats
    """(images, wavelengths): 1, or down to 0 where blur or noise has taken over."""
    wavelengths: Floats
    """(images, wavelengths): long waves tell less, and shadows spoil them first."""
    gradients: Floats
    """(images,)"""
    agreement: Floats
    """(images,): the cosine between these weights and a template's, which light alone lowers."""


def weights(config: AdaptedConfig, usual: Usual, aligned: Aligned, *, probes: bool) -> Weights:
    """Only a probe's own light counts, since templates must compete on equal terms."""
    lengths, ratios = np.array(config.gabor.wavelengths, "f4"), aligned.faces.contrasts
    detail, shortness = np.ones_like(ratios), np.ones_like(lengths)
    harshness = np.full((2, len(ratios), 1), usual.harshness)  # Its own, and a template's.
    if config.scoring.detail:
        ratios = ratios / usual.contrasts
        detail = _ramp(ratios, *BLURRED) * _ramp(ratios, *NOISY)
    if config.scoring.lighting:
        shortness = np.minimum(2 * lengths.min() / lengths, 1)
        if probes:
            own = _ramp(_imbalances(config, aligned), *HARSH_PROBE)
            harshness[0, :, 0] = np.maximum(usual.harshness, own)
    sharpness = detail[:, lengths.argsort()[:2]].mean(axis=1, keepdims=True) ** 2
    textures = unit_length(detail * shortness ** (0.5 + 2.5 * harshness))
    gradients = config.scoring.gradients * usual.variety * (1 - harshness) * sharpness
    agreement = np.vecdot(*unit_length(np.concatenate([textures, gradients], axis=-1)))
    return Weights(detail, textures[0], gradients[0, :, 0], agreement)


def _imbalances(config: AdaptedConfig, aligned: Aligned) -> Floats:
    """Return the median difference of log intensity between mirrored states of each inner face."""
    if not config.scoring.lighting:
        return np.zeros(len(aligned.paths))
    down, across = (axis.starts + axis.size // 2 for axis in config.windows)
    centres = log_intensity(aligned.faces.pictures[:, down[:, None], across, None, None])
    counts, sums = supervectors.pool(centres, aligned.paths, config.shape)
    rows, columns = config.shape
    inner = (sums / counts)[:, rows // 3 : rows - rows // 6, columns // 4 : columns - columns // 4]
    differences = np.sort(np.abs(inner - inner[:, :, ::-1]).reshape(len(inner), -1))
    return differences[:, differences.shape[1] // 2]


def _ramp(values: Floats | float, zero: float, one: float) -> Floats:
    ramp: Floats = np.minimum(np.maximum((values - zero) / (one - zero), 0), 1)
    return ramp
