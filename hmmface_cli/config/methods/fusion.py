"""Several methods as one."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.loading import InnerConfig
from hmmface_cli.config.section import Listed

MAX_PARTS = 8

FRAMING = ("crop", "box")
"""The keys of `image` that apply to every part."""


class FusionConfig(Config):
    method: Literal["fusion"] = "fusion"
    parts: Annotated[tuple[InnerConfig, ...], Listed] = Field(min_length=1, max_length=MAX_PARTS)
    weights: Annotated[tuple[NonNegativeFloat, ...], Listed] = ()
    """One for each part's normalised score. By default they are learnt."""
    folds: int = Field(5, ge=2, le=10)
    """How many shares of the background are held out in turn, to see how the parts score."""

    @model_validator(mode="after")
    def _suits_the_parts(self) -> Self:
        if self.weights and (len(self.weights) != len(self.parts) or not any(self.weights)):
            raise ValueError(f"weights: expected {len(self.parts)}, one for each part, not all 0")
        if stray := sorted(self._image_changes().keys() - FRAMING):
            raise ValueError(
                f"image.{stray[0]}: each part has its own; set parts.0.image.{stray[0]} and so on"
            )
        return self

    def check_people(self, count: int) -> None:
        for part in self.parts:
            part.check_people(count)

    def framed_parts(self) -> list[Config]:
        """The parts, with any crop or box of the fusion in place of their own."""
        changes = self._image_changes()
        return [
            part.model_copy(update={"image": part.image.model_copy(update=changes)})
            for part in self.parts
        ]

    def _image_changes(self) -> dict[str, object]:
        return {key: value for key, value in self.image if value != getattr(ImageConfig(), key)}
