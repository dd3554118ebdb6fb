"""The continuous n-tuple classifier (Lucas, 1997).

Each tuple of pixels finds its own nearest among a person's images, and the distances are summed.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from hmmface_cli.config.methods.baselines import NTupleConfig
from hmmface_cli.core.arrays import Booleans, Floats, Image, Integers, stored
from hmmface_cli.features.vectors import flattened
from hmmface_cli.kernels.distances import nearest_tuple_distances
from hmmface_cli.recognizers.nearest import NearestNeighbour
from hmmface_cli.recognizers.samples import Samples, enrolments


@stored("n-tuple.templates")
class Tuples(NamedTuple):
    values: Floats
    """(images, size, tuples)"""
    continues: Booleans
    """(images,): whether an image was enrolled together with the one before, as one person."""


class NTuple(NearestNeighbour[NTupleConfig, None, Tuples]):
    feature_keys: ClassVar[set[str]] = {"method", "image", "tuples", "size", "seed"}

    @cached_property
    def _pixels(self) -> Integers:
        # NumPy keeps a bit generator's raw stream the same in every version, so models last.
        draws = np.random.PCG64(self.config.seed).random_raw((self.config.size, self.config.tuples))
        return (draws % (self.config.image.height * self.config.image.width)).astype(np.intp)

    def extract(self, images: Sequence[Image]) -> Floats:
        return flattened(self.prepare(images)).take(self._pixels, axis=1)

    def fit(self, background: Samples) -> None:
        return None

    def enroll(self, shared: None, gallery: Samples) -> Tuples:
        return Tuples(gallery.features, np.diff(gallery.labels, prepend=-1) == 0)

    def score(self, shared: None, templates: Tuples, probes: Floats) -> Floats:
        groups = enrolments(templates.continues)
        return -nearest_tuple_distances(probes, templates.values, groups)[:, groups]


RECOGNIZER = NTuple
