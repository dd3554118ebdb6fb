"""The one interface that every method has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.core.arrays import Floats, Image, Integers
from hmmface_cli.preprocessing.preparation import prepare
from hmmface_cli.recognizers.samples import Features, Samples

Settings = TypeVar("Settings", bound=Config)
Shared = TypeVar("Shared")
Templates = TypeVar("Templates")


class Recognizer(ABC, Generic[Settings, Shared, Templates]):
    """A method: fit on a background set, enrol people, score probes.

    A recogniser holds nothing but its config. What it learns it returns, as trees of arrays
    (see `hmmface_cli.core.arrays`): `Shared` for all people, and `Templates` whose arrays have one
    entry, along the first axis, for each person or for each image.
    """

    feature_keys: ClassVar[set[str]] = {"method", "image"}
    """The config keys on which `extract` depends, so that sweeps know when to reuse it."""

    def __init__(self, config: Settings) -> None:
        self.config = config

    @property
    def enrolls_apart(self) -> bool:
        """Whether a template depends on its own person alone, so that chunks can be enrolled."""
        return True

    @property
    def needs_colour(self) -> bool:
        """Whether images should be read in colour."""
        return self.config.image.crop == "head"

    def prepare(self, images: Sequence[Image]) -> Floats:
        """Images as the method sees them: float32 (images, rows, columns), from 0 to 255."""
        return cropped_and_prepared(images, self.config.image)

    def extract(self, images: Sequence[Image]) -> Features:
        """Each image's features, which depend on no other image and on no training."""
        return self.prepare(images)

    @abstractmethod
    def fit(self, background: Samples) -> Shared:
        """Learn what all people share."""

    @abstractmethod
    def enroll(self, shared: Shared, gallery: Samples) -> Templates:
        """Make people's templates."""

    def fit_and_enroll(self, samples: Samples) -> tuple[Shared, Templates] | None:
        """Both steps, one template a person, for a method that saves work by joining them."""
        return None

    def owners(self, gallery: Samples) -> Integers:
        """The person of each template that `enroll` makes: by default, one each."""
        return np.arange(gallery.people)

    @abstractmethod
    def score(self, shared: Shared, templates: Templates, probes: Features) -> Floats:
        """(probes, templates), higher for more alike. No probe affects another's row."""

    def align(self, shared: Shared, template: Templates, probe: Features) -> "Alignment | None":
        """How one probe lines up with one template, for methods that have states."""
        return None


class Alignment(NamedTuple):
    """A probe's windows, each with its state and its part in the score."""

    boxes: Integers
    """(rows, columns, 4): left, top, right and bottom, in pixels of the prepared image."""
    bands: Integers
    """(rows,): the state of a 1-D model, or the super-state of an embedded one."""
    states: Integers
    """(rows, columns): the state within the band; 0 where a model has only bands."""
    evidence: Floats
    """(rows, columns): what each window adds to the score."""


AnyRecognizer: TypeAlias = Recognizer[Any, Any, Any]


def recognizer_for(config: Config) -> AnyRecognizer:
    """The recogniser that a config describes."""
    module = import_module(f"{__package__}.{config.method.replace('-', '_')}")
    recognizer: AnyRecognizer = module.RECOGNIZER(config)
    return recognizer


def cropped_and_prepared(images: Sequence[Image], config: ImageConfig) -> Floats:
    """`prepare`, after the crop to the head that lies beyond the layer of `imaging`."""
    if config.crop == "head":
        from hmmface_cli.preprocessing.crop import crop_head

        images = [crop_head(image) for image in images]
    return prepare(images, config)
