"""How a config chooses windows and their features, and the interface of an extractor."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import AfterValidator, Field, PositiveInt, model_validator

from hmmface_cli.config.base import Config, unless
from hmmface_cli.config.presets import register_name
from hmmface_cli.config.section import (
    AnyCase,
    Listed,
    Section,
    keyword_settings,
    suggestion,
    validate,
)
from hmmface_cli.core.arrays import Floats, as_vectors
from hmmface_cli.core.errors import naming
from hmmface_cli.core.registry import Entry, entries, lookup, running_plugin
from hmmface_cli.features.windows import Axis, Windows

MAX_VALUES_PER_IMAGE = 1_000_000

Target = TypeVar("Target", bound=Callable[..., Any])


def _registered(kind: str) -> str:
    if lookup(kind, "feature") is None:
        hint = suggestion(kind, list(entries("feature")))
        raise ValueError(f"no feature {kind}; {hint}. A plug-in needs --plugin FILE.py")
    return kind


def _coefficient(name: str) -> str:
    if not re.fullmatch(r"sigma[1-9]|[uv][1-9]{2}", name):
        raise ValueError(f"{name} is no SVD coefficient; write one as sigma2, u11 or v31")
    return name


FeatureKind = Annotated[str, AnyCase, AfterValidator(_registered)]


class BlocksConfig(Section):
    """By default blocks are as wide as the image, and one pixel apart."""

    height: PositiveInt = 5
    overlap: int | None = Field(None, ge=0)
    width: PositiveInt | None = None
    side_overlap: int | None = Field(None, ge=0)


class FeaturesConfig(Section):
    kind: FeatureKind = "svd"
    coefficients: Annotated[
        tuple[Annotated[str, AnyCase, AfterValidator(_coefficient)], ...], Listed
    ] = ()
    size: Annotated[tuple[PositiveInt, ...], Listed] = Field((), max_length=2)
    count: PositiveInt | None = None
    mean: bool = True
    options: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    """The keyword arguments of a plug-in."""


class Extractor(ABC):
    """One kind of feature, for the windows of one config."""

    keys: ClassVar[tuple[str, ...]] = ()
    """The keys of the `features` section that it reads."""

    def __init__(self, settings: FeaturesConfig, windows: Windows) -> None:
        self.settings, self.windows = settings, windows

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The features' names. Raises ValueError if the settings do not suit the windows."""

    @property
    def working_size(self) -> int:
        """How many values are computed for each window."""
        return len(self.names)

    @abstractmethod
    def __call__(self, images: Floats) -> Floats:
        """Turn prepared (images, rows, columns) into float32 (images, down, across, features)."""


class WindowedConfig(Config):
    """The settings of a method that cuts an image into windows."""

    blocks: BlocksConfig = BlocksConfig()
    features: FeaturesConfig = Field(default_factory=FeaturesConfig)

    @property
    def windows(self) -> Windows:
        blocks, image = self.blocks, self.image
        return Windows(
            Axis.overlapping(image.height, blocks.height, blocks.overlap),
            Axis.overlapping(image.width, blocks.width or image.width, blocks.side_overlap),
        )

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns of windows (equation 8 of the paper)."""
        return self.windows.shape

    @property
    def extractor(self) -> Extractor:
        entry = lookup(self.features.kind, "feature")
        assert entry is not None
        extractor: Extractor = entry.implementation(self.features, self.windows)
        return extractor

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.extractor.names

    def unused_keys(self) -> dict[str, str]:
        unread = [
            key for key in FeaturesConfig.model_fields if key not in ("kind", *self.extractor.keys)
        ]
        return {f"features.{key}": f"features.kind is {_READERS[key]}" for key in unread} | unless(
            self.blocks.width is not None, "blocks.width is given", "blocks", "side_overlap"
        )

    @model_validator(mode="after")
    def _windows_fit(self) -> Self:
        keys = ("height", "overlap"), ("width", "side_overlap")
        for (side, overlap), (length, size, step) in zip(keys, self.windows, strict=True):
            if size > length:
                raise ValueError(f"blocks.{side}: {size} is more than image.{side}, {length}")
            if step < 1:
                raise ValueError(
                    f"blocks.{overlap}: {size - step} must be less than blocks.{side}, {size}"
                )
        if (values := math.prod(self.grid) * self.extractor.working_size) > MAX_VALUES_PER_IMAGE:
            raise ValueError(
                f"blocks: {values:,} feature values for each image are more than the limit of "
                f"{MAX_VALUES_PER_IMAGE:,}; use less overlap or fewer features"
            )
        return self


_READERS = {"coefficients": "svd", "options": "a plug-in"} | dict.fromkeys(
    ("size", "count", "mean"), "dct, haar or grey"
)


def feature(name: str) -> Callable[[Target], Target]:
    """Register a feature extractor, for any HMM.

    Parameters
    ----------
    name : str
        The value of `features.kind` that chooses it. `-c NAME` gives it a Gaussian HMM.

    Returns
    -------
    decorator
        For a function from the windows of one image, float32 (windows, rows, columns) from 0 to
        255, to their observations, (windows, features). Its keyword parameters are the keys of
        `features.options`. The decorator also takes a subclass of `Extractor`.

    Examples
    --------
    >>> @feature("row-means")  # doctest: +SKIP
    ... def row_means(windows):
    ...     return windows.mean(axis=2)
    """

    def decorator(target: Target) -> Target:
        extractor = target if isinstance(target, type) else _extractor_calling(target)
        register_name(name, Entry("feature", extractor, target.__module__))
        return target

    return decorator


def _extractor_calling(function: Callable[..., Any]) -> type[Extractor]:
    options_schema = keyword_settings(function, Section)
    counts: dict[str, int] = {}

    class FunctionExtractor(Extractor):
        __doc__ = function.__doc__
        keys = ("options",)

        @cached_property
        def names(self) -> tuple[str, ...]:
            """The function is tried once on noise, which shows how many features it returns."""
            if (key := repr((self.settings, self.windows))) not in counts:
                shape = math.prod(self.windows.shape), *self.windows.size
                noise = 255 * np.random.default_rng(0).random(shape, np.float32)
                counts[key] = self._observations(noise).shape[1]
            return numbered_names(counts[key])

        def __call__(self, images: Floats) -> Floats:
            down, across = self.windows
            views = sliding_window_view(images, self.windows.size, axis=(1, 2))
            rows = [
                self._observations(view.reshape(-1, *self.windows.size).copy(), len(self.names))
                for view in views[:, :: down.step, :: across.step]
            ]
            return np.reshape(rows, (len(images), *self.windows.shape, -1))

        def _observations(self, windows: Floats, length: int | None = None) -> Floats:
            with naming("features.options"):
                options = dict(validate(options_schema, self.settings.options))
            with running_plugin(self.settings.kind):
                returned = function(windows, **options)
            with naming(f"the plug-in {self.settings.kind}, given {len(windows)} windows"):
                return as_vectors(returned, len(windows), length)

    return FunctionExtractor


def numbered_names(count: int) -> tuple[str, ...]:
    return tuple(f"c{number}" for number in range(1, count + 1))
