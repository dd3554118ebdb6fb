"""Arithmetic on indices, and on labels that come in ascending order."""

from collections.abc import Sequence

import numpy as np

from hmmface_cli.core.arrays import Integers


def chunks(count: int, size: int) -> list[slice]:
    """Cut `count` items into runs of at most `size`, and at least one, each.

    >>> chunks(3, 2)
    [slice(0, 2, None), slice(2, 3, None)]
    """
    size = max(size, 1)
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def bounds_of(lengths: Sequence[int] | Integers) -> Integers:
    """Where each run of these lengths starts, and where the last one ends.

    >>> bounds_of([2, 3]).tolist()
    [0, 2, 5]
    """
    bounds = np.zeros(len(lengths) + 1, np.intp)
    bounds[1:] = lengths
    return np.add.accumulate(bounds)


def runs_of(labels: Integers) -> list[slice]:
    """The runs of equal labels.

    >>> runs_of(np.array([4, 4, 7]))
    [slice(0, 2, None), slice(2, 3, None)]
    """
    cuts = [cut + 1 for cut in (labels[1:] != labels[:-1]).nonzero()[0].tolist()]
    return list(map(slice, [0, *cuts], [*cuts, len(labels)]))


def places_in_runs(labels: Integers) -> Integers:
    """How many of the same label come before each.

    >>> places_in_runs(np.array([4, 4, 7])).tolist()
    [0, 1, 0]
    """
    return np.arange(len(labels)) - np.searchsorted(labels, labels)


def evenly_spaced(count: int, most: int) -> Integers:
    """At most `most` indices below `count`.

    >>> evenly_spaced(10, 4).tolist()
    [0, 2, 5, 7]
    """
    chosen = min(count, most)
    return np.arange(chosen) * count // max(chosen, 1)
