"""What eigenfaces and Fisherfaces have in common: the nearest image within a subspace."""

from abc import abstractmethod
from typing import TypeVar

from hmmface_cli.config.methods.baselines import EigenfacesConfig, FisherfacesConfig
from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.features.subspaces import Subspace
from hmmface_cli.features.vectors import flattened, similarity
from hmmface_cli.recognizers.nearest import NearestNeighbour
from hmmface_cli.recognizers.samples import Samples, at_most

MAX_IMAGES = 2048
"""The most that a subspace is learnt from, since the cost grows with their cube."""

Settings = TypeVar("Settings", EigenfacesConfig, FisherfacesConfig)


class Projecting(NearestNeighbour[Settings, Subspace | None, Floats]):
    @abstractmethod
    def subspace(self, vectors: Floats, labels: Integers) -> Subspace:
        """The method's subspace for (images, pixels) that are not all the same."""

    def fit(self, background: Samples) -> Subspace | None:
        images, labels, _ = at_most(background, MAX_IMAGES)
        vectors = flattened(images)
        if (vectors == vectors[0]).all():
            return None  # There is no subspace, and people enrolled later are told apart by pixels.
        return self.subspace(vectors, labels)

    def enroll(self, shared: Subspace | None, gallery: Samples) -> Floats:
        return _projected(shared, gallery.features)

    def score(self, shared: Subspace | None, templates: Floats, probes: Floats) -> Floats:
        return similarity(_projected(shared, probes), templates, self.config.distance)


def _projected(subspace: Subspace | None, images: Floats) -> Floats:
    return flattened(images) if subspace is None else subspace.project(flattened(images))
