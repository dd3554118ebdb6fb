"""PNG, JPEG, GIF, BMP, TIFF and WebP, through Pillow."""

import warnings
from importlib import import_module
from io import BytesIO

import numpy as np
import PIL.Image
from PIL.ExifTags import Base
from PIL.ImageOps import exif_transpose

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.io.pixels import check_size, to_levels

_SIDEWAYS = (5, 6, 7, 8)

# Pillow warns of odd metadata without naming the file. What spoils the pixels also raises.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")


def decode_with_pillow(
    content: bytes, kind: str, *, colour: bool, side: int | None
) -> tuple[Image, int, int]:
    """The first frame, upright, and its full width and height.

    A JPEG is decoded straight to a smaller size, with its shorter side at least `side`.
    """
    # Unlike `Image.open`, this loads one plug-in and leaves the limit on pixels to us.
    reader = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")
    try:
        picture = reader(BytesIO(content))
        width, height = picture.size
        check_size(width, height)
        if side and min(width, height) >= 2 * side:
            picture.draft(None if colour else "L", (side, side))
        picture.load()  # This turns a TIFF upright, and finds a PNG's orientation.
        orientation = picture.getexif().get(Base.Orientation, 1)
        if orientation in _SIDEWAYS:
            width, height = height, width
        if orientation != 1:
            exif_transpose(picture, in_place=True)
        return to_levels(np.asarray(in_plain_mode(picture, colour))), width, height
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise a dozen kinds.
        raise InputError(f"damaged {kind.upper()} image: {error}") from error


def in_plain_mode(picture: PIL.Image.Image, colour: bool) -> PIL.Image.Image:
    """Grey or RGB, laid on white. Pictures of more than 8 bits stay as they are."""
    if picture.mode[0] in "IF":
        return picture
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    mode = "RGB" if colour and picture.mode != "L" else "L"
    return picture if picture.mode == mode else picture.convert(mode)
