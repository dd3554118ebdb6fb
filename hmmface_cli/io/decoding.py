"""Decode and encode compressed images through imageio.

Pillow is called directly for the three things that imageio cannot do: decode a JPEG straight to a
smaller size, read pixels beside damaged metadata, and take a picture that is already open.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any

import imageio.v3 as iio
import numpy as np
import PIL.ExifTags
import PIL.Image
from imageio.plugins.pillow import PillowPlugin
from numpy.typing import NDArray
from PIL.PngImagePlugin import PngInfo

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.outputs import MARK
from hmmface_cli.io.pixels import TOO_LARGE, check_size, to_levels, turned

Decoded = tuple[Image, int, int]
"""Upright pixels, which may have an alpha channel, and the full width and height."""

# EXIF orientation: whether to swap the axes, then reverse the rows, then reverse the columns.
_TURNS = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}
_PNG_CHUNKS_NEEDED = (b"IHDR", b"PLTE", b"tRNS", b"eXIf", b"IDAT", b"IEND")

# Pillow warns of odd metadata without naming the file. What spoils the pixels also raises.
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)  # See `check_size`.


def decode(content: bytes, kind: str, *, colour: bool, side: int | None) -> Decoded:
    """Return the first frame of an image of format `kind`, upright.

    A JPEG may come smaller than it is stored, with its shorter side at least `side`.
    """
    with suppress(Exception), iio.imopen(content, "r", plugin=PillowPlugin) as file:
        is_large = side and min(file.properties(index=0).shape[:2]) >= 2 * side
        if not (kind == "JPEG" and is_large):
            return _read(file, 0, colour)[0]
    try:  # If it was not the metadata that stopped imageio, this finds the cause.
        picture = PIL.Image.open(BytesIO(_bare_png(content) if kind == "PNG" else content))
        return from_pillow(picture, colour=colour, side=side)
    except (InputError, MemoryError):
        raise
    except PIL.Image.DecompressionBombError as error:
        raise InputError(f"the image is {TOO_LARGE}") from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(f"damaged {kind} image: its header cannot be read") from error
    except Exception as error:  # The decoders raise a dozen kinds.
        raise InputError(f"damaged {kind} image: {error}") from error


def encode(image: Any, kind: str, **options: Any) -> bytes:
    """Return an array or a Pillow image as the bytes of a file that bears hmmface's mark."""
    if isinstance(image, PIL.Image.Image) and image.mode == "P":  # imageio would drop the palette.
        image = image.convert("RGB")
    text = PngInfo()
    text.add_text("Software", MARK)
    options |= {"pnginfo": text, "comment": MARK}
    content: bytes = iio.imwrite(
        "<bytes>", np.asarray(image), plugin="pillow", extension=f".{kind}", **options
    )
    return content


def count_frames(content: bytes) -> int:
    """Return the number of frames in an image, or 1 if it cannot be opened."""
    with suppress(Exception), iio.imopen(content, "r", plugin=PillowPlugin) as file:
        return file.properties(index=...).n_images or 1  # type: ignore[arg-type]
    return 1


def decode_frames(content: bytes) -> Iterator[tuple[Image, float]]:
    """Yield each frame of an animation, and its duration in seconds or 0."""
    with iio.imopen(content, "r", plugin=PillowPlugin) as file:
        for index in range(count_frames(content)):
            (image, _, _), tags = _read(file, index, colour=True)
            yield image, tags.get("duration", 0) / 1000


def from_pillow(picture: PIL.Image.Image, *, colour: bool, side: int | None = None) -> Decoded:
    """Return the pixels of a Pillow image, upright. With `side`, a JPEG is reduced in place."""
    size = picture.size
    check_size(*size)
    if side and min(size) >= 2 * side:
        picture.draft(None if colour else "L", (side, side))
    picture.load()  # This turns a TIFF upright, and finds a PNG's EXIF.
    tags = {}
    with suppress(Exception):
        tags = {PIL.ExifTags.TAGS.get(key, ""): tag for key, tag in picture.getexif().items()}
    mode = _plain_mode(picture.mode, "transparency" in picture.info, colour)
    return _interpreted(np.asarray(picture.convert(mode) if mode else picture), size, tags)


def _read(file: Any, index: int, colour: bool) -> tuple[Decoded, dict[str, Any]]:
    height, width = file.properties(index=index).shape[:2]
    check_size(width, height)
    header = file.metadata(index=index)
    mode = _plain_mode(header["mode"], "transparency" in header, colour)
    pixels = file.read(index=index, mode=mode, writeable_output=False)
    tags = file.metadata(index=index, exclude_applied=False)  # Reading a TIFF applies its turn.
    return _interpreted(pixels, (width, height), tags), tags


def _plain_mode(mode: str, has_clear_colour: bool, colour: bool) -> str | None:
    """Return the grey, RGB or RGBA mode to convert to, or None to leave the pixels as they are."""
    if mode[0] in "IF":  # Conversion would clip them to 8 bits.
        return None
    if has_clear_colour or mode in ("LA", "PA", "RGBA", "RGBa"):
        return "RGBA"
    plain = "RGB" if colour and mode != "L" else "L"
    return None if plain == mode else plain


def _interpreted(pixels: NDArray[Any], size: tuple[int, int], tags: Mapping[str, Any]) -> Decoded:
    """Apply the tags that the decoders leave to us: bit depth, WhiteIsZero and orientation."""
    is_deep = pixels.dtype != np.uint8
    image = to_levels(pixels, 4095 if is_deep and tags.get("BitsPerSample") == 12 else None)
    if is_deep and tags.get("PhotometricInterpretation") == 0:
        image = 255 - image
    swap, *flips = _TURNS.get(tags.get("Orientation", 1), (False, False, False))
    width, height = size[::-1] if swap else size
    return turned(image, swap, *flips), width, height


def _bare_png(content: bytes) -> bytes:
    """Drop a PNG's text and colour profiles. Pillow refuses the file if one is damaged or large."""
    kept, start = [content[:8]], 8
    while start < len(content):
        end = start + 12 + int.from_bytes(content[start : start + 4])
        name = content[start + 4 : start + 8]
        if name in _PNG_CHUNKS_NEEDED:
            kept.append(content[start:end])
        start = end if name.isalpha() else len(content)
    return b"".join(kept)
