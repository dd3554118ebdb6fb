"""Image files to arrays."""

import os
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.io.formats import image_format
from hmmface_cli.io.netpbm import decode_netpbm
from hmmface_cli.io.pixels import in_channels

MAX_FILE_BYTES = 512 << 20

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
    """The upright image in a file: grey, or RGB if `colour` is wanted and the file has any.

    It is halved for as long as its shorter side stays at least `side`; None keeps the full size.
    """
    return read_picture(path, colour=colour, side=side).image


def read_picture(
    path: str | Path, *, colour: bool = False, side: int | None = WORKING_SIDE
) -> Picture:
    """As `read_image`, with the original size."""
    return decode_picture(read_file(path), str(path), colour=colour, side=side)


def read_file(path: str | Path, count: int | None = None) -> bytes:
    """A file's bytes, or the first `count` of them."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much again)
            size = os.fstat(file.fileno()).st_size
            if count is None:
                check_file_size(str(path), size)
            if not size:  # A pipe gives its bytes in pieces.
                return BufferedReader(file).read(count or MAX_FILE_BYTES)
            return file.readall() if count is None or size <= count else file.read(count)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def check_file_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a file")


def decode_picture(
    content: bytes, name: str, *, colour: bool = False, side: int | None = WORKING_SIDE
) -> Picture:
    """The picture in a file's bytes. `name` stands for the file in errors."""
    with naming(name):
        kind = image_format(content)
        if kind is None:
            formats = "not a PGM, PPM, PNG, JPEG, GIF, BMP, TIFF or WebP image"
            raise InputError(formats if content else "the file is empty")
        if kind == "Netpbm":
            image = decode_netpbm(content)
            height, width = image.shape[:2]
        else:
            from hmmface_cli.io.decoding import decode_with_pillow

            image, width, height = decode_with_pillow(content, kind, colour=colour, side=side)
    return Picture(reduced(in_channels(image, colour=colour), side), width, height)


def reduced(image: Image, side: int | None = WORKING_SIDE) -> Image:
    """An image, halved for as long as its shorter side stays at least `side`."""
    while side and min(image.shape[:2]) >= 2 * side:
        image = _halved(image)
    return image


def _halved(image: Image) -> Image:
    """The mean of each 2×2 square."""
    even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
    rows = np.add(even[::2], even[1::2], dtype=np.promote_types(image.dtype, np.uint16))
    sums: Image = rows[:, ::2] + rows[:, 1::2]
    return ((sums + 2) >> 2).astype(np.uint8) if image.dtype == np.uint8 else sums / 4
