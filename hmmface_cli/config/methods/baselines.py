"""The classical methods against which the HMMs are judged."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.orientations import OrientationsConfig
from hmmface_cli.config.section import AnyCase

Distance = Annotated[Literal["euclidean", "cosine"], AnyCase]


class NearestPixelConfig(Config):
    method: Literal["nearest-pixel"] = "nearest-pixel"
    distance: Distance = "euclidean"


class EigenfacesConfig(Config):
    method: Literal["eigenfaces"] = "eigenfaces"
    components: int | None = Field(None, ge=1)
    """By default, all that the training images have."""
    distance: Distance = "euclidean"


class FisherfacesConfig(Config):
    method: Literal["fisherfaces"] = "fisherfaces"
    principal_components: int | None = Field(None, ge=1)
    """By default, the number of training images less the number of people."""
    components: int | None = Field(None, ge=1)
    """By default, one fewer than there are people."""
    distance: Distance = "euclidean"


class LbphConfig(Config):
    method: Literal["lbph"] = "lbph"
    radius: int = Field(1, ge=1)
    neighbours: int = Field(8, ge=1, le=8)
    grid: int = Field(8, ge=1)
    """Cells along each side of the image."""

    @model_validator(mode="after")
    def _cells_have_pixels(self) -> Self:
        side = self.grid + 2 * self.radius
        if min(self.image.height, self.image.width) < side:
            raise ValueError(
                f"grid: {self.grid} cells at radius {self.radius} need "
                f"an image.height and an image.width of at least {side}"
            )
        return self


class HogConfig(Config):
    method: Literal["hog"] = "hog"
    orientations: OrientationsConfig = OrientationsConfig()
    centered: bool = False
    """Whether to take away the background's mean, which is each modality's own."""


class NTupleConfig(Config):
    method: Literal["n-tuple"] = "n-tuple"
    tuples: int = Field(500, ge=1, le=20_000)
    size: int = Field(4, ge=1, le=64)
    """Pixels in each tuple."""
    seed: int = Field(0, ge=0)
