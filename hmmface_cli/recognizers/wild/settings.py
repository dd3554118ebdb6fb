"""The settings of the wild method."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.section import Listed, Section
from hmmface_cli.features.gradients import VALUES
from hmmface_cli.recognizers.aligner import AlignerConfig

MAX_VECTOR = 65_536
MAX_COORDINATES = 4096


class PhotographConfig(ImageConfig):
    box: Annotated[tuple[float, float, float, float], Listed] = (0.18, 0.18, 0.82, 0.82)
    height: int = Field(128, ge=16, le=256)
    width: int = Field(128, ge=16, le=256)


class DescriptorsConfig(Section):
    cells: Annotated[tuple[Annotated[int, Field(ge=1, le=16)], ...], Listed] = Field(
        (3, 4), min_length=1, max_length=4
    )
    """The side of a cell at each scale, in pixels of the prepared image."""
    step: int = Field(3, ge=1, le=16)
    """Pixels between descriptors."""
    components: int = Field(64, ge=1, le=VALUES)


class PoolingConfig(Section):
    rows: int = Field(5, ge=1, le=16)
    """Of regions."""
    columns: int = Field(2, ge=1, le=8)
    """Of regions in each half of the face."""
    overlap: float = Field(0.1, ge=0, le=1)
    """How much longer than its share of the face a region is."""
    gaussians: int = Field(32, ge=1, le=256)
    """In each region."""
    components: int = Field(128, ge=1, le=1024)
    """The principal components that are kept of each region."""

    @property
    def regions(self) -> int:
        return self.rows * self.columns


class ScoringConfig(Section):
    dimensions: int = Field(256, ge=1, le=1024)
    ridge: float = Field(1, ge=1e-3, le=1e6)
    """Added to the within-person variances, as a share of their mean."""
    neighbours: int = Field(50, ge=0, le=1024)
    """The background people most like a face, whose mean score is taken from its scores."""


class WildConfig(Config):
    image: PhotographConfig = PhotographConfig()
    aligner: AlignerConfig = AlignerConfig()
    descriptors: DescriptorsConfig = DescriptorsConfig()
    pooling: PoolingConfig = PoolingConfig()
    scoring: ScoringConfig = ScoringConfig()

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        pooling = self.pooling
        for key, each, limit in [
            ("gaussians", pooling.gaussians * self.descriptors.components, MAX_VECTOR),
            ("components", pooling.components, MAX_COORDINATES),
        ]:
            if (values := pooling.regions * each) > limit:
                raise ValueError(
                    f"pooling.{key}: {values:,} values for each face are more than the limit of "
                    f"{limit:,}"
                )
        return self
