"""How the orientations of edges are counted."""

from pydantic import Field

from hmmface_cli.config.section import Section


class OrientationsConfig(Section):
    bins: int = Field(6, ge=2, le=18)
    """Orientations in half a turn."""
    cell: int = Field(4, ge=1)
    """The side of a cell in pixels."""

    def cells(self, pixels: int) -> int:
        """How many cells lie along one side of an image."""
        return max(pixels // self.cell, 1)
