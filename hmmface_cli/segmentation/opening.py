"""The inner contour: the mouth's opening is the foreground, and the lips are the background."""

import numpy as np

from hmmface_cli.config.segmentation import LipsConfig
from hmmface_cli.core.arrays import Floats
from hmmface_cli.segmentation.colour import in_space, redness
from hmmface_cli.segmentation.regions import STRONGEST, Regions, density_of, sample
from hmmface_cli.segmentation.search import Give, minimize, springs
from hmmface_cli.segmentation.templates import Lips

TEETH_TINT = np.array([1, 1, 0.7], np.float32)
DOUBT = 0.5
"""In nats: within the outer contour, more pixels are lip than opening."""
INSIDE_LIPS = Give(x=0.4, y=1.2, width=0.5, height=4, waist=0.7)
LEAST_OPENING = 0.1
"""As a fraction of the mouth's width: anything thinner is the line between closed lips."""


def opening_regions(rgb: Floats, outer: Lips, config: LipsConfig) -> Regions:
    """The lips' density, and a guess at the opening's.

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
    """The opening in a map of its log-ratios, unless the mouth is closed."""
    start = outer.grown(0.7, 0.4)
    ratios = np.where(outer.mask(ratios.shape), ratios, -np.inf)
    ratios, held = (ratios - DOUBT).clip(-STRONGEST, STRONGEST), springs(start, INSIDE_LIPS)
    inner = minimize(start, ratios, held=held, within=outer.grown(0.92, 0.78))
    return inner if inner.radius_y > LEAST_OPENING * outer.radius_x else None
