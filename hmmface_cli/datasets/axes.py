"""The shape and order of images that are stored as rows of pixels.

Neighbouring pixels of a face are alike, which shows how long its lines are. Its edges are nearly
symmetric from left to right, which shows whether those lines are rows or columns.
"""

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats
from hmmface_cli.core.errors import InputError

Order: TypeAlias = Literal["rows", "columns"]

SAMPLE = 200
"""How many images are looked at."""
LONGEST = 2
"""The most by which one side of a shape that is not given may exceed the other."""
CLEAR_LINE = 0.8
"""Pixels a line apart differ by at most this share of what those half a line apart do."""
CLEAR_SYMMETRY, CLEAR_LEAD = 0.65, 0.25
"""The symmetry at which an axis is taken as vertical, and its lead over the other axis."""


class Layout(NamedTuple):
    rows: int
    columns: int
    order: Order

    def __str__(self) -> str:
        way = self.order.removesuffix("s")
        return f"{self.rows} rows by {self.columns} columns, stored {way} by {way}"

    def image(self, vector: NDArray[Any]) -> NDArray[Any]:
        return vector.reshape(self.rows, self.columns, order="C" if self.order == "rows" else "F")


def find_layout(
    vectors: NDArray[Any], shape: tuple[int, int] | None, order: Order | None, usual: Order
) -> Layout:
    """Return how a sample of vectors, shaped (images, pixels), becomes upright images.

    `shape` and `order` are the user's settings. `usual` is the order of the file's format, which
    holds unless the pixels clearly show the other.
    """
    size, side = vectors.shape[1], math.isqrt(vectors.shape[1])
    line = _line_length(_finite(vectors[:: max(len(vectors) // 16, 1)]))
    if line is None:
        if (stated := shape or (side, side)) and math.prod(stated) == size:
            return Layout(*stated, order or usual)
        raise _unknown_shape(size, shape)
    upright = upright_order(vectors.reshape(len(vectors), -1, line))
    by_rows, by_columns = Layout(size // line, line, "rows"), Layout(line, size // line, "columns")
    seen = by_rows if (order or upright or usual) == "rows" else by_columns
    if shape is None and max(seen[:2]) > LONGEST * min(seen[:2]):
        raise _unknown_shape(size, shape)
    if shape is None or shape == seen[:2]:
        return seen
    other = by_columns if seen is by_rows else by_rows
    remedy = f"; if they do lie as you say, set dataset.order={other.order}"
    raise InputError(
        f"dataset.shape: the pixels show images of {seen.rows}x{seen.columns} (rows x columns), "
        f"not {shape[0]}x{shape[1]}{remedy if shape == other[:2] and not order else ''}"
    )


def _finite(pixels: NDArray[Any]) -> Floats:
    """Return pixels that can be measured. Bad ones are reported when their image is read."""
    return np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)


def _unknown_shape(size: int, shape: tuple[int, int] | None) -> InputError:
    fault = f"not {shape[0]}x{shape[1]}" if shape else "and its shape does not show"
    return InputError(
        f"an image has {size} pixels, {fault}; give its rows and columns, "
        "as in --set dataset.shape=40x30"
    )


def _line_length(vectors: Floats) -> int | None:
    """Return the distance in a vector at which a pixel's neighbour in the next line lies."""
    size = vectors.shape[1]

    def difference(lag: int) -> float:
        return float(np.abs(vectors[:, lag:] - vectors[:, :-lag]).mean())

    side = math.isqrt(size)
    lengths = [n for n in range(max(side // 2, 8), 2 * side + 1) if size % n == 0 and size >= 8 * n]
    best = min(lengths, key=difference, default=None)
    return best if best and difference(best) < CLEAR_LINE * difference(best // 2) else None


def upright_order(images: NDArray[Any]) -> Order | None:
    """Return which order stands (images, lines, pixels) upright, or None if it does not show."""
    step = max(min(images.shape[1:]) // 40, 1)
    images = _finite(images[:, ::step, ::step])
    if min(images.shape[1:]) < 8 or not np.ptp(images):
        return None
    levels = np.log(images - images.min() + 0.1 * np.ptp(images))  # Edges in shadow count too.
    as_rows, as_columns = _symmetry(levels), _symmetry(levels.swapaxes(1, 2))
    if abs(as_rows - as_columns) < CLEAR_LEAD or max(as_rows, as_columns) < CLEAR_SYMMETRY:
        return None
    return "rows" if as_rows > as_columns else "columns"


def _symmetry(images: Floats) -> float:
    """Return how well the mean strength of the edges matches its mirror image, up to 1."""
    strength = np.hypot(*np.gradient(images, axis=(1, 2))).mean(axis=0)
    strength -= strength.mean()
    return float((strength * strength[:, ::-1]).sum() / max((strength**2).sum(), 1e-12))
