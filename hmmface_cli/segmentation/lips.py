"""The lips in one image (the paper's section 5): the outer contour, and the inner one if open."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.config.segmentation import LIPS, ColourSpace, LipsConfig
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.segmentation.colour import in_space, is_grey, redness
from hmmface_cli.segmentation.fitting import fit_template
from hmmface_cli.segmentation.head import find_head
from hmmface_cli.segmentation.layout import Sighting
from hmmface_cli.segmentation.opening import inner_contour, opening_regions
from hmmface_cli.segmentation.regions import STRONGEST, Regions, estimate_regions
from hmmface_cli.segmentation.search import Give, minimize, springs
from hmmface_cli.segmentation.templates import Lips, Template
from hmmface_cli.segmentation.window import Window, window

FIT_RADIUS = 30
"""Half the mouth's width in the window where it is fitted."""
MOUTH_DROP, MOUTH_WIDTH = 0.69, 0.38
"""How far a mouth is below its face's centre, and half its width, in half-widths of the face."""
CORE = (0.94, 0.68)
NEAR_BOX = Give(x=0.6, y=0.9, width=0.6, height=0.9, waist=1.8)
NEAR_GUESS = Give(x=0.6, y=2.5, width=0.4, height=0.8, waist=0.5)
LEAST_SEPARATION = 0.1
"""In nats for each pixel: with less, nothing stands out from the skin."""


class Mouth(NamedTuple):
    """Lips in pixels of the image."""

    outer: Lips
    inner: Lips | None
    """None while the mouth is closed."""
    start: Lips
    regions: Regions
    """The mouth, and the skin around it."""
    opening: Regions
    """What shows between the lips, and the lips."""
    colour_space: ColourSpace
    separation: float

    @property
    def contours(self) -> tuple[Lips, ...]:
        return (self.outer, self.inner) if self.inner else (self.outer,)


def find_lips(image: Image, box: Template | None = None, config: LipsConfig = LIPS) -> Mouth | None:
    """The lips in a rough `box` around them, or else those of the image's head."""
    if box is None:
        head = find_head(image)
        if head is None:
            return None
        oval = head.ellipse
        face = head.layout or Sighting(0, oval.center_x, oval.center_y, oval.radius_x)
        box = mouth_box(image, face)
    elif not is_in_frame(box, image):
        size = f"{image.shape[1]}×{image.shape[0]}"
        raise InputError(f"the box's centre lies outside the frame, which is {size} pixels")
    return fit_lips(image, box, config)


def is_in_frame(box: Template, image: Image) -> bool:
    return 0 <= box.center_x < image.shape[1] and 0 <= box.center_y < image.shape[0]


def fit_lips(image: Image, box: Template, config: LipsConfig) -> Mouth | None:
    """Both contours and their densities, unless nothing in the box stands out from the skin."""
    start = Lips.around(box.center_x, box.center_y, box.radius_x, box.radius_y)
    view = around(image, start, FIT_RADIUS)
    config = config.in_space("grey") if is_grey(view.rgb) else config
    pixels, lips = in_space(view.rgb, config.colour_space), view.from_image(start)
    core, outside = lips.grown(0.8, 0.6).mask(pixels.shape), ~lips.mask(pixels.shape)
    regions = estimate_regions(pixels, core, outside, config.components)
    # People draw a box a little too large.
    held = springs(lips.grown(0.9), NEAR_BOX) * stiffness(config.colour_space)
    outer, regions, separation = fit_template(
        pixels, lips, regions, held=held, strongest=STRONGEST, core=CORE, iterations=5
    )
    if separation < LEAST_SEPARATION or not is_in_frame(view.to_image(outer), image):
        return None
    opening = opening_regions(view.rgb, outer, config)
    inner = inner_contour(opening.log_ratios(pixels), outer)
    contours = view.to_image(outer), inner and view.to_image(inner), start
    return Mouth(*contours, regions, opening, config.colour_space, separation)


def stiffness(space: ColourSpace) -> float:
    """Without colour a shadow passes for a lip, so the springs must count for more."""
    return 2 if space == "grey" else 1


def around(image: Image, lips: Lips, radius: float, margin: float = 0.35) -> Window:
    """A window in which the lips have this half-width, with a `margin` of that on every side."""
    box = lips.grown(1 + margin, 1 + margin * lips.radius_x / lips.radius_y)
    return window(image, box, max(lips.radius_x, lips.radius_y) / radius)


def mouth_box(image: Image, face: Sighting) -> Lips:
    """Begin where faces have their mouths, and move to what is redder and darker than the skin."""
    guess = Lips.around(*face.below(MOUTH_DROP), MOUTH_WIDTH * face.radius, 0.16 * face.radius)
    view = around(image, guess, FIT_RADIUS / 1.5, margin=0.6)
    lips = view.from_image(guess)
    held = springs(lips, NEAR_GUESS) * stiffness("grey" if is_grey(view.rgb) else "log")
    found = minimize(lips, _generic_ratios(view.rgb), held=held)
    return view.to_image(found).grown(1.15)


def _generic_ratios(rgb: Floats) -> Floats:
    """(rows, columns): above 0 where a pixel is more like anybody's lips than like skin."""
    lipness = redness(rgb) - 0.2 * in_space(rgb, "log")[..., 0]
    skin, lips = np.quantile(lipness, (0.5, 0.95))
    ratios: Floats = 2 * STRONGEST * ((lipness - skin) / max(lips - skin, 1) - 0.45)
    return ratios.clip(-STRONGEST / 2, STRONGEST)
