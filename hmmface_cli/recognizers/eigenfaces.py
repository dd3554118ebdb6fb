"""Eigenfaces and Fisherfaces: the nearest gallery image within a subspace."""

from abc import abstractmethod
from typing import TypeVar

from pydantic import Field

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.features.subspaces import Subspace, discriminants, principal_components
from hmmface_cli.features.vectors import Distance, flattened, similarity
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples, at_most

MAX_IMAGES = 2048
"""The most that a subspace is learnt from, since the cost grows with their cube."""


class EigenfacesConfig(Config):
    components: int | None = Field(None, ge=1)
    """By default, all that the training images have."""
    distance: Distance = "euclidean"


class FisherfacesConfig(Config):
    principal_components: int | None = Field(None, ge=1)
    """By default, the number of training images less the number of people."""
    components: int | None = Field(None, ge=1)
    """By default, one fewer than there are people."""
    distance: Distance = "euclidean"


ConfigT = TypeVar("ConfigT", EigenfacesConfig, FisherfacesConfig)


class SubspaceRecognizer(Recognizer[ConfigT, Subspace | None, Floats]):
    template_per_image = pairwise = True
    learning_keys = ("components", "principal_components", "distance")

    @abstractmethod
    def subspace(self, vectors: Floats, labels: Integers) -> Subspace:
        """Return the method's subspace for (images, pixels) that are not all the same."""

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


@recognizer("eigenfaces")
class Eigenfaces(SubspaceRecognizer[EigenfacesConfig]):
    """Turk and Pentland (1991): the principal components."""

    Settings = EigenfacesConfig

    def subspace(self, vectors: Floats, labels: Integers) -> Subspace:
        return principal_components(vectors, self.config.components).subspace()


@recognizer("fisherfaces")
class Fisherfaces(SubspaceRecognizer[FisherfacesConfig]):
    """Belhumeur, Hespanha and Kriegman (1997): discriminants of the principal components."""

    Settings = FisherfacesConfig

    def subspace(self, vectors: Floats, labels: Integers) -> Subspace:
        people = int(labels[-1]) + 1
        # The authors' images − people would leave no room for the discriminants at one image each.
        most = self.config.principal_components or max(len(labels) - people, people - 1)
        principal = principal_components(vectors, most)
        if people == 1:
            return principal.subspace()
        directions = discriminants(principal.coordinates, labels)
        return principal.subspace(directions[:, : self.config.components])
