"""The interface of every method, built in or plugged in."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.presets import register_name
from hmmface_cli.core.arrays import STORED_TYPES, Booleans, Floats, Image, Integers, stored
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.registry import Entry, lookup
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.preprocessing.preparation import cropped, prepare
from hmmface_cli.recognizers.samples import Features, Samples

MEMORY_BUDGET = 256 << 20

ConfigT = TypeVar("ConfigT", bound=Config)
SharedT = TypeVar("SharedT")
TemplatesT = TypeVar("TemplatesT")
ClassT = TypeVar("ClassT", bound=type)


class Recognizer(ABC, Generic[ConfigT, SharedT, TemplatesT]):
    """A method: extract features, fit on a background set, enrol people and score probes.

    A subclass needs `enroll` and `score`. It holds nothing but its config, and returns what it
    learns as arrays, or as tuples, named tuples or dictionaries of them.

    Parameters
    ----------
    config : Config
        An instance of the class's `Settings`.

    Examples
    --------
    >>> class MeanFace(Recognizer):
    ...     def enroll(self, shared, gallery):
    ...         people = range(gallery.people)
    ...         return np.array([gallery.features[gallery.labels == n].mean(0) for n in people])
    ...
    ...     def score(self, shared, templates, probes):
    ...         return -np.square(probes[:, None] - templates).sum(axis=(2, 3))
    """

    Settings: ClassVar[type[Config]] = Config
    """The keys of its configs."""
    template_per_image: ClassVar[bool] = False
    """Whether `enroll` makes a template of each image, so that a person scores as their best."""
    pairwise: ClassVar[bool] = False
    """Whether such a template and its scores ignore all other images, so splits can share them."""
    learning_keys: ClassVar[tuple[str, ...]] = ()
    """Keys on which `extract` does not depend. A sweep over them extracts features only once."""
    colour: ClassVar[bool] = False
    """Whether `extract` is given the colour of images that have any."""
    reads_pixels: ClassVar[bool] = True
    """Whether its features come from the images, and not from a file that names them."""
    calibration_folds: ClassVar[int] = 5
    """How often `train` fits again without some people. A method that is slow to fit has fewer."""
    memory_budget: ClassVar[int] = MEMORY_BUDGET
    """Bytes of features that are held at once. `fit` gets as many images as fit into them."""

    def __init__(self, config: ConfigT) -> None:
        self.config = config

    def __reduce__(self) -> tuple[Any, ...]:
        return recognizer_for, (self.config,)

    @property
    def enrolls_apart(self) -> bool:
        """Whether a template depends on its own person alone, so that chunks can be enrolled.

        A plug-in's `enroll` gets the whole gallery unless it says so.
        """
        return self.pairwise or not self.config.uses_plugin()

    @property
    def learns(self) -> bool:
        """Whether `fit` learns anything from a background."""
        own = type(self)
        return own.fit is not Recognizer.fit or own.fit_and_enroll is not Recognizer.fit_and_enroll

    @property
    def needs_colour(self) -> bool:
        """Whether images should be read in colour."""
        return self.colour or self.config.image.crop == "head"

    def feature_settings(self) -> str:
        """Return the settings on which `extract` depends, as the key of a feature cache."""
        unrelated = {"split", "dataset", "degrade", *self.learning_keys}
        return self.config.model_dump_json(exclude=unrelated)

    def inputs(self, dataset: Dataset) -> Sequence[Any]:
        """Return what `extract` is given for each image: by default, the image."""
        return dataset.images

    def prepare(self, images: Sequence[Image]) -> Floats:
        """Crop, resize and filter images to float32 (images, rows, columns), from 0 to 255."""
        return cropped_and_prepared(images, self.config.image)

    def extract(self, images: Sequence[Image]) -> Features:
        """Return each image's features, along the first axis: by default, the prepared images.

        They may depend on no other image and on no training, since all splits share them.
        """
        return self.prepare(images)

    def fit(self, background: Samples) -> SharedT:
        """Return what is learnt from everybody, such as a subspace: by default, None."""
        return None  # type: ignore[return-value]

    @abstractmethod
    def enroll(self, shared: SharedT, gallery: Samples) -> TemplatesT:
        """Return the templates of the gallery's people, along the first axis of every array."""

    def used_to_enroll(self, shared: SharedT) -> Any:
        """Return the part of `shared` on which templates depend: by default, all of it."""
        return shared

    def fit_and_enroll(self, samples: Samples) -> tuple[SharedT, TemplatesT] | None:
        """Do both, with one template a person, if the method saves work by joining them."""
        return None

    def owners(self, gallery: Samples) -> Integers:
        """Return the person of each template that `enroll` makes."""
        return gallery.labels if self.template_per_image else np.arange(gallery.people)

    @abstractmethod
    def score(self, shared: SharedT, templates: TemplatesT, probes: Features) -> Floats:
        """Return (probes, templates), higher for more alike. No probe may affect another's row."""

    def forget(
        self, shared: SharedT, templates: TemplatesT, forgotten: Booleans
    ) -> tuple[SharedT, TemplatesT]:
        """Rebuild what singles out the owner of some templates, in a model that has no faces.

        That is one of format 1. Any other is trained again.
        """
        return shared, templates

    def align(self, shared: SharedT, template: TemplatesT, probe: Features) -> "Alignment | None":
        """Return how one probe lines up with one template, if the method has states."""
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
    face: Floats | None = None
    """The picture on which the boxes lie, if the method warped the prepared image."""


AnyRecognizer: TypeAlias = Recognizer[Any, Any, Any]


def recognizer(name: str) -> Callable[[ClassT], ClassT]:
    """Register a whole recogniser.

    Parameters
    ----------
    name : str
        What `-c` and a config's `method` call it.

    Returns
    -------
    decorator
        For a subclass of `Recognizer`.

    Examples
    --------
    >>> @recognizer("mean-face")  # doctest: +SKIP
    ... class MeanFace(Recognizer): ...
    """

    def decorator(cls: ClassT) -> ClassT:
        if not isinstance(cls, type) or not issubclass(cls, Recognizer):
            raise InputError(f"the plug-in {name} must be a subclass of hmmface_cli.Recognizer")
        if missing := sorted(cls.__abstractmethods__):
            raise InputError(f"the plug-in {name} needs the method {missing[0]}")
        if not issubclass(cls.Settings, Config):
            raise InputError(f"the Settings of {name} must be a subclass of hmmface_cli.Config")
        register_name(name, Entry("method", cls, cls.__module__))
        return cls

    return decorator


def recognizer_for(config: Config) -> AnyRecognizer:
    """Return the recogniser that a config describes."""
    entry = lookup(config.method, "method")
    assert entry is not None
    if not entry.built_in:
        _store_named_tuples(config.method, entry)
    method: AnyRecognizer = entry.implementation(config)
    return method


@cache
def _store_named_tuples(method: str, entry: Entry) -> None:
    """Let model files hold the named tuples of a plug-in's module and class."""
    module = getattr(sys.modules.get(entry.module), "__dict__", {})
    for kind in [*module.values(), *vars(entry.implementation).values()]:
        is_record = isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")
        if is_record and kind not in STORED_TYPES.values():
            stored(f"{method}.{kind.__name__}")(kind)


def cropped_and_prepared(images: Sequence[Image], config: ImageConfig) -> Floats:
    """Return `prepare` of the images, or of their heads."""
    return prepare([cropped(image, config) for image in images], config)
