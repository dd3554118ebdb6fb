"""How probes are degraded, to test a method's robustness."""

from pydantic import Field

from hmmface_cli.config.section import Section


class DegradeConfig(Section):
    """The changes, in the order in which they are made. Pixels are those of the image as read."""

    rotation: float = Field(0, ge=-360, le=360)
    """Degrees anticlockwise."""
    occlusion: float = Field(0, ge=0, le=1)
    """The share of the area that a black patch covers."""
    blur: float = Field(0, ge=0, le=1000)
    """The σ of a Gaussian, in pixels."""
    resolution: int | None = Field(None, ge=1)
    """The height to shrink to."""
    noise: float = Field(0, ge=0, le=1000)
    """The σ of Gaussian noise, in grey levels."""
    jpeg: int | None = Field(None, ge=1, le=100)
    """The quality at which to compress."""

    @property
    def changes(self) -> dict[str, float]:
        """The keys that are set."""
        return self.model_dump(exclude_defaults=True)
