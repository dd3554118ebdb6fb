"""The lips in one image (the paper's section 5): the outer contour, and the inner one if open."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.config.segmentation import LIPS, ColourSpace, LipsConfig
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.segmentation.colour import in_space, is_grey, lip_likeness, redness
from hmmface_cli.segmentation.fitting import Slack, fit_template, minimize, springs
from hmmface_cli.segmentation.head import find_head
from hmmface_cli.segmentation.layout import Detection
from hmmface_cli.segmentation.lip_corners import IN_COLOUR, IN_GREY, Corners, Cues
from hmmface_cli.segmentation.regions import (
    STRONGEST,
    Regions,
    density_of,
    estimate_regions,
    sample,
    separation,
)
from hmmface_cli.segmentation.templates import Lips, Template
from hmmface_cli.segmentation.window import Window, window

FIT_RADIUS = 30
"""Half the mouth's width in the window where it is fitted."""
CORNERS_MARGIN = 0.45
MOUTH_DROP, MOUTH_WIDTH = 0.69, 0.38
"""How far a mouth is below its face's centre, and half its width, in half-widths of the face."""
CORE = (0.94, 0.68)
NEAR_BOX = Slack(x=0.6, y=0.9, width=0.6, height=0.9, waist=1.8)
NEAR_GUESS = Slack(x=0.6, y=2.5, width=0.4, height=0.8, waist=0.5)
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


def find_lips(
    image: Image,
    box: Template | None = None,
    config: LipsConfig = LIPS,
    detected: Sequence[Corners] = (),
) -> Mouth | None:
    """Return the lips in a rough `box` around them, or else those of the image's head.

    `detected` are the mouths that a face detector found, the most prominent first.
    """
    if box is not None:
        if not is_in_frame(box, image):
            size = f"{image.shape[1]}×{image.shape[0]}"
            raise InputError(f"the box's centre lies outside the frame, which is {size} pixels")
        start = start_in_box(box, detected)
        return fit_lips(image, start or box, config, from_corners=bool(start))
    if detected:
        return fit_lips(image, detected[0].lips, config, from_corners=True)
    head = find_head(image)
    if head is None:
        return None
    oval = head.ellipse
    face = head.layout or Detection(0, oval.center_x, oval.center_y, oval.radius_x)
    return fit_lips(image, mouth_box(image, face), config)


def start_in_box(box: Template, detected: Sequence[Corners]) -> Lips | None:
    """Return the start for the detected mouth that a box is drawn around, if there is one."""
    drawn = Lips.around(box.center_x, box.center_y, box.radius_x, box.radius_y).grown(0.88)
    for lips in (corners.lips for corners in detected):
        if np.abs(lips.parameters - drawn.parameters).max() < 0.6 * lips.radius_x:
            return lips
    return None


def is_in_frame(box: Template, image: Image) -> bool:
    return 0 <= box.center_x < image.shape[1] and 0 <= box.center_y < image.shape[0]


def fit_lips(
    image: Image, box: Template, config: LipsConfig, *, from_corners: bool = False
) -> Mouth | None:
    """Return both contours and their densities, unless nothing stands out from the skin."""
    start = box
    if not (from_corners and isinstance(start, Lips)):
        start = Lips.around(box.center_x, box.center_y, box.radius_x, box.radius_y)
    view = around(image, start, FIT_RADIUS, CORNERS_MARGIN if from_corners else 0.35)
    grey = is_grey(view.rgb)
    config = config.in_space("grey") if grey else config
    pixels, lips = in_space(view.rgb, config.colour_space), view.from_image(start)
    if from_corners:
        outer = Cues.of(view.rgb, lips).fit(
            pixels, IN_GREY if grey else IN_COLOUR, config.components
        )
        inside = outer.mask(pixels.shape)
        core = outer.grown(*CORE).mask(pixels.shape)
        regions = estimate_regions(pixels, core, ~inside, config.components)
        apart = max(
            separation(regions.log_ratios(pixels).clip(-STRONGEST, STRONGEST), inside),
            LEAST_SEPARATION,
        )
    else:
        core, outside = lips.grown(0.8, 0.6).mask(pixels.shape), ~lips.mask(pixels.shape)
        regions = estimate_regions(pixels, core, outside, config.components)
        # People draw a box a little too large.
        held = springs(lips.grown(0.9), NEAR_BOX) * stiffness(config.colour_space)
        outer, regions, apart = fit_template(
            pixels, lips, regions, held=held, strongest=STRONGEST, core=CORE, iterations=5
        )
    if apart < LEAST_SEPARATION or not is_in_frame(view.to_image(outer), image):
        return None
    opening = opening_regions(view.rgb, outer, config)
    inner = inner_contour(opening.log_ratios(pixels), outer)
    contours = view.to_image(outer), inner and view.to_image(inner), start
    return Mouth(*contours, regions, opening, config.colour_space, apart)


def stiffness(space: ColourSpace) -> float:
    """Without colour a shadow passes for a lip, so the springs must count for more."""
    return 2 if space == "grey" else 1


def around(image: Image, lips: Lips, radius: float, margin: float = 0.35) -> Window:
    """A window in which the lips have this half-width, with a `margin` of that on every side."""
    box = lips.grown(1 + margin, 1 + margin * lips.radius_x / lips.radius_y)
    return window(image, box, max(lips.radius_x, lips.radius_y) / radius)


def mouth_box(image: Image, face: Detection) -> Lips:
    """Begin where faces have their mouths, and move to what is redder and darker than the skin."""
    guess = Lips.around(*face.below(MOUTH_DROP), MOUTH_WIDTH * face.radius, 0.16 * face.radius)
    view = around(image, guess, FIT_RADIUS / 1.5, margin=0.6)
    lips = view.from_image(guess)
    held = springs(lips, NEAR_GUESS) * stiffness("grey" if is_grey(view.rgb) else "log")
    found = minimize(lips, lip_likeness(view.rgb), held=held)
    return view.to_image(found).grown(1.15)


TEETH_TINT = np.array([1, 1, 0.7], np.float32)
DOUBT = 0.5
"""In nats: within the outer contour, more pixels are lip than opening."""
INSIDE_LIPS = Slack(x=0.4, y=1.2, width=0.5, height=4, waist=0.7)
LEAST_OPENING = 0.1
"""As a fraction of the mouth's width: anything thinner is the line between closed lips."""


def opening_regions(rgb: Floats, outer: Lips, config: LipsConfig) -> Regions:
    """Return the lips' density, and a guess at the opening's.

    The mouth may be closed so far, so the guess is the lips in deep shadow, and paler teeth.
    """
    lips = _lip_colours(rgb, outer)
    random = np.random.default_rng(0)
    colours, gains = random.choice(lips, 200), random.random((200, 1), np.float32)
    paling = random.uniform(0.1, 1, (200, 1)).astype(np.float32) * TEETH_TINT
    throat = colours * (0.05 + 0.5 * gains)
    teeth = (colours + paling * (colours[:, :1] - colours)) * (0.55 + 0.75 * gains)
    guess = np.r_[throat, teeth] * random.uniform(0.9, 1.1, (400, 3)).astype(np.float32)
    both = (in_space(points.clip(0, 255), config.colour_space) for points in (guess, lips))
    return Regions(*(density_of(points, config.components) for points in both))


def _lip_colours(rgb: Floats, outer: Lips) -> Floats:
    """(points, RGB): the rim but for skin and teeth, and whatever within is as red, lit or not."""
    within = outer.grown(0.9, 0.92).mask(rgb.shape)
    rim = sample(rgb, within & ~outer.grown(2, 0.45).mask(rgb.shape))
    whole = sample(rgb, within)
    pale, typical = np.quantile(redness(rim), (0.3, 0.5))
    return np.concatenate([rim[redness(rim) >= pale], whole[redness(whole) >= typical]])


def inner_contour(ratios: Floats, outer: Lips) -> Lips | None:
    """Return the opening in a map of its log-ratios, unless the mouth is closed."""
    start = outer.grown(0.7, 0.4)
    ratios = np.where(outer.mask(ratios.shape), ratios, -np.inf)
    ratios, held = (ratios - DOUBT).clip(-STRONGEST, STRONGEST), springs(start, INSIDE_LIPS)
    inner = minimize(start, ratios, held=held, within=outer.grown(0.92, 0.78))
    return inner if inner.radius_y > LEAST_OPENING * outer.radius_x else None
