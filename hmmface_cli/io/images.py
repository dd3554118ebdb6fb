"""Recognise image files and read them as arrays."""

import bz2
import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar, overload

import numpy as np

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.executor import parallel_map
from hmmface_cli.core.files import MAX_FILE_BYTES, check_file_size, read_file
from hmmface_cli.core.indices import chunks
from hmmface_cli.io.netpbm import decode_netpbm
from hmmface_cli.io.pixels import as_image, in_channels

Result = TypeVar("Result")

SIGNATURE_BYTES = 32
BATCH = 32
"""The most images that a thread reads in one go."""

_SIGNATURES = re.compile(
    rb"(?P<Netpbm>P[2356][\s#])|(?P<PNG>\x89PNG)|(?P<JPEG>\xff\xd8\xff)|(?P<GIF>GIF8[79]a)"
    rb"|(?P<BMP>BM.{12}[\x0c-\x7c]\0)|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<WebP>RIFF.{4}WEBP)"
    rb"|(?P<AVIF>.{4}ftypavi[fs])|(?P<HEIC>.{4}ftyp(?:hei[cxms]|hev[cx]|m[is]f1))",
    re.DOTALL,
)

# Formats that we cannot read are here too, so that they are refused rather than passed over.
_SUFFIXES = re.compile(
    r"(\.(p[bgpn]m|png|jpe?g|jpe|jfif|gif|bmp|tiff?|webp"
    r"|hei[cf]|hif|avif|jp2|jxl|dng|cr[23]|nef|arw|raw|psd|tga|pcx|ras))+(\.(bz2|gz))?$",
    re.IGNORECASE,
)


def image_format(content: bytes) -> str | None:
    """Return the format that a file's first bytes announce. No other is given to a decoder."""
    match = _SIGNATURES.match(content)
    return match.lastgroup if match else None


def without_image_suffix(name: str) -> str:
    return _SUFFIXES.sub("", name)


def has_image_suffix(name: str) -> bool:
    return _SUFFIXES.search(name) is not None


WORKING_SIDE = 320
"""A large picture is halved for as long as its shorter side stays at least this."""


class Picture(NamedTuple):
    image: Image
    width: int
    height: int
    """The size in the file, turned upright. `image` may be smaller."""

    @staticmethod
    def whole(image: Image) -> "Picture":
        return Picture(image, image.shape[1], image.shape[0])

    @property
    def scale(self) -> tuple[float, float]:
        """From the pixels that were read to those of the file, across and down."""
        return self.width / self.image.shape[1], self.height / self.image.shape[0]


def read_image(path: str | Path, *, colour: bool = False, side: int | None = WORKING_SIDE) -> Image:
    """Read an image file, upright.

    Parameters
    ----------
    path : str or Path
        The file. Its content tells its format.
    colour : bool
        Whether to keep the colour, if the file has any.
    side : int or None
        The image is halved for as long as its shorter side stays at least this. None keeps the
        full size.

    Returns
    -------
    ndarray of shape (rows, columns) or (rows, columns, 3)
        Levels from 0 to 255: uint8, or float32 if the file has finer steps.
    """
    return read_picture(path, colour=colour, side=side).image


def read_picture(
    path: str | Path, *, colour: bool = False, side: int | None = WORKING_SIDE
) -> Picture:
    """As `read_image`, with the original size."""
    return decode_picture(read_file(path), str(path), colour=colour, side=side)


def decode_picture(
    content: bytes, name: str, *, colour: bool = False, side: int | None = WORKING_SIDE
) -> Picture:
    """Return the picture in a file's bytes. `name` stands for the file in errors."""
    with naming(name):
        content = _unpacked(content)
        kind = image_format(content)
        if kind is None:
            formats = "not a PGM, PPM, PNG, JPEG, GIF, BMP, TIFF, WebP, HEIC or AVIF image"
            raise InputError(formats if content else "the file is empty")
        if kind == "Netpbm":
            image = decode_netpbm(content)
            height, width = image.shape[:2]
        else:
            from hmmface_cli.io.decoding import decode  # imageio takes longer than all of ORL.

            image, width, height = decode(content, kind, colour=colour, side=side)
    return Picture(reduced(in_channels(image, colour=colour), side), width, height)


def _unpacked(content: bytes) -> bytes:
    """Undo bzip2 or gzip, in which databases such as FERET keep each image."""
    if not content.startswith((b"BZh", b"\x1f\x8b")):
        return content
    try:
        with (bz2.open if content.startswith(b"BZh") else gzip.open)(BytesIO(content)) as file:
            blocks = iter(lambda: file.read(1 << 20), b"")
            content = b"".join(islice(blocks, (MAX_FILE_BYTES >> 20) + 1))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"damaged: it cannot be unpacked ({error})") from error
    check_file_size("unpacked", len(content))
    return content


def reduced(image: Image, side: int | None = WORKING_SIDE) -> Image:
    """Halve an image for as long as its shorter side stays at least `side`."""
    while side and min(image.shape[:2]) >= 2 * side:
        image = _halved(image)
    return image


def _halved(image: Image) -> Image:
    """Return the mean of each 2×2 square."""
    even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
    rows = np.add(even[::2], even[1::2], dtype=np.promote_types(image.dtype, np.uint16))
    sums: Image = rows[:, ::2] + rows[:, 1::2]
    return ((sums + 2) >> 2).astype(np.uint8) if image.dtype == np.uint8 else sums / 4


class Source(NamedTuple):
    """Where an image comes from."""

    name: str
    """What errors call it."""
    content: Any
    """A function that returns a file's bytes, or a path, an array or a Pillow image."""


def load_picture(
    source: Any, index: int = 0, *, colour: bool = False, side: int | None = WORKING_SIDE
) -> Picture:
    """Return the picture in a `Source`, or in the content of one, which errors call by `index`."""
    name, content = source if isinstance(source, Source) else (f"image {index + 1}", source)
    if isinstance(content, str | Path):
        return read_picture(content, colour=colour, side=side)
    if callable(content):
        return decode_picture(content(), name, colour=colour, side=side)
    with naming(name):
        if hasattr(content, "getbands"):
            from hmmface_cli.io.decoding import from_pillow

            content = from_pillow(content, colour=colour)[0]
        image = as_image(content, colour=colour)
    return Picture(reduced(image, side), image.shape[1], image.shape[0])


def load_image(source: Any, index: int, *, colour: bool = False) -> Image:
    """As `load_picture`, without the original size."""
    return load_picture(source, index, colour=colour).image


class LazyImages(Sequence[Image]):
    """The images of some sources, each read whenever it is asked for."""

    def __init__(self, sources: Sequence[Any], *, colour: bool = False, jobs: int = 1) -> None:
        self._sources = sources
        self._colour = colour
        self._jobs = jobs

    def __len__(self) -> int:
        return len(self._sources)

    @overload
    def __getitem__(self, index: int) -> Image: ...
    @overload
    def __getitem__(self, index: slice) -> "LazyImages": ...
    def __getitem__(self, index: int | slice) -> "Image | LazyImages":
        if isinstance(index, slice):
            return self.take(range(len(self))[index])
        return load_image(self._sources[index], index, colour=self._colour)

    def __iter__(self) -> Iterator[Image]:
        return read_each(self.__getitem__, range(len(self)), self._jobs)

    def take(self, indices: Iterable[int]) -> "LazyImages":
        sources = [self._sources[index] for index in indices]
        return LazyImages(sources, colour=self._colour, jobs=self._jobs)


def read_each(read: Callable[[Any], Result], sources: Sequence[Any], jobs: int) -> Iterator[Result]:
    """Return `map(read, sources)`, computed in small batches on up to `jobs` threads."""
    batches = chunks(len(sources), min(len(sources) // (8 * jobs), BATCH) if jobs > 1 else 1)
    results = parallel_map(lambda batch: list(map(read, sources[batch])), batches, jobs)
    return chain.from_iterable(results)


def write_image(file: str | Path | BinaryIO, image: Any, kind: str = "png", **options: Any) -> None:
    """Save an array or a Pillow image as "png" or "jpeg", marked as hmmface's own."""
    from hmmface_cli.io.decoding import encode

    content = encode(image, kind, **options)
    if isinstance(file, str | Path):
        Path(file).write_bytes(content)
    else:
        file.write(content)
