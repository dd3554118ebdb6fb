"""The analogue of Viterbi training: move the template, re-estimate its densities, and repeat."""

from typing import Generic, NamedTuple

import numpy as np

from hmmface_cli.arrays import Floats
from hmmface_cli.segmentation.regions import Regions, estimate_regions, kept_apart, separation
from hmmface_cli.segmentation.search import minimize
from hmmface_cli.segmentation.templates import Rectangle
from hmmface_cli.segmentation.window import Shape

SETTLED = 0.25
"""In pixels: a template that moves less than this has converged."""


class Fit(NamedTuple, Generic[Shape]):
    template: Shape
    regions: Regions
    separation: float
    """How unlike the pixels inside and outside are, in nats for each pixel."""


def fit_template(
    pixels: Floats,
    start: Shape,
    densities: Regions | int = 1,
    *,
    held: Floats | None = None,
    strongest: float = np.inf,
    core: tuple[float, float] = (1, 1),
    iterations: int = 20,
) -> Fit[Shape]:
    """Fit a template to (rows, columns, channels) of pixel values.

    `densities` are those to begin with, or the number of Gaussians to estimate for each region.
    A template that is not `held` by springs stays in the image. No pixel counts for more than
    `strongest` nats either way. The inside is learnt from the template's `core`, its width and
    height times these, since a density that takes in a blurred border makes the template grow.

    >>> fit_template(image[..., None], Rectangle(8, 8, 120, 120)).template
    Rectangle(left=30.0, top=41.0, right=90.0, bottom=77.0)
    """
    pixels = pixels.astype(np.float32, copy=False)
    frame = Rectangle(0, 0, pixels.shape[1], pixels.shape[0]) if held is None else None
    template, inside = start, start.mask(pixels.shape)
    regions = densities
    if isinstance(regions, int):
        regions = estimate_regions(
            pixels, template.grown(*core).mask(pixels.shape), ~inside, regions
        )
    for remaining in reversed(range(iterations)):
        regions, ratios = kept_apart(regions, pixels, inside)
        ratios = ratios.clip(-strongest, strongest)
        previous, template = template, minimize(template, ratios, held=held, within=frame)
        inside = template.mask(pixels.shape)
        if not remaining or np.abs(template.parameters - previous.parameters).max() < SETTLED:
            break
        regions = estimate_regions(
            pixels, template.grown(*core).mask(pixels.shape), ~inside, regions
        )
    return Fit(template, regions, separation(ratios, inside))
