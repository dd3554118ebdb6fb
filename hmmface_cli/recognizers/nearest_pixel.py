"""The nearest gallery image, pixel by pixel, with no training."""

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Floats
from hmmface_cli.features.vectors import Distance, flattened, similarity
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples


class NearestPixelConfig(Config):
    distance: Distance = "euclidean"


@recognizer("nearest-pixel")
class NearestPixel(Recognizer[NearestPixelConfig, None, Floats]):
    Settings = NearestPixelConfig
    template_per_image = pairwise = True
    learning_keys = ("distance",)

    def enroll(self, shared: None, gallery: Samples) -> Floats:
        return self._vectors(gallery.features)

    def score(self, shared: None, templates: Floats, probes: Floats) -> Floats:
        return similarity(self._vectors(probes), templates, self.config.distance)

    def _vectors(self, images: Floats) -> Floats:
        pixels = flattened(images)
        if self.config.distance == "cosine":  # About the mean, so that it is the correlation.
            pixels = pixels - pixels.mean(axis=1, keepdims=True)
        return pixels
