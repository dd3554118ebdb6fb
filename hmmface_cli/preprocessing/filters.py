"""Filters over stacks of grey images: float32 (images, rows, columns), from 0 to 255."""

from io import BytesIO

import numpy as np

from hmmface_cli.core.arrays import Floats

JPEG_QUALITY = 75
BINS_PER_LEVEL = 16
"""Resized and 16-bit images have steps finer than one grey level."""


def minimum(images: Floats) -> Floats:
    """The darkest of each pixel's 3×3 neighbours that lie within the image."""
    rows = images.copy()
    np.minimum(images[:, 1:], images[:, :-1], out=rows[:, 1:])
    np.minimum(rows[:, :-1], images[:, 1:], out=rows[:, :-1])
    # One long loop is several times faster than a loop for each row; the edges are then redone.
    result = np.empty_like(rows)
    line, inner = rows.reshape(-1), result.reshape(-1)[1:-1]
    np.minimum(line[:-2], line[2:], out=inner)
    np.minimum(inner, line[1:-1], out=inner)
    second = min(1, images.shape[2] - 1)
    np.minimum(rows[..., 0], rows[..., second], out=result[..., 0])
    np.minimum(rows[..., -1], rows[..., -1 - second], out=result[..., -1])
    return result


def equalize(images: Floats) -> Floats:
    """Histogram equalization: each pixel becomes its rank within its image."""
    result = np.empty_like(images)
    for bins, equalized in zip(np.rint(images * BINS_PER_LEVEL), result, strict=True):
        indices = bins.astype(np.intp)
        counts = np.bincount(indices.ravel())
        ranks = counts.cumsum() - counts / 2
        equalized[:] = (ranks * (255 / bins.size)).take(indices)
    return result


def jpeg(images: Floats) -> Floats:
    """Save as JPEG and read back, as the paper does."""
    import PIL.Image

    result = np.empty_like(images)
    for image, decoded in zip(np.rint(images).astype(np.uint8), result, strict=True):
        file = BytesIO()
        PIL.Image.fromarray(image).save(file, "JPEG", quality=JPEG_QUALITY)
        decoded[:] = np.asarray(PIL.Image.open(file))
    return result
