"""Fit a template as Viterbi training fits an HMM: move it, re-estimate its densities, and repeat.

It moves to the least −log P(image | template), which is a constant minus the sum of the pixels'
log-likelihood ratios inside it. With running sums along the rows, that costs the template's height.
"""

from functools import cache
from typing import Generic, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.templates import descend
from hmmface_cli.segmentation.regions import Regions, estimate_regions, least_like, separation
from hmmface_cli.segmentation.templates import Rectangle, Shape, Template

FINEST_STEP = 0.125


class Slack(NamedTuple):
    """How freely a template leaves its resting place: the looser, the larger.

    A change by this fraction of a radius costs half a nat for each pixel of the template's box.
    """

    x: float = np.inf
    y: float = np.inf
    width: float = np.inf
    height: float = np.inf
    aspect: float = np.inf
    waist: float = np.inf


def springs(rest: Template, slack: Slack) -> Floats:
    """(springs, parameters + 1): a template's internal energy, as `minimize` takes it."""
    x, y = 0.5 / rest.radius_x, 0.5 / rest.radius_y
    parameters = rest.parameters
    measures = np.array(
        [
            [x, 0, x, 0, 0],
            [0, y, 0, y, 0],
            [-x, 0, x, 0, 0],
            [0, -y, 0, y, 0],
            [-x, y, x, -y, 0],
            [0, -y, 0, -y, 2 * y],
        ]
    )[: len(parameters) + 1, : len(parameters)]
    weights = measures / (np.sqrt(x * y) * np.array(slack[: len(measures)])[:, None])
    return np.column_stack([weights, weights @ parameters])


def running_sums(ratios: Floats) -> Floats:
    """(rows, columns + 1): each row's sum up to each pixel's left edge."""
    sums = np.zeros((len(ratios), ratios.shape[1] + 1))
    np.cumsum(ratios, axis=1, out=sums[:, 1:])
    return sums


def minimize(
    start: Shape, ratios: Floats, *, held: Floats | None = None, within: Template | None = None
) -> Shape:
    """Steepest descent on a (rows, columns) map, `held` by springs and `within` another's box."""
    parameters = start.parameters
    count = len(parameters)
    limits = np.full((2, count), np.inf) * [[-1], [1]]
    if within is not None:
        limits = within.parameters[:4].reshape(2, 2)[:, (0, 1, 0, 1, 1)[:count]].copy()
        parameters = parameters.clip(*limits)
    held = np.empty((0, count + 1)) if held is None else held
    step = max(start.radius_x, start.radius_y) / 4
    sums = running_sums(ratios)
    descend(sums, parameters, start.profile(), held, limits, _moves(count), step, FINEST_STEP)
    return type(start)(*parameters.tolist())


@cache
def _moves(count: int) -> Floats:
    """Each parameter alone, then shifts and stretches, both ways."""
    together = [[1, 0, 1, 0, 0], [0, 1, 0, 1, 1], [-1, 0, 1, 0, 0], [0, -1, 0, 1, 0]]
    moves = np.r_[np.eye(count), np.array([*together, [-1, -1, 1, 1, 0]])[:, :count]]
    return np.ascontiguousarray(np.r_[moves, -moves])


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
    """Return the remedy that the paper's section 3 asks for.

    A template that holds much background learns the background's density, and then nothing steers
    it. So it begins again from the part of it that is least like the background.
    """
    inside = template.mask(pixels.shape)
    purest = least_like(regions.outside, pixels, inside)
    rows, columns = np.nonzero(purest)
    radius = np.sqrt(len(rows)) / 3
    small = template.around(np.median(columns) + 0.5, np.median(rows) + 0.5, radius, radius)
    return small, estimate_regions(pixels, purest, ~inside, regions)
