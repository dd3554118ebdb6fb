"""The methods that learn how two modalities are related."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.loading import InnerConfig
from hmmface_cli.config.orientations import OrientationsConfig
from hmmface_cli.config.section import AnyCase, Section

MAX_PATCH_VALUES = 1 << 18
"""In all the patches of one image."""

Regularization = Annotated[float, Field(ge=1e-5, le=100)]
"""What is added to each variance, as a share of their sum."""


class PatchesConfig(Section):
    size: int = Field(4, ge=0)
    """The side of a patch in pixels or cells, or 0 for the whole face."""
    step: int = Field(2, ge=1)

    def along(self, side: int) -> tuple[int, list[int]]:
        """The length of the patches on one side of an image, and starts that cover it."""
        length = min(self.size, side) or side
        return length, [*range(0, side - length, self.step), side - length]


class PairedConfig(Config):
    patches: PatchesConfig = PatchesConfig()
    regularization: Regularization = 0.003
    mirror: bool = True
    """Whether to learn from the mirror image of each pair too."""

    @property
    def grid(self) -> tuple[int, int, int]:
        """The rows, columns and channels from which patches are cut."""
        return self.image.height, self.image.width, 1

    @model_validator(mode="after")
    def _patches_fit(self) -> Self:
        if 0 < self.patches.size < self.patches.step:
            raise ValueError("patches.step: more than patches.size, which leaves gaps")
        rows, columns, channels = self.grid
        (height, tops), (width, lefts) = self.patches.along(rows), self.patches.along(columns)
        values = len(tops) * len(lefts) * height * width * channels
        if values > MAX_PATCH_VALUES:
            raise ValueError(
                f"patches: {values:,} values in all are over the limit of {MAX_PATCH_VALUES:,}; "
                "use a larger patches.step or a smaller image"
            )
        return self


class CrossCcaConfig(PairedConfig):
    method: Literal["cross-cca"] = "cross-cca"
    features: Annotated[Literal["orientations", "pixels"], AnyCase] = "orientations"
    orientations: OrientationsConfig = OrientationsConfig()
    patches: PatchesConfig = PatchesConfig(size=2, step=1)
    components: int = Field(8, ge=1)
    """The most that a patch keeps."""
    regularization: Regularization = 0.01

    @property
    def grid(self) -> tuple[int, int, int]:
        if self.features == "pixels":
            return super().grid
        cells = self.orientations.cells
        return cells(self.image.height), cells(self.image.width), self.orientations.bins


class CrossSynthesisConfig(PairedConfig):
    method: Literal["cross-synthesis"] = "cross-synthesis"
    towards: Annotated[Literal["gallery", "probe"], AnyCase] = "gallery"
    """The modality that is synthesised."""
    recognizer: InnerConfig = Field("hog", validate_default=True)
