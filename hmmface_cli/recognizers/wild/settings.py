"""The settings of the wild method."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.section import Listed, Section
from hmmface_cli.features.fisher import Cells, FisherConfig
from hmmface_cli.recognizers.aligner import AlignerConfig

MAX_COORDINATES = 4096


class PhotographConfig(ImageConfig):
    box: Annotated[tuple[float, float, float, float], Listed] = (0.18, 0.18, 0.82, 0.82)
    height: int = Field(128, ge=16, le=256)
    width: int = Field(128, ge=16, le=256)


class GradientsConfig(FisherConfig):
    cells: Cells = (2, 3, 5)
    step: int = Field(4, ge=1, le=16)
    gaussians: int = Field(64, ge=1, le=256)
    iterations: int = Field(8, ge=0, le=100)


class ScoringConfig(Section):
    components: int = Field(192, ge=1, le=1024)
    """The principal components that are kept of each region."""
    dimensions: int = Field(512, ge=1, le=1024)
    ridge: float = Field(0.6, ge=1e-3, le=1e6)
    """Added to the within-person variances, as a share of their mean."""
    neighbours: int = Field(25, ge=0, le=1024)
    """The background people most like a face, whose mean score is taken from its scores."""


class WildConfig(Config):
    image: PhotographConfig = PhotographConfig()
    aligner: AlignerConfig = AlignerConfig()
    gradients: GradientsConfig = GradientsConfig()
    scoring: ScoringConfig = ScoringConfig()

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        self.gradients.check_size(self.image.height * self.image.width)
        if (values := self.gradients.regions * self.scoring.components) > MAX_COORDINATES:
            raise ValueError(
                f"scoring.components: {values:,} in all regions are more than the limit of "
                f"{MAX_COORDINATES:,}"
            )
        return self
