"""The forms in which a caller may hand over images, and the threads that read them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.executor import parallel_map
from hmmface_cli.core.indices import chunks

FILES_AT_ONCE = 16

Source: TypeAlias = str | Path | ArrayLike
"""An image file, or pixels: (rows, columns), or (rows, columns, RGB or RGBA)."""

Sources: TypeAlias = Source | Iterable[Source]


def as_sequence(images: Any) -> Sequence[Any]:
    """Several images as they are, and a single one in a list."""
    if isinstance(images, np.ndarray):
        is_single = images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (3, 4))
        return [images] if is_single else list(images)
    if isinstance(images, str | Path) or not isinstance(images, Iterable):
        return [images]
    return images if isinstance(images, Sequence) else list(images)


def source_name(sources: Sequence[Source], index: int) -> str:
    """What a message calls one of the images."""
    source = sources[index]
    return str(source) if isinstance(source, str | Path) else f"image {index + 1}"


def in_memory(images: Sequence[Image], chunk: slice, jobs: int) -> list[Image]:
    """Some of the images, read now, so that a file which is used twice is decoded once."""
    indices = range(len(images))[chunk]
    runs = [indices[run] for run in chunks(len(indices), FILES_AT_ONCE)]
    read = parallel_map(lambda run: [images[index] for index in run], runs, jobs)
    return [image for run in read for image in run]
