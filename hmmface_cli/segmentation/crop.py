"""`image.crop: head`."""

import numpy as np

from hmmface_cli.arrays import Image
from hmmface_cli.segmentation.head import find_head

FRAME = (1.1, 1.1)
"""The crop's width and height over the ellipse's."""


def crop_head(image: Image) -> Image:
    """The box around the head, or the whole image if it has none.

    Where the box leaves the image, the nearest pixels fill it, so the face keeps its place.
    """
    head = find_head(image)
    if head is None:
        return image
    box = (head.layout.ellipse if head.layout else head.ellipse).grown(*FRAME)
    rows = np.arange(round(box.top), round(box.bottom)).clip(0, image.shape[0] - 1)
    columns = np.arange(round(box.left), round(box.right)).clip(0, image.shape[1] - 1)
    return image.take(rows, axis=0).take(columns, axis=1)
