"""Check PGM and PPM files, and take their pixels.

imageio reads a damaged file in silence, with its pixels shifted. The check has to find where the
pixels begin and end, which leaves nothing to decode.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.io.pixels import check_size, to_levels

_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,10})"
_HEADER = re.compile(rb"P([2356])" + _NUMBER * 3 + rb"\s")


def decode_netpbm(content: bytes) -> Image:
    """Return the first image in a file, shaped (rows, columns) or (rows, columns, RGB)."""
    header = _HEADER.match(content)
    if header is None or not 0 < int(header[4]) < 65536:
        raise InputError("damaged: not a valid PGM or PPM header")
    kind, width, height, white = map(int, header.groups())
    check_size(width, height)
    shape = (height, width, 3) if kind in (3, 6) else (height, width)
    count = width * height * (3 if kind in (3, 6) else 1)
    if kind in (2, 3):
        values = _text_values(content[header.end() :], count)
    else:
        values = _binary_values(content, header.end(), count, 1 if white < 256 else 2)
    return to_levels(values.reshape(shape), white)


def _binary_values(content: bytes, start: int, count: int, width: int) -> NDArray[Any]:
    end = start + count * width
    if len(content) < end:
        raise InputError(f"damaged: the file is {end - len(content):,} bytes too short")
    rest = content[end:]
    if rest and b"\r\n" in content[: start + 1]:
        raise InputError(
            "damaged by line-end conversion, as when Git or FTP treats an image as text; "
            "get a fresh copy"
        )
    rest = rest.removeprefix(b"\n")
    if rest and not _HEADER.match(rest):  # A file may hold several images.
        raise InputError(f"damaged: the file is {len(content) - end:,} bytes too long")
    return np.frombuffer(content, f">u{width}", count, start)


def _text_values(text: bytes, count: int) -> NDArray[Any]:
    text = re.sub(rb"#[^\r\n]*", b"", text).strip()
    if re.search(rb"[^\d\s]", text):
        raise InputError("damaged: a pixel is not a whole number")
    values: NDArray[Any] = np.fromstring(text, np.int64, sep=" ")
    if len(values) != count:
        raise InputError(f"damaged: {len(values):,} values where the header promises {count:,}")
    return values
