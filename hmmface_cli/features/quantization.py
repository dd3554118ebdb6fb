"""Feature vectors to symbols."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.densities.kmeans import kmeans, nearest

_POINTS_FOR_EACH_CENTRE = 100


@stored("levels")
class Levels(NamedTuple):
    """Uniform quantization (equations 9 and 10). A value out of range takes the nearest level."""

    lowest: Floats
    widths: Floats
    counts: Integers

    @staticmethod
    def fit(points: Floats, counts: Sequence[int]) -> "Levels":
        columns = np.ascontiguousarray(points.T)
        lowest, ranges = columns.min(axis=1), np.ptp(columns, axis=1)
        widths = np.where(ranges > 0, ranges / counts, np.inf).astype(points.dtype)
        return Levels(lowest, widths, np.array(counts))

    @property
    def alphabet(self) -> int:
        return int(self.counts.prod())

    def encode(self, points: Floats) -> Integers:
        symbols = np.zeros(len(points), np.intp)
        for column, lowest, width, count in zip(points.T, *self, strict=True):
            symbols *= count
            symbols += ((column - lowest) / width).clip(0, int(count) - 1).astype(np.intp)
        return symbols

    def spreads(self, deviation: float) -> list[Floats]:
        """For each feature, how a level shares its probability: a Gaussian, in units of levels."""
        steps = [np.arange(count) for count in self.counts]
        return [_shares(np.subtract.outer(step, step) ** 2, deviation) for step in steps]


@stored("codebook")
class Codebook(NamedTuple):
    """Vector quantization by k-means, with every feature scaled to the same variance."""

    centres: Floats
    scales: Floats

    @staticmethod
    def fit(points: Floats, count: int) -> "Codebook":
        share = min(_POINTS_FOR_EACH_CENTRE * count, len(points))
        sample = points[np.random.default_rng(0).choice(len(points), share, replace=False)]
        deviations = sample.std(axis=0)
        scales = 1 / np.where(deviations > 0, deviations, np.inf)
        return Codebook(kmeans(sample * scales, count), scales)

    @property
    def alphabet(self) -> int:
        return len(self.centres)

    def encode(self, points: Floats) -> Integers:
        return nearest(points * self.scales, self.centres)

    def spreads(self, deviation: float) -> list[Floats]:
        """As for `Levels`, in units of the distance from a centre to its nearest neighbour."""
        squares = (self.centres**2).sum(axis=1)
        products = 2 * self.centres @ self.centres.T
        distances = np.maximum(np.add.outer(squares, squares) - products, 0)
        to_neighbour = np.where(distances > 1e-9, distances, np.inf).min(axis=0)
        return [_shares(distances / to_neighbour, deviation)]


def _shares(squared_distances: Floats | Integers, deviation: float) -> Floats:
    weights = np.exp(-squared_distances / (2 * deviation**2))
    shares: Floats = weights / weights.sum(axis=0)
    return shares
