"""Images of any size to one stack of equal, grey, filtered images."""

from collections.abc import Sequence

import numpy as np
import PIL.Image

from hmmface_cli.arrays import Floats, Image
from hmmface_cli.config.image import ImageConfig


def prepare(images: Sequence[Image], config: ImageConfig) -> Floats:
    """Resize and filter: float32 (images, rows, columns), from 0 to 255."""
    size, resampling = (
        (config.width, config.height),
        PIL.Image.Resampling[config.resampling.upper()],
    )
    return np.array([PIL.Image.fromarray(i).resize(size, resampling) for i in images], np.float32)
