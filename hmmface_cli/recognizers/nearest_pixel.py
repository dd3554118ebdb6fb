"""The nearest gallery image, pixel by pixel, with no training."""

from hmmface_cli.config.methods.baselines import NearestPixelConfig
from hmmface_cli.core.arrays import Floats
from hmmface_cli.features.vectors import flattened, similarity
from hmmface_cli.recognizers.nearest import NearestNeighbour
from hmmface_cli.recognizers.samples import Samples


class NearestPixel(NearestNeighbour[NearestPixelConfig, None, Floats]):
    def fit(self, background: Samples) -> None:
        return None

    def enroll(self, shared: None, gallery: Samples) -> Floats:
        return self._vectors(gallery.features)

    def score(self, shared: None, templates: Floats, probes: Floats) -> Floats:
        return similarity(self._vectors(probes), templates, self.config.distance)

    def _vectors(self, images: Floats) -> Floats:
        pixels = flattened(images)
        if self.config.distance == "cosine":  # About the mean, so that it is the correlation.
            pixels = pixels - pixels.mean(axis=1, keepdims=True)
        return pixels


RECOGNIZER = NearestPixel
