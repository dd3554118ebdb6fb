"""The analogue of Viterbi training: move the template, re-estimate its densities, and repeat."""

from typing import Generic, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.segmentation.regions import Regions, estimate_regions, least_like, separation
from hmmface_cli.segmentation.search import minimize
from hmmface_cli.segmentation.templates import Rectangle, Shape

OVERLAPPING = 0.3
"""In nats for each pixel: densities with less separation than this are pulled apart."""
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

    >>> image = np.zeros((128, 128, 1))
    >>> image[41:77, 30:90] = 200
    >>> fit_template(image, Rectangle(8, 8, 120, 120)).template.parameters.round().tolist()
    [30.0, 41.0, 90.0, 77.0]
    """
    pixels = pixels.astype(np.float32, copy=False)
    frame = Rectangle(0, 0, pixels.shape[1], pixels.shape[0]) if held is None else None
    template, inside = start, start.mask(pixels.shape)

    def estimated(earlier: Regions | int) -> Regions:
        return estimate_regions(pixels, template.grown(*core).mask(pixels.shape), ~inside, earlier)

    regions = estimated(densities) if isinstance(densities, int) else densities
    ratios = regions.log_ratios(pixels)
    if 0 < abs(separation(ratios, inside)) < OVERLAPPING:
        template, regions = _kept_apart(template, regions, pixels)
        ratios = regions.log_ratios(pixels)
    for remaining in reversed(range(iterations)):
        ratios, previous = ratios.clip(-strongest, strongest), template
        template = minimize(template, ratios, held=held, within=frame)
        inside = template.mask(pixels.shape)
        if not remaining or np.abs(template.parameters - previous.parameters).max() < SETTLED:
            break
        regions = estimated(regions)
        ratios = regions.log_ratios(pixels)
    return Fit(template, regions, separation(ratios, inside))


def _kept_apart(template: Shape, regions: Regions, pixels: Floats) -> tuple[Shape, Regions]:
    """The remedy that the paper's section 3 asks for.

    A template that holds much background learns the background's density, and then nothing steers
    it. So it begins again from the part of it that is least like the background.
    """
    inside = template.mask(pixels.shape)
    purest = least_like(regions.outside, pixels, inside)
    rows, columns = np.nonzero(purest)
    radius = np.sqrt(len(rows)) / 3
    small = template.around(np.median(columns) + 0.5, np.median(rows) + 0.5, radius, radius)
    return small, estimate_regions(pixels, purest, ~inside, regions)
