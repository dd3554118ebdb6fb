"""A function from an image to a vector, as a whole method: the nearest gallery image wins."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import MAX_SIDE, ImageConfig
from hmmface_cli.config.presets import register_name
from hmmface_cli.config.section import keyword_settings
from hmmface_cli.core.arrays import Floats, Image, as_vectors
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.registry import Entry, running_plugin
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.features.vectors import Distance, similarity
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.preparation import cropped, prepare
from hmmface_cli.recognizers.external.vector_cache import VectorCache
from hmmface_cli.recognizers.recognizer import Recognizer
from hmmface_cli.recognizers.samples import Samples

Function = TypeVar("Function", bound=Callable[..., Any])

_one_at_a_time = threading.Lock()
"""Most networks are not safe to call from two threads."""


class VectorsConfig(Config):
    distance: Distance = "cosine"


class NearestVector(Recognizer[Any, None, Floats]):
    """The base of methods that have a vector for each image, and learn nothing."""

    template_per_image = pairwise = True
    learning_keys = ("distance",)

    def enroll(self, shared: None, gallery: Samples) -> Floats:
        vectors: Floats = gallery.features
        return vectors

    def score(self, shared: None, templates: Floats, probes: Floats) -> Floats:
        if probes.shape[1] != templates.shape[1]:
            lengths = f"{templates.shape[1]} and {probes.shape[1]}"
            raise InputError(f"{self.config.method}: vectors of unequal lengths, {lengths}")
        return similarity(probes, templates, self.config.distance)


def embedding(
    name: str,
    *,
    colour: bool = False,
    batch: bool = False,
    size: tuple[int, int] | None = None,
    cache: bool = True,
) -> Callable[[Function], Function]:
    """Register a function from an image to a vector as a method.

    Parameters
    ----------
    name : str
        What `-c` and a config's `method` call it.
    colour : bool
        Whether images come as (rows, columns, RGB). Otherwise they are grey, (rows, columns).
    batch : bool
        Whether the function takes a list of up to 64 images, and returns a vector for each.
    size : (rows, columns), optional
        Resize every image to this, and apply the config's `image` section. Otherwise images
        keep their own size.
    cache : bool
        Whether evaluations keep the vectors on disk, by image and by the plug-in's source.

    Returns
    -------
    decorator
        For a function of one uint8 image. Its keyword parameters become keys of the config.

    Examples
    --------
    >>> @embedding("histogram")  # doctest: +SKIP
    ... def histogram(image, bins=32):
    ...     return np.histogram(image, bins, (0, 256))[0]
    """

    def decorator(function: Function) -> Function:
        settings = keyword_settings(function, _config_for(size))
        options = set(settings.model_fields) - set(VectorsConfig.model_fields)
        plugin = _Plugin(name, function, options, colour, batch, size is not None, cache)
        attributes = {"Settings": settings, "plugin": plugin, "colour": colour}
        method = type("Embedding", (_Embedding,), attributes | {"__doc__": function.__doc__})
        register_name(name, Entry("method", method, function.__module__))
        return function

    return decorator


class _Plugin(NamedTuple):
    name: str
    function: Callable[..., Any]
    options: set[str]
    colour: bool
    batch: bool
    resized: bool
    cached: bool


class _OwnSizeConfig(VectorsConfig):
    def unused_keys(self) -> dict[str, str]:
        keys = "box", "height", "width", "resampling", "filters"
        return {f"image.{key}": "the plug-in gives a size=(rows, columns)" for key in keys}


def _config_for(size: tuple[int, int] | None) -> type[VectorsConfig]:
    if size is None:
        return _OwnSizeConfig
    rows, columns = size

    class SizedImageConfig(ImageConfig):
        height: int = Field(rows, ge=1, le=MAX_SIDE, validate_default=True)
        width: int = Field(columns, ge=1, le=MAX_SIDE, validate_default=True)

    class SizedConfig(VectorsConfig):
        image: SizedImageConfig = Field(default_factory=SizedImageConfig)

    return SizedConfig


class _Embedding(NearestVector):
    plugin: _Plugin
    _disk: VectorCache | None = None

    def inputs(self, dataset: Dataset) -> Sequence[Image]:
        """Only evaluations ask for inputs, so no vector of a model's faces is left on disk."""
        if self.plugin.cached:
            self._disk = VectorCache.of(self.plugin.name, self.feature_settings())
        return dataset.images

    def extract(self, images: Sequence[Image]) -> Floats:
        return self._disk.vectors(images, self._computed) if self._disk else self._computed(images)

    def _computed(self, images: Sequence[Image]) -> Floats:
        plugin, pixels = self.plugin, [self._as_promised(image) for image in images]
        options = {key: getattr(self.config, key) for key in plugin.options}
        with _one_at_a_time, running_plugin(plugin.name):
            if plugin.batch:
                vectors = plugin.function(pixels, **options)
            else:
                vectors = [plugin.function(image, **options) for image in pixels]
        with naming(f"the plug-in {plugin.name}"):
            return as_vectors(vectors, len(images))

    def _as_promised(self, image: Image) -> Image:
        """Return a uint8 copy, which the function is free to change."""
        image = cropped(image, self.config.image)
        planes = list(np.moveaxis(np.atleast_3d(image if self.colour else to_grey(image)), 2, 0))
        stack = prepare(planes, self.config.image) if self.plugin.resized else np.array(planes)
        levels = stack if stack.dtype == np.uint8 else np.rint(stack).astype(np.uint8)
        return np.dstack([*levels] * (3 // len(levels))) if self.colour else levels[0]
