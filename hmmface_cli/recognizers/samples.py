"""The features of labelled images, and ways to take some of them."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.core.arrays import Booleans, Integers, take
from hmmface_cli.core.indices import places_in_runs

Features: TypeAlias = Any
"""An array, or a tree of arrays, whose first axis runs over images."""


class Samples(NamedTuple):
    """The features of some images, ordered by person: what `fit` and `enroll` are given."""

    features: Features
    labels: Integers
    """Each image's person, counted from 0 with no gaps."""
    modalities: Integers | None = None
    """In a paired background: `GALLERY` or `PROBE` for each image."""

    @property
    def people(self) -> int:
        """How many people there are."""
        return int(self.labels[-1]) + 1


def subset(samples: Samples, chosen: Integers | Booleans) -> Samples:
    """Some of the images, with their people counted afresh."""
    features, labels, modalities = take(samples, chosen)
    return Samples(features, np.unique(labels, return_inverse=True)[1], modalities)


def at_most(samples: Samples, count: int) -> Samples:
    """No more than `count` images, of evenly spaced people."""
    if len(samples.labels) <= count:
        return samples
    images = np.arange(len(samples.labels))
    return subset(samples, thinned(images, samples.labels, samples.modalities, count))


def thinned(images: Integers, labels: Integers, modalities: Integers | None, room: int) -> Integers:
    """At most `room` images: of evenly spaced people, and of each modality alike."""
    images = np.sort(images)
    if len(images) <= room:
        return images
    people = np.unique(labels[images])
    most_people = max(room // 4, 1)  # Many people with a few images each teach the most.
    stride = math.ceil(len(people) / most_people)
    images = images[np.isin(labels[images], people[::stride])]
    groups = 2 * labels[images] + (0 if modalities is None else modalities[images])
    order = np.argsort(groups, kind="stable")
    # Every group's first image, then every group's second, and so on.
    in_turns = order[np.argsort(places_in_runs(groups[order]), kind="stable")]
    return np.sort(images[in_turns[:room]])


def enrolments(continues: Booleans) -> Integers:
    """Number the runs of templates in which each but the first `continues` the one before."""
    return np.append(0, np.cumsum(~continues[1:]))


def modalities_of(samples: Samples) -> Integers:
    """Each image's modality, which is the gallery's unless the database says otherwise."""
    return np.zeros_like(samples.labels) if samples.modalities is None else samples.modalities
