"""What the methods that keep each gallery image as a vector have in common."""

from hmmface_cli.core.arrays import Integers
from hmmface_cli.recognizers.recognizer import Recognizer, Settings, Shared, Templates
from hmmface_cli.recognizers.samples import Samples


class NearestNeighbour(Recognizer[Settings, Shared, Templates]):
    """A method with one template for each image, so that a person scores as their best image."""

    def owners(self, gallery: Samples) -> Integers:
        return gallery.labels
