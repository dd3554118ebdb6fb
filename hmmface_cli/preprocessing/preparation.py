"""Images of any size to one stack of equal, grey, filtered images."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from math import ceil

import numpy as np

from hmmface_cli.config.image import WHOLE, ImageConfig
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.filters import equalize, jpeg, minimum
from hmmface_cli.preprocessing.lighting import normalize_lighting
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.segmentation.head import find_head
from hmmface_cli.segmentation.window import part_of

FILTERS: dict[str, Callable[[Floats], Floats]] = {
    "minimum": minimum,
    "equalize": equalize,
    "lighting": normalize_lighting,
    "jpeg": jpeg,
}

PIXELS_AT_ONCE = 1 << 17
"""Few enough to stay in the processor's cache from one step to the next."""

MARGIN, LIFT = 1.25, 0.2
"""From the face's ellipse to a box that also holds the hair and ears, which tell people apart."""


def cropped(image: Image, config: ImageConfig) -> Image:
    """Return the head in an image, if `image.crop` is `head` and it has one, or else the image.

    For `face` and `auto` see `faces.py`, which cuts from the files before any method sees them.
    """
    head = find_head(image) if config.crop == "head" else None
    if head is None:
        return image
    box = head.ellipse.grown(MARGIN).mapped((1, 1), (0, -LIFT * head.ellipse.radius_y))
    return part_of(image, box)[0]


def prepare(images: Sequence[Image], config: ImageConfig) -> Floats:
    """Crop, resize and filter: float32 (images, rows, columns), from 0 to 255."""
    prepared = np.empty((len(images), config.height, config.width), np.float32)
    done = 0
    parts = images if config.box == WHOLE else (_boxed(image, *config.box) for image in images)
    for originals in stacks(parts, config.height * config.width):
        stack = resize(originals, config.height, config.width, config.resampling)
        for name in config.filters:
            stack = FILTERS[name](stack)
        prepared[done : done + len(stack)] = stack
        done += len(stack)
    return prepared


def stacks(images: Iterable[Image], pixels: int = 1) -> Iterator[Image]:
    """Runs of equal grey images, as small stacks. Each image counts as at least `pixels`."""
    for (rows, columns), alike in groupby(map(to_grey, images), np.shape):
        while run := list(islice(alike, max(PIXELS_AT_ONCE // max(rows * columns, pixels), 1))):
            yield np.array(run)


def _boxed(image: Image, left: float, top: float, right: float, bottom: float) -> Image:
    """Every pixel that the box touches."""
    rows, columns = image.shape[:2]
    return image[int(top * rows) : ceil(bottom * rows), int(left * columns) : ceil(right * columns)]
