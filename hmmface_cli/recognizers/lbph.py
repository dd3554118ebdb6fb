"""Histograms of local binary patterns (Ahonen, Hadid and Pietikäinen, 2004)."""

from collections.abc import Sequence
from typing import ClassVar

from hmmface_cli.config.methods.baselines import LbphConfig
from hmmface_cli.core.arrays import Floats, Image, Integers
from hmmface_cli.features.patterns import binary_patterns, in_cells
from hmmface_cli.kernels.distances import chi_square_distances
from hmmface_cli.recognizers.nearest import NearestNeighbour
from hmmface_cli.recognizers.samples import Samples


class Lbph(NearestNeighbour[LbphConfig, None, Integers]):
    """A template is each cell's patterns, which take far less room than their histograms."""

    feature_keys: ClassVar[set[str]] = {"method", "image", "radius", "neighbours", "grid"}

    def extract(self, images: Sequence[Image]) -> Integers:
        config = self.config
        patterns = binary_patterns(self.prepare(images), config.radius, config.neighbours)
        return in_cells(patterns, config.grid)

    def fit(self, background: Samples) -> None:
        return None

    def enroll(self, shared: None, gallery: Samples) -> Integers:
        patterns: Integers = gallery.features
        return patterns

    def score(self, shared: None, templates: Integers, probes: Integers) -> Floats:
        return -chi_square_distances(probes, templates)


RECOGNIZER = Lbph
