"""Images that show nothing, such as those of a covered lens or a bare wall.

Calibration knows only faces, and many methods give a plain image a high score as somebody.
"""

import math
from collections.abc import Sequence

import numpy as np

from hmmface_cli.config.image import ImageConfig
from hmmface_cli.core.arrays import Booleans, Image
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.preparation import prepare

THUMBNAIL = ImageConfig(height=6, width=6, resampling="bilinear")
"""So small that a sensor's noise averages out."""

LEAST_SHAPE = 0.07
"""Half of the least that we found in a face. As a share of contrast, it holds in poor light too."""

_ROUNDING = 1e-3


def are_blank(images: Sequence[Image]) -> Booleans:
    """Whether each image holds no shape: nothing but noise and even slopes of light."""
    thumbnails = prepare(images, THUMBNAIL)
    shape = np.abs(np.diff(np.diff(thumbnails, axis=1), axis=2)).mean(axis=(1, 2))
    contrast = np.array([_contrast(image) for image in images])
    blank: Booleans = shape < LEAST_SHAPE * contrast + _ROUNDING
    return blank


def _contrast(image: Image) -> float:
    """The standard deviation of about a thousand pixels."""
    sample = to_grey(image[:: len(image) // 32 + 1, :: image.shape[1] // 32 + 1])
    deviations = sample.ravel() - sample.sum() / sample.size
    return math.sqrt(deviations @ deviations / sample.size)
