"""The nearest gallery image by histograms of oriented gradients."""

from collections.abc import Sequence

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.datasets.dataset import GALLERY, PROBE
from hmmface_cli.features.orientations import OrientationsConfig, orientation_histograms
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples, modalities_of


class HogConfig(Config):
    orientations: OrientationsConfig = OrientationsConfig()
    centered: bool = False
    """Whether to take away the background's mean, which is each modality's own."""


@recognizer("hog")
class Hog(Recognizer[HogConfig, Floats, Floats]):
    """All that is shared is a centre for each modality, about which the cosine is taken."""

    Settings = HogConfig
    template_per_image = pairwise = True
    learning_keys = ("centered",)

    def extract(self, images: Sequence[Image]) -> Floats:
        return flattened(orientation_histograms(self.prepare(images), self.config.orientations))

    def fit(self, background: Samples) -> Floats:
        histograms, modalities = background.features, modalities_of(background)
        centres = np.zeros((2, histograms.shape[1]), np.float32)
        if self.config.centered and background.people > 1:
            for modality in (GALLERY, PROBE):
                own = modalities == modality
                centres[modality] = (histograms[own] if own.any() else histograms).mean(axis=0)
        return centres

    def enroll(self, shared: Floats, gallery: Samples) -> Floats:
        return unit_length(gallery.features - shared[modalities_of(gallery)])

    def score(self, shared: Floats, templates: Floats, probes: Floats) -> Floats:
        return unit_length(probes - shared[PROBE]) @ templates.T
