"""Fisherfaces (Belhumeur, Hespanha and Kriegman, 1997): discriminants of principal components."""

from hmmface_cli.config.methods.baselines import FisherfacesConfig
from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.features.subspaces import Subspace, discriminants, principal_components
from hmmface_cli.recognizers.projection import Projecting


class Fisherfaces(Projecting[FisherfacesConfig]):
    def subspace(self, vectors: Floats, labels: Integers) -> Subspace:
        people = int(labels[-1]) + 1
        # The authors' images − people would leave no room for the discriminants at one image each.
        most = self.config.principal_components or max(len(labels) - people, people - 1)
        principal = principal_components(vectors, most)
        if people == 1:
            return principal.subspace()
        directions = discriminants(principal.coordinates, labels)
        return principal.subspace(directions[:, : self.config.components])


RECOGNIZER = Fisherfaces
