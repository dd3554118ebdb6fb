"""`image.crop: head`."""

from hmmface_cli.core.arrays import Image
from hmmface_cli.segmentation.head import find_head
from hmmface_cli.segmentation.window import part_of

MARGIN, LIFT = 1.25, 0.2
"""From the face's ellipse to a box that also holds the hair and ears, which tell people apart."""


def crop_head(image: Image) -> Image:
    """The part of an image that holds the head, or all of it if it has none."""
    head = find_head(image)
    if head is None:
        return image
    box = head.ellipse.grown(MARGIN).mapped((1, 1), (0, -LIFT * head.ellipse.radius_y))
    return part_of(image, box)[0]
