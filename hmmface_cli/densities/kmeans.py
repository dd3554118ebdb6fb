"""k-means clustering."""

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.indices import chunks

_DISTANCES_AT_ONCE = 1 << 17


def kmeans(
    points: Floats, count: int, *, iterations: int = 10, random: np.random.Generator | None = None
) -> Floats:
    """Return `count` centres for (points, dimensions): without `random`, the same every time.

    With fewer distinct points than centres, some centres coincide.
    """
    centres = _spread_out(points, (random or np.random.default_rng(0)).random(count))
    for _ in range(iterations):
        clusters = nearest(points, centres)
        sizes = np.bincount(clusters, minlength=count)[:, None]
        sums = np.column_stack([np.bincount(clusters, column, count) for column in points.T])
        moved = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres


def nearest(points: Floats, centres: Floats) -> Integers:
    """The index of each point's closest centre."""
    origin = centres.mean(axis=0)
    offsets = (centres - origin).astype(np.result_type(points, "f4"))
    halves = (offsets**2).sum(axis=1) / 2
    closest = np.empty(len(points), np.intp)
    for chunk in chunks(len(points), _DISTANCES_AT_ONCE // len(centres)):
        closeness = (points[chunk] - origin).astype(offsets.dtype) @ offsets.T
        closeness -= halves
        closest[chunk] = closeness.argmax(axis=1)
    return closest


def _spread_out(points: Floats, draws: Floats) -> Floats:
    """k-means++ on an even sample: draw each centre by its squared distance from the others."""
    sample = points[:: max(len(points) // (32 * len(draws)), 1)].astype(np.float64)
    chosen = np.empty(len(draws), np.intp)
    distances = np.ones(len(sample))
    for index, draw in enumerate(draws):
        reach = distances.cumsum()
        chosen[index] = reach[:-1].searchsorted(draw * reach[-1])
        differences = sample - sample[chosen[index]]
        new = np.einsum("ij,ij->i", differences, differences)
        distances = np.minimum(distances, new) if index else new
    return sample[chosen]
