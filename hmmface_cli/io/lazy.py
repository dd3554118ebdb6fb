"""Images in files or arrays, read only when they are needed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import naming
from hmmface_cli.io.pixels import as_image
from hmmface_cli.io.reading import read_image, reduced


def load_image(source: Any, index: int, *, colour: bool = False) -> Image:
    """The image in a file or an array. `index` stands for an array in errors."""
    if isinstance(source, str | Path):
        return read_image(source, colour=colour)
    with naming(f"image {index + 1}"):
        return reduced(as_image(source, colour=colour))


class LazyImages(Sequence[Image]):
    """The images in some files or arrays, each read whenever it is asked for."""

    def __init__(self, sources: Sequence[Any], *, colour: bool = False) -> None:
        self._sources = sources
        self._colour = colour

    def __len__(self) -> int:
        return len(self._sources)

    @overload
    def __getitem__(self, index: int) -> Image: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyImages": ...
    def __getitem__(self, index: int | slice) -> "Image | LazyImages":
        if isinstance(index, slice):
            return LazyImages(self._sources[index], colour=self._colour)
        return load_image(self._sources[index], index, colour=self._colour)
