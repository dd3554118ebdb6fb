"""The settings of head extraction and lip tracking."""

from typing import Annotated, Literal, Self

from pydantic import Field

from hmmface_cli.config.section import AnyCase, Section

ColourSpace = Literal["rgb", "ycbcr", "lab", "chromaticity", "log", "grey"]


class RegionsConfig(Section):
    colour_space: Annotated[ColourSpace, AnyCase] = "log"
    components: int = Field(2, ge=1, le=8)
    """Gaussians in each region's mixture."""

    def in_space(self, colour_space: ColourSpace) -> Self:
        return self.model_copy(update={"colour_space": colour_space})


class HeadConfig(RegionsConfig):
    start: Annotated[Literal["both", "colour", "layout"], AnyCase] = "both"
    """What finds the face: skin colour, as in the paper, the layout of its edges, or both."""


class LipsConfig(RegionsConfig):
    pass


HEAD, LIPS = HeadConfig(), LipsConfig()
