"""Ways to divide and pair described images."""

import numpy as np

from hmmface_cli.arrays import Booleans, Integers, take
from hmmface_cli.errors import InputError
from hmmface_cli.recognition.model import thinned
from hmmface_cli.recognition.recognizer import Samples

GALLERY, PROBE = 0, 1
"""The two modalities."""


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


def modalities_of(samples: Samples) -> Integers:
    """Each image's modality, which is the gallery's unless the database says otherwise."""
    return np.zeros_like(samples.labels) if samples.modalities is None else samples.modalities


def pairs(samples: Samples, most: int) -> tuple[Integers, Integers]:
    """Images of one person in the gallery's modality and the probes', first with first and so on.

    In a database of one modality each image is paired with its person's next.
    """
    images = np.arange(len(samples.labels))
    found = [np.empty((2, 0), np.intp)]
    for own in np.split(images, np.flatnonzero(np.diff(samples.labels)) + 1):
        if samples.modalities is None:
            sides = [own, np.roll(own, -1)]
        else:
            sides = [own[samples.modalities[own] == modality] for modality in (GALLERY, PROBE)]
        if all(map(len, sides)):
            found.append(np.stack([np.resize(side, max(map(len, sides))) for side in sides]))
    if samples.modalities is not None and len(found) <= 2:
        raise InputError(
            "dataset.background: this method learns from at least 2 background people "
            f"who have both modalities, and there are {len(found) - 1}"
        )
    first, second = np.concatenate(found, axis=1)
    stride = -(-len(first) // most)
    return first[::stride], second[::stride]
