"""The inner contour: the mouth's opening is the foreground, and the lips are the background."""

import numpy as np

from hmmface_cli.arrays import Floats
from hmmface_cli.config.segmentation import LipsConfig
from hmmface_cli.segmentation.colour import in_space
from hmmface_cli.segmentation.regions import Regions, density_of, sample
from hmmface_cli.segmentation.search import Give, minimize, springs
from hmmface_cli.segmentation.templates import Lips

STRONGEST = 3.0
INSIDE_LIPS = Give(x=0.4, y=2, width=0.5, height=4, waist=0.7)
LEAST_OPENING = 0.08
"""As a fraction of the mouth's width: anything thinner is the line between closed lips."""


def opening_regions(rgb: Floats, outer: Lips, config: LipsConfig) -> Regions:
    """The lips' density from just inside their contour, and a guess at the opening's.

    The mouth may be closed so far, so the guess is the lips in deep shadow, and paler teeth.
    """
    rim = outer.grown(0.9, 0.92).mask(rgb.shape) & ~outer.grown(2, 0.45).mask(rgb.shape)
    lips = sample(rgb, rim)
    random = np.random.default_rng(0)
    colours, gains = random.choice(lips, 200), random.random((200, 1), np.float32)
    throat = colours * (0.05 + 0.4 * gains)
    teeth = (0.35 * colours + 0.65 * colours[:, :1]) * (0.6 + 0.7 * gains)
    guess = np.r_[throat, teeth] * random.uniform(0.9, 1.1, (400, 3)).astype(np.float32)
    both = (in_space(points.clip(0, 255), config.colour_space) for points in (guess, lips))
    return Regions(*(density_of(points, config.components) for points in both))


def inner_contour(ratios: Floats, outer: Lips) -> Lips | None:
    """The opening in a map of its log-ratios, unless the mouth is closed."""
    ratios = np.where(outer.grown(1, 0.9).mask(ratios.shape), ratios, -STRONGEST)
    start = outer.grown(0.7, 0.4)
    held = springs(start, INSIDE_LIPS)
    inner = minimize(start, ratios.clip(-STRONGEST, STRONGEST), held=held, within=outer)
    return inner if inner.radius_y > LEAST_OPENING * outer.radius_x else None
