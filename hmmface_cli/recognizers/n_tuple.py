"""The continuous n-tuple classifier (Lucas, 1997).

Each tuple of pixels finds its own nearest among a person's images, and the distances are summed.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import Field

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Booleans, Floats, Image, Integers, stored
from hmmface_cli.features.vectors import flattened
from hmmface_cli.kernels.distances import nearest_tuple_distances
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples, enrolments


class NTupleConfig(Config):
    tuples: int = Field(500, ge=1, le=20_000)
    size: int = Field(4, ge=1, le=64)
    """Pixels in each tuple."""
    seed: int = Field(0, ge=0)


@stored("n-tuple.templates")
class Tuples(NamedTuple):
    values: Floats
    """(images, size, tuples)"""
    continues: Booleans
    """(images,): whether an image was enrolled together with the one before, as one person."""


@recognizer("n-tuple")
class NTuple(Recognizer[NTupleConfig, None, Tuples]):
    Settings = NTupleConfig
    template_per_image = True

    @cached_property
    def _pixels(self) -> Integers:
        # NumPy keeps a bit generator's raw stream the same in every version, so models last.
        draws = np.random.PCG64(self.config.seed).random_raw((self.config.size, self.config.tuples))
        return (draws % (self.config.image.height * self.config.image.width)).astype(np.intp)

    def extract(self, images: Sequence[Image]) -> Floats:
        return flattened(self.prepare(images)).take(self._pixels, axis=1)

    def enroll(self, shared: None, gallery: Samples) -> Tuples:
        return Tuples(gallery.features, np.diff(gallery.labels, prepend=-1) == 0)

    def score(self, shared: None, templates: Tuples, probes: Floats) -> Floats:
        groups = enrolments(templates.continues)
        return -nearest_tuple_distances(probes, templates.values, groups)[:, groups]
