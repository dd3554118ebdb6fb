"""Distances between every probe and every template that no matrix product gives."""

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.kernels.jit import kernel

PATTERNS = 256
TEMPLATES_AT_ONCE = 256


def chi_square_distances(probes: Integers, templates: Integers) -> Floats:
    """2 Σ (p − t)² / (p + t) over the normalised histograms of bytes in (images, cells, pixels)."""
    _, cells, pixels = probes.shape
    probes = np.ascontiguousarray(probes, np.uint8)
    templates = np.ascontiguousarray(templates, np.uint8).reshape(len(templates), cells, pixels)
    distances = np.empty((len(probes), len(templates)), np.float32)
    for first in range(0, len(templates), TEMPLATES_AT_ONCE):
        block = slice(first, first + TEMPLATES_AT_ONCE)
        overlaps = np.zeros(distances[:, block].shape, np.float32)
        _add_overlaps(probes, templates[block], overlaps)
        # (p − t)² / (p + t) = p + t − 4pt / (p + t), whose last term is 0 in most bins.
        distances[:, block] = 4 * cells - (8 / pixels) * overlaps
    return np.maximum(distances, 0)


@kernel
def _add_overlaps(probes: Integers, templates: Integers, overlaps: Floats) -> None:
    """Add Σ pt / (p + t) over the counts of each pattern in each cell."""
    count, cells, pixels = templates.shape
    theirs = np.empty((PATTERNS, count), np.float32)
    ours = np.zeros(PATTERNS, np.float32)
    for cell in range(cells):
        theirs[:] = 0
        for template in range(count):
            for pixel in range(pixels):
                theirs[templates[template, cell, pixel], template] += 1
        for probe in range(len(probes)):
            for pixel in range(pixels):
                ours[probes[probe, cell, pixel]] += 1
            for pixel in range(pixels):
                pattern = probes[probe, cell, pixel]
                own, ours[pattern] = ours[pattern], 0
                if own > 0:
                    for template in range(count):
                        other = theirs[pattern, template]
                        overlaps[probe, template] += own * other / (own + other)


def nearest_tuple_distances(probes: Floats, templates: Floats, groups: Integers) -> Floats:
    """(probes, groups): the mean over tuples of the least Manhattan distance within a group.

    Both arrays are (images, size, tuples), and `groups` numbers the templates in order from 0.
    """
    shape = len(groups), *probes.shape[1:]
    distances = np.empty((len(probes), groups[-1] + 1), np.float32)
    _nearest_tuples(
        np.ascontiguousarray(probes, np.float32),
        np.ascontiguousarray(templates, np.float32).reshape(shape),
        np.searchsorted(groups, np.arange(groups[-1] + 2)),
        distances,
    )
    return distances


@kernel
def _nearest_tuples(probes: Floats, templates: Floats, bounds: Integers, distances: Floats) -> None:
    count, size, tuples = probes.shape
    nearest = np.empty(tuples, np.float32)
    current = np.zeros(tuples, np.float32)
    for group in range(len(bounds) - 1):
        for probe in range(count):
            nearest[:] = np.inf
            for template in range(bounds[group], bounds[group + 1]):
                for pixel in range(size):
                    for index in range(tuples):
                        gap = probes[probe, pixel, index] - templates[template, pixel, index]
                        current[index] += abs(gap)
                for index in range(tuples):
                    nearest[index] = min(nearest[index], current[index])
                    current[index] = 0
            total = np.float32(0)
            for index in range(tuples):
                total += nearest[index]
            distances[probe, group] = total / tuples
