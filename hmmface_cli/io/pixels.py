"""One array for one picture, however its pixels were stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError

MAX_PIXELS = 120_000_000
TOO_LARGE = f"past the limit of {MAX_PIXELS // 10**6} megapixels"

# ITU-R 601 in 16-bit fixed point, as Pillow has it.
_LUMA = np.array([19595, 38470, 7471], np.float32) / 65536


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{width}×{height} pixels is {TOO_LARGE}")
    if width * height == 0:
        raise InputError("the image has no pixels")


def as_image(array: Any, *, colour: bool = False) -> Image:
    """Convert grey, RGB or RGBA pixels of any number type to an `Image`."""
    try:
        pixels = np.asarray(array)
    except ValueError as error:
        raise InputError("the rows of the image differ in length") from error
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.dtype.kind not in "biuf" or pixels.ndim not in (2, 3) or not 1 <= channels <= 4:
        raise InputError(
            "expected numbers shaped (rows, columns) or (rows, columns, RGB), "
            f"not {pixels.dtype} shaped {pixels.shape}"
        )
    check_size(pixels.shape[1], pixels.shape[0])
    return in_channels(to_levels(pixels), colour=colour)


def to_levels(pixels: NDArray[Any], white: float | None = None) -> Image:
    """Scale to 0-255: uint8, unless the pixels really have finer steps.

    `white` is the largest value that the file allows, if it states one.
    """
    if pixels.dtype == np.uint8 and white in (None, 255):
        return pixels
    whole = pixels.dtype.kind in "iu"
    lowest, highest = pixels.min().item(), pixels.max().item()
    if not 0 <= lowest <= highest <= (white or 65535):
        raise InputError(
            f"pixels must lie between 0 and {white or 65535}, not {lowest:g} and {highest:g}"
        )
    if white is None and highest <= 255:
        white = 1 if highest <= 1 and not whole else 255
    elif white is None or white == 65535:
        white = _white_in_16_bits(pixels, highest)
    levels: Image = pixels.astype(np.float32) * np.float32(255 / white)
    rounded: Image = np.rint(levels)
    if np.abs(levels - rounded).max() < (0.99 * 255 / white if whole else 1e-3):
        return rounded.astype(np.uint8)
    padding = (white + 1) / 256  # Some programs widen 8 bits by appending zeros.
    if whole and padding.is_integer() and not (pixels % int(padding)).any():
        return np.asarray(pixels // int(padding), np.uint8)
    return levels


def _white_in_16_bits(pixels: NDArray[Any], highest: float) -> int:
    """Return the white of a camera that stores 10, 12, 14 or 16 bits in 16 without saying which.

    Depth and heat keep to a narrow band, and must keep one scale from picture to picture.
    """
    readings = pixels[pixels > 0]
    if highest <= 255 or readings.min() > highest / 2:
        return 65535
    if not (readings % 257).any() or not (readings % 256).any():  # Widened from 8 bits.
        return 65535
    return next(white for white in (1023, 4095, 16383, 65535) if highest <= white)


def turned(image: Image, swap_axes: bool, reverse_rows: bool, reverse_columns: bool) -> Image:
    """Return one of the eight turns and mirror images of an image, by these steps in order."""
    image = image.swapaxes(0, 1) if swap_axes else image
    return image[:: -1 if reverse_rows else 1, :: -1 if reverse_columns else 1]


def in_channels(image: Image, *, colour: bool) -> Image:
    """Lay an image on white, and make it grey unless colour is wanted and present."""
    if image.ndim == 3 and image.shape[2] in (2, 4):
        image, alpha = image[..., :-1], image[..., -1:]
        if alpha.min() < 255:
            blend = 255 - (255 - image) * (alpha / np.float32(255))
            image = _like(image, blend)
    if image.ndim == 3 and _is_grey(image[::16, ::16]) and _is_grey(image):
        image = image[..., 0]
    return np.ascontiguousarray(image if colour else to_grey(image))


def to_grey(image: Image) -> Image:
    """Return the brightness of an image, shaped (rows, columns)."""
    return image if image.ndim == 2 else _like(image, _brightness(image))


def _brightness(image: Image) -> NDArray[Any]:
    levels: NDArray[Any] = image.reshape(-1, 3).astype(np.float32) @ _LUMA
    return levels.reshape(image.shape[:2])


def _is_grey(image: Image) -> bool:
    first, *others = np.moveaxis(image, 2, 0)
    return all(np.array_equal(first, other) for other in others)


def _like(image: Image, levels: NDArray[Any]) -> Image:
    return (levels + 0.5).astype(np.uint8) if image.dtype == np.uint8 else levels.astype(np.float32)
