"""The methods that learn how two modalities are related."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.loading import InnerConfig
from hmmface_cli.config.section import AnyCase, Section

MAX_PATCH_PIXELS = 1 << 18
"""In all the patches of one image."""

MAX_WEIGHTS = 1 << 25


class PatchesConfig(Section):
    size: int = Field(8, ge=0)
    """The side of a patch in pixels, or 0 for the whole face."""
    step: int = Field(4, ge=1)

    def along(self, pixels: int) -> tuple[int, list[int]]:
        """The length of the patches on one side of an image, and starts that cover it."""
        length = min(self.size, pixels) or pixels
        return length, [*range(0, pixels - length, self.step), pixels - length]


class PairedConfig(Config):
    patches: PatchesConfig = PatchesConfig()
    components: int = Field(64, ge=1)
    """The most that a patch keeps."""
    regularization: float = Field(0.003, ge=1e-6, le=100)
    """What is added to each variance, as a share of their sum."""
    mirror: bool = True
    """Whether to learn from the mirror image of each pair too."""

    @model_validator(mode="after")
    def _patches_fit(self) -> Self:
        if 0 < self.patches.size < self.patches.step:
            raise ValueError("patches.step: more than patches.size, which leaves gaps")
        height, tops = self.patches.along(self.image.height)
        width, lefts = self.patches.along(self.image.width)
        pixels = len(tops) * len(lefts) * height * width
        if pixels > MAX_PATCH_PIXELS:
            raise ValueError(
                f"patches: {pixels:,} pixels in all is over the limit of {MAX_PATCH_PIXELS:,}; "
                "use a larger patches.step or a smaller image"
            )
        if pixels * min(self.components, height * width) > MAX_WEIGHTS:
            raise ValueError(f"components: at most {MAX_WEIGHTS // pixels} fit these patches")
        return self


class CrossCcaConfig(PairedConfig):
    method: Literal["cross-cca"] = "cross-cca"


class CrossSynthesisConfig(PairedConfig):
    method: Literal["cross-synthesis"] = "cross-synthesis"
    towards: Annotated[Literal["gallery", "probe"], AnyCase] = "gallery"
    """The modality that is synthesised."""
    recognizer: InnerConfig = Field("eigenfaces", validate_default=True)
