"""How an image is prepared for any method."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from hmmface_cli.config.section import AnyCase, Listed, Section

MAX_SIDE = 512
WHOLE = (0.0, 0.0, 1.0, 1.0)

Filter = Annotated[Literal["minimum", "equalize", "lighting", "jpeg"], AnyCase]


class ImageConfig(Section):
    crop: Annotated[Literal["none", "head", "face", "auto"], AnyCase] = "none"
    """With `auto`, the same as `face` unless faces already fill the training pictures."""
    eye_distance: float = Field(0.45, ge=0.1, le=0.6)
    """In a face that the detector cuts out, as a share of its width."""
    box: Annotated[tuple[float, float, float, float], Listed] = WHOLE
    """The part to keep: left, top, right and bottom, as fractions of the image."""
    height: int = Field(64, ge=1, le=MAX_SIDE)
    width: int = Field(64, ge=1, le=MAX_SIDE)
    resampling: Annotated[Literal["bicubic", "bilinear", "box", "nearest"], AnyCase] = "bicubic"
    filters: Annotated[tuple[Filter, ...], Listed] = Field((), max_length=8)
    registered: ClassVar[bool] = False
    """Whether a depth map keeps its levels, and is cut where its paired picture has the face."""

    @field_validator("box")
    @classmethod
    def _lies_within_the_image(cls, box: tuple[float, ...]) -> tuple[float, ...]:
        left, top, right, bottom = box
        if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
            raise ValueError("expected 0 <= left < right <= 1 and 0 <= top < bottom <= 1")
        return box
