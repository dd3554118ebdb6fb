"""How an image is prepared for any method."""

from typing import Annotated, Literal

from pydantic import Field

from hmmface_cli.config.section import AnyCase, Listed, Section

MAX_SIDE = 512

Filter = Annotated[Literal["minimum", "equalize", "lighting", "jpeg"], AnyCase]


class ImageConfig(Section):
    crop: Annotated[Literal["none", "head"], AnyCase] = "none"
    height: int = Field(64, ge=1, le=MAX_SIDE)
    width: int = Field(64, ge=1, le=MAX_SIDE)
    resampling: Annotated[Literal["bicubic", "bilinear", "box", "nearest"], AnyCase] = "bicubic"
    filters: Annotated[tuple[Filter, ...], Listed] = Field((), max_length=8)
