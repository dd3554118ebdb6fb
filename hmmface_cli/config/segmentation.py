"""The settings of head extraction and lip tracking."""

from typing import Annotated, Literal

from pydantic import Field

from hmmface_cli.config.section import AnyCase, Section

ColourSpace = Literal["rgb", "ycbcr", "lab", "chromaticity", "log", "grey"]


class HeadConfig(Section):
    colour_space: Annotated[ColourSpace, AnyCase] = "ycbcr"
    components: int = Field(2, ge=1, le=8)
    """Gaussians in each region's mixture."""
    start: Annotated[Literal["both", "colour", "layout"], AnyCase] = "both"
    """What finds the face: skin colour, as in the paper, the layout of its edges, or both."""


class LipsConfig(Section):
    colour_space: Annotated[ColourSpace, AnyCase] = "log"
    components: int = Field(2, ge=1, le=8)


HEAD, LIPS = HeadConfig(), LipsConfig()
