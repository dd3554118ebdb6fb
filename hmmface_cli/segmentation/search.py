"""Move a template to the least −log P(image | template).

That energy is a constant minus the sum, inside the template, of each pixel's log-likelihood
ratio. With running sums along the rows, one evaluation costs the template's height.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.templates import descend
from hmmface_cli.segmentation.templates import Shape, Template

FINEST_STEP = 0.125


class Give(NamedTuple):
    """How freely a template leaves its resting place: the looser, the larger.

    A change by this fraction of a radius costs half a nat for each pixel of the template's box.
    """

    x: float = np.inf
    y: float = np.inf
    width: float = np.inf
    height: float = np.inf
    aspect: float = np.inf
    waist: float = np.inf


def springs(rest: Template, give: Give) -> Floats:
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
    weights = measures / (np.sqrt(x * y) * np.array(give[: len(measures)])[:, None])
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
