"""The settings of the adapted method."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from hmmface_cli.config.section import AnyCase, Listed, Section
from hmmface_cli.features.extraction import (
    MAX_VALUES_PER_IMAGE,
    BlocksConfig,
    FeatureKind,
    FeaturesConfig,
    WindowedConfig,
)
from hmmface_cli.features.fisher import VALUES, Cells, FisherConfig
from hmmface_cli.hmm.settings import MAX_ITERATIONS, MAX_STATES

MAX_SUPERVECTOR = 32_768


class SquareBlocksConfig(BlocksConfig):
    height: PositiveInt = 10
    overlap: int | None = Field(8, ge=0)
    width: PositiveInt | None = 10
    side_overlap: int | None = Field(8, ge=0)


class OutlineConfig(FeaturesConfig):
    kind: FeatureKind = "dct"
    size: Annotated[tuple[PositiveInt, ...], Listed] = Field((5, 5), max_length=2)
    count: PositiveInt | None = 18
    mean: bool = False


class GaborConfig(Section):
    wavelengths: Annotated[tuple[Annotated[float, Field(ge=2, le=512)], ...], Listed] = Field(
        (3, 5, 9), min_length=1, max_length=8
    )
    """In pixels of the prepared image."""
    orientations: int = Field(6, ge=1, le=16)


class GradientsConfig(FisherConfig):
    cells: Cells = (3,)
    step: int = Field(4, ge=1, le=16)
    components: int = Field(32, ge=1, le=VALUES)
    rows: int = Field(4, ge=1, le=16)
    columns: int = Field(1, ge=1, le=8)
    samples: int = Field(1500, ge=1, le=50_000)


class ModelConfig(Section):
    super_states: PositiveInt = 16
    states: PositiveInt = 14
    """In each super-state."""


class TrainingConfig(Section):
    max_iterations: int = Field(3, ge=0, le=MAX_ITERATIONS)
    images: int = Field(40, ge=1, le=1024)
    """The most that the HMM itself is trained on."""
    mirror: bool = False
    """Whether it is trained on their mirror images too."""
    relevance: float = Field(16, gt=0, le=1e6)


class ScoringConfig(Section):
    mirror: float = Field(0.5, ge=0, le=1)
    """The weight of a face's mirror image."""
    gradients: float = Field(0, ge=0, le=8)
    """The weight of a Fisher vector of gradients, beside the textures."""
    detail: bool = False
    """Whether wavelengths that blur or noise has spoilt are left out."""
    lighting: bool = False
    """Whether harsh light shifts the weight to fine textures."""
    whiten: bool = True
    """Whether the textures in each state are decorrelated."""
    steadiness: float = Field(1.5, ge=0, le=8)
    """How much more a state counts if it changes little between one person's images."""
    nuisance_axes: int = Field(256, ge=0, le=1024)
    """The most directions of within-person variation that are suppressed."""
    nuisance_ridge: float = Field(0.05, ge=1e-6, le=1e6)
    """Larger values suppress them less."""
    cohort: int = Field(128, ge=1, le=1024)
    """The most background people that a match is weighed against. 1 leaves a plain cosine."""


class AdaptedConfig(WindowedConfig):
    """Saved models rely on these defaults. The preset `best` turns more steps on."""

    margin: int = Field(2, ge=0)
    """Pixels on each side of `image` that repeat the picture's edge, so that windows reach it."""
    logarithm: bool = True
    """Whether features come from log intensity, which makes them proof against uneven light."""
    alignment: Annotated[Literal["outlines", "textures"], AnyCase] = "outlines"
    """What the HMM aligns: the `features`, or the Gabor magnitudes, which ignore polarity."""
    tilt: float = Field(0, ge=0, le=90)
    """The most degrees by which a face is turned upright."""
    blocks: SquareBlocksConfig = SquareBlocksConfig()
    features: OutlineConfig = Field(default_factory=OutlineConfig)
    gabor: GaborConfig = GaborConfig()
    gradients: GradientsConfig = GradientsConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    scoring: ScoringConfig = ScoringConfig()

    @property
    def shape(self) -> tuple[int, int]:
        return self.model.super_states, self.model.states

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if 2 * self.margin >= min(self.image.height, self.image.width):
            raise ValueError(f"margin: {self.margin} on each side leaves no room for the picture")
        keys = "super_states", "states"
        for key, states, windows in zip(keys, self.shape, self.grid, strict=True):
            if states > windows:
                raise ValueError(
                    f"model.{key}: {states} do not fit {windows} windows; use fewer, a larger "
                    "image or more overlap"
                )
        if math.prod(self.shape) > MAX_STATES:
            raise ValueError(f"model.states: more than the limit of {MAX_STATES} in all")
        if self.scoring.gradients:
            self.gradients.check_size(self.image.height * self.image.width)
        filters = len(self.gabor.wavelengths) * self.gabor.orientations
        for places, limit, what in [
            (self.grid, MAX_VALUES_PER_IMAGE, "image"),
            (self.shape, MAX_SUPERVECTOR, "person"),
        ]:
            if (values := math.prod(places) * filters) > limit:
                raise ValueError(
                    f"gabor: {values:,} values for each {what} are more than the limit of {limit:,}"
                )
        return self
