"""Eigenfaces (Turk and Pentland, 1991): the nearest image in the principal components."""

from hmmface_cli.config.methods.baselines import EigenfacesConfig
from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.features.subspaces import Subspace, principal_components
from hmmface_cli.recognizers.projection import Projecting


class Eigenfaces(Projecting[EigenfacesConfig]):
    def subspace(self, vectors: Floats, labels: Integers) -> Subspace:
        return principal_components(vectors, self.config.components).subspace()


RECOGNIZER = Eigenfaces
