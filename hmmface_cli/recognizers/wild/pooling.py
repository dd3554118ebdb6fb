"""Fisher vectors: how the descriptors in each region of an aligned face differ from the usual.

The right half of a face is mirrored and pooled with the left, so a face turned one way is
comparable with one turned the other way. Each region has its own mixture of Gaussians. They share
one covariance, so that only the first moments are kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers, stored
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.features.gradients import Gradients
from hmmface_cli.preprocessing.warps import Grid, Warps, pixel_centres
from hmmface_cli.recognizers.wild.settings import WildConfig

FRAME = 0.7 + 0.86j
"""The corner of the face's frame, in half pictures from the centre."""

TRAINING_FACES, TRAINING_POINTS, ITERATIONS = 100, 8000, 6

FEW = 0.18
"""A Gaussian whose summed residual is much shorter than this is not brought up to full length."""


@stored("vocabulary")
class Vocabulary(NamedTuple):
    """One region's Gaussians, which have equal weights."""

    whitening: Floats
    """(descriptor values, components)"""
    means: Floats
    """(gaussians, components), after whitening."""
    slopes: Floats
    """(gaussians, descriptor values): of their log densities, but for a term that they share."""

    @staticmethod
    def of(whitening: Floats, means: Floats) -> "Vocabulary":
        return Vocabulary(whitening, means, means @ whitening.T)

    def residuals(self, descriptors: Floats) -> tuple[Floats, Floats]:
        """Return each Gaussian's share of the descriptors, and their summed offsets from it."""
        shares = self.slopes @ descriptors.T
        shares -= np.vecdot(self.means, self.means)[:, None] / 2
        shares -= shares.max(axis=0)
        np.exp(np.maximum(shares, -30, out=shares), out=shares)  # Subnormal numbers are slow.
        shares /= shares.sum(axis=0)
        counts = shares.sum(axis=1, keepdims=True)
        return counts, shares @ descriptors @ self.whitening - counts * self.means


class Pooling:
    """Cuts aligned faces into regions, and describes those."""

    def __init__(self, config: WildConfig) -> None:
        self.config = config
        self._gradients = Gradients(config.descriptors.cells)
        margin = self._gradients.margin
        rows = round(config.image.height * FRAME.imag)
        columns = round(config.image.width * FRAME.real / 2)
        self.face = Grid(pixel_centres(rows, 2 * columns, FRAME))
        left = pixel_centres(rows, 2 * columns, FRAME, margin)[:, : columns + 2 * margin]
        self._halves = Grid(np.vstack([left, -left.conj()]))
        self._centres = [
            np.reshape(np.meshgrid(np.append(down, down + len(left)), across), (2, -1)) + margin
            for down in self._spans(rows, config.pooling.rows)
            for across in self._spans(columns, config.pooling.columns)
        ]

    def fit(self, pictures: Image, warps: Warps) -> tuple[Vocabulary, ...]:
        """Return each region's vocabulary."""
        chosen, random = evenly_spaced(len(pictures), TRAINING_FACES), np.random.default_rng(0)
        each = TRAINING_POINTS // len(chosen)
        samples = [
            [random.permutation(region)[:each].copy() for region in self._regions(picture, warp)]
            for picture, warp in zip(pictures[chosen], warps[chosen], strict=True)
        ]
        regions = zip(*samples, strict=True)
        return tuple(self._vocabulary(np.concatenate(points), random) for points in regions)

    def vectors(
        self, vocabularies: tuple[Vocabulary, ...], pictures: Image, warps: Warps
    ) -> Floats:
        """Return (regions, pictures, values), each of unit length."""
        shape = len(vocabularies), len(pictures), *vocabularies[0].means.shape
        vectors = np.empty(shape, np.float32)
        for index, (picture, warp) in enumerate(zip(pictures, warps, strict=True)):
            own = vectors[:, index]
            for region, descriptors in enumerate(self._regions(picture, warp)):
                own[region] = vocabularies[region].residuals(descriptors)[1]
            own /= np.sqrt(np.vecdot(own, own))[..., None] + FEW
        vectors = vectors.reshape(*shape[:2], -1)
        vectors /= np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-6
        return vectors

    def _regions(self, picture: Image, warp: Warps) -> Iterator[Floats]:
        """Yield the descriptors of each region, (descriptors, values)."""
        histograms = self._gradients.histograms(self._halves.sample(picture[None], warp[None])[0])
        for rows, columns in self._centres:
            yield self._gradients.descriptors(histograms, rows, columns)

    def _spans(self, length: int, count: int) -> list[Integers]:
        """Return the centres of the descriptors in each of `count` spans of pixels."""
        centres = np.arange(0, length, self.config.descriptors.step)
        centres += (length - centres[-1]) // 2
        size = int(
            np.clip(
                np.ceil(len(centres) / count * (1 + self.config.pooling.overlap)), 1, len(centres)
            )
        )
        firsts = np.linspace(0, len(centres) - size, count).round().astype(int)
        return [centres[first : first + size] for first in firsts]

    def _vocabulary(self, points: Floats, random: np.random.Generator) -> Vocabulary:
        """Return Gaussians fitted by expectation-maximisation, from some of the points."""
        variances, axes = np.linalg.eigh(np.cov(points.T, bias=True))
        kept = slice(-self.config.descriptors.components, None)
        whitening = (axes[:, kept] / np.sqrt(variances[kept] + 1e-5)).astype(np.float32)
        seeds = random.choice(points, self.config.pooling.gaussians)
        vocabulary = Vocabulary.of(whitening, (seeds + points.mean(axis=0)) / 2 @ whitening)
        for _ in range(ITERATIONS):
            counts, residuals = vocabulary.residuals(points)
            vocabulary = Vocabulary.of(whitening, vocabulary.means + residuals / (counts + 1e-2))
        return vocabulary
