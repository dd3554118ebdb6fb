"""Supervectors: how far one image moves the state means of a background model, all joined.

Textures are Gabor magnitudes, (images, rows, columns, wavelengths, orientations), and paths are
each window's state, (images, rows, columns).
"""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.densities.estimation import group_sums
from hmmface_cli.features.gabor import mirrored_orientations

PRIOR_PEOPLE = 2

_ROUNDING = 1e-8


class Pooled(NamedTuple):
    """What each image has in each state."""

    counts: Floats
    """(images, super-states, states, 1, 1)"""
    sums: Floats
    """(images, super-states, states, wavelengths, orientations)"""


def pool(textures: Floats, paths: Integers, shape: tuple[int, int]) -> Pooled:
    """For a model of this `shape`: super-states, and states in each."""
    images, states = len(paths), shape[0] * shape[1]
    groups = (paths + states * np.arange(images)[:, None, None]).ravel()
    counts = np.bincount(groups, minlength=images * states)
    sums = group_sums(textures.reshape(len(groups), -1), groups, images * states)
    return Pooled(
        counts.astype(np.float32).reshape(images, *shape, 1, 1),
        sums.astype(np.float32).reshape(images, *shape, *textures.shape[3:]),
    )


def equal_cells(grid: tuple[int, int], shape: tuple[int, int]) -> Integers:
    """Return the path that gives every state an equal share of a grid of windows."""
    down, across = (
        (2 * np.arange(windows) + 1) * states // (2 * windows)
        for windows, states in zip(grid, shape, strict=True)
    )
    return down[:, None] * shape[1] + across


def state_means(pooled: Pooled, people: int) -> Floats:
    """Each state's mean texture, as if there were more people who had no features at all.

    Otherwise the only person in a background would not differ from it, and have no supervector.
    """
    counts, sums = pooled.counts.sum(axis=0), pooled.sums.sum(axis=0)
    featureless = sums.mean(axis=(0, 1, 3), keepdims=True) / counts.mean()
    means: Floats = (people * sums / counts + PRIOR_PEOPLE * featureless) / (people + PRIOR_PEOPLE)
    return means


def shifts(pooled: Pooled, means: Floats, relevance: float) -> Floats:
    """The MAP estimates of each image's state means, less the background's."""
    moved: Floats = (pooled.sums - pooled.counts * means) / (pooled.counts + relevance)
    return moved


def with_mirror_image(shifts: Floats, weight: float) -> Floats:
    """A face turned left tells how it looks turned right, and a lit cheek about the dark one."""
    return shifts + weight * shifts[:, :, ::-1].take(mirrored_orientations(shifts.shape[-1]), -1)


def evened(shifts: Floats) -> Floats:
    """Damp an image's largest shifts, so that no one shadow or pair of glasses decides a match."""
    energies = np.einsum("...o,...o->...", shifts, shifts)[..., None]
    typical = energies.mean(axis=(1, 2), keepdims=True)
    damped: Floats = shifts / np.sqrt(energies + (typical + _ROUNDING))
    return damped
