"""How an image is cut into windows, and what describes each."""

import math
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from hmmface_cli.config.base import Config, unless
from hmmface_cli.config.section import AnyCase, Listed, Section

MAX_VALUES_PER_IMAGE = 1_000_000
PAPER_COEFFICIENTS = ("sigma1", "sigma2", "u11")


def _coefficient(name: str) -> str:
    if not re.fullmatch(r"sigma[1-9]|[uv][1-9]{2}", name):
        raise ValueError(f"{name} is no SVD coefficient; write one as sigma2, u11 or v31")
    return name


class BlocksConfig(Section):
    """By default blocks are as wide as the image, and one pixel apart."""

    height: PositiveInt = 5
    overlap: int | None = Field(None, ge=0)
    width: PositiveInt | None = None
    side_overlap: int | None = Field(None, ge=0)


class FeaturesConfig(Section):
    kind: Annotated[Literal["svd", "dct", "haar", "grey", "gray"], AnyCase] = "svd"
    coefficients: Annotated[
        tuple[Annotated[str, AnyCase, AfterValidator(_coefficient)], ...], Listed
    ] = ()
    size: Annotated[tuple[PositiveInt, ...], Listed] = Field((), max_length=2)
    count: PositiveInt | None = None
    mean: bool = True


class WindowedConfig(Config):
    blocks: BlocksConfig = BlocksConfig()
    features: FeaturesConfig = FeaturesConfig()

    @property
    def window(self) -> tuple[int, int]:
        return self.blocks.height, self.blocks.width or self.image.width

    @property
    def steps(self) -> tuple[int, int]:
        (height, width), down, across = self.window, self.blocks.overlap, self.blocks.side_overlap
        return 1 if down is None else height - down, 1 if across is None else width - across

    @property
    def grid(self) -> tuple[int, int]:
        """The rows and columns of windows (equation 8 of the paper)."""
        (height, width), (down, across) = self.window, self.steps
        return (self.image.height - height) // down + 1, (self.image.width - width) // across + 1

    @property
    def transform_size(self) -> tuple[int, int]:
        """How many coefficients a transform keeps along each axis, if the window has them."""
        pixels = self.features.kind in ("grey", "gray")
        size = self.features.size or (self.window if pixels else (3, 3))
        return min(size[0], self.window[0]), min(size[-1], self.window[1])

    @property
    def feature_names(self) -> tuple[str, ...]:
        if self.features.kind == "svd":
            return self.features.coefficients or PAPER_COEFFICIENTS
        available = math.prod(self.transform_size) - (not self.features.mean)
        return tuple(f"c{n + 1}" for n in range(min(self.features.count or available, available)))

    def idle_keys(self) -> dict[str, str]:
        svd, narrow = self.features.kind == "svd", self.blocks.width is not None
        return (
            unless(svd, "features.kind is svd", "features", "coefficients")
            | unless(not svd, "features.kind is not svd", "features", "size", "count", "mean")
            | unless(narrow, "blocks.width is given", "blocks", "side_overlap")
        )

    @model_validator(mode="after")
    def _windows_fit(self) -> Self:
        sides = [
            ("height", "overlap", self.image.height),
            ("width", "side_overlap", self.image.width),
        ]
        for (side, overlap, length), size, step in zip(sides, self.window, self.steps, strict=True):
            if size > length:
                raise ValueError(f"blocks.{side}: {size} is more than image.{side}, {length}")
            if step < 1:
                raise ValueError(
                    f"blocks.{overlap}: {size - step} must be less than blocks.{side}, {size}"
                )
        if not self.feature_names:
            raise ValueError("features.size: no coefficient is left without the mean")
        if self.features.kind == "svd":
            self._check_coefficients()
            each = len(self.feature_names)
        else:
            each = math.prod(self.transform_size)
        if (values := math.prod(self.grid) * each) > MAX_VALUES_PER_IMAGE:
            raise ValueError(
                f"blocks: {values:,} feature values for each image are more than the limit of "
                f"{MAX_VALUES_PER_IMAGE:,}; use less overlap or fewer features"
            )
        return self

    def _check_coefficients(self) -> None:
        height, width = self.window
        for name in self.feature_names:
            entries = {"u": height, "v": width}.get(name[0])
            if int(name[-1]) > min(height, width) or (entries and int(name[1]) > entries):
                raise ValueError(f"features.coefficients: a {height}×{width} block has no {name}")
