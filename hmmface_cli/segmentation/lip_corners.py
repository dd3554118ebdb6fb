"""The outer contour of the lips, started from the mouth corners that a face detector gives.

The corners set the place and the width. The dark line between the lips corrects their height.
The template then moves on the regions' log-ratios plus second derivatives, whose sum inside a
contour is the strength of the edge along it.
"""

from math import exp
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.segmentation.colour import in_space, lip_likeness, redness
from hmmface_cli.segmentation.fitting import Slack, minimize, springs
from hmmface_cli.segmentation.regions import STRONGEST, estimate_regions
from hmmface_cli.segmentation.templates import Lips
from hmmface_cli.segmentation.window import smoothed


class Corners(NamedTuple):
    """A mouth's corners as x + iy, and the distance between its face's eyes."""

    left: complex
    right: complex
    eye_distance: float

    @property
    def lips(self) -> Lips:
        """The average lips at such corners."""
        middle, radius = (self.left + self.right) / 2, max(abs(self.right - self.left) / 2, 1)
        top, bottom, corners = (middle.imag + k * self.eye_distance for k in (-0.1, 0.22, 0.045))
        return Lips(middle.real - radius, top, middle.real + radius, bottom, corners)


class Tuning(NamedTuple):
    """What `python -m tools.tune_lips` chooses. Lengths are pixels of the fitting window."""

    top: float = 0
    bottom: float = 0
    top_follows: float = 1
    """How far the top moves with the line between the lips."""
    bottom_follows: float = 0.75
    log_shift: float = -0.7
    log_width: float = -1
    log_height: float = -0.7
    log_waist: float = -0.5
    """The logarithms of the springs' slack."""
    regions: float = 0.5
    generic: float = 0.5
    red_edge: float = 1
    upper_edge: float = 0.25
    lower_edge: float = 0
    """The weights of the maps."""


IN_COLOUR = Tuning(bottom=-2, top_follows=1.25, log_waist=0, generic=0.75, lower_edge=0.5)
IN_GREY = Tuning(
    top=1, top_follows=1.75, bottom_follows=1.25, regions=0.25, upper_edge=1.5, lower_edge=0.5
)


class Cues(NamedTuple):
    """What a window shows of the lips, before any density is estimated."""

    start: Lips
    drop: float
    """How far below the start's corners the line between the lips lies."""
    sag: float
    """How much lower that line's middle is than its ends."""
    generic: Floats
    red_edge: Floats
    upper_edge: Floats
    lower_edge: Floats

    @staticmethod
    def of(rgb: Floats, start: Lips) -> "Cues":
        brightness, red = in_space(rgb, "log")[..., 0], smoothed(redness(rgb), 1.5)
        valleys = _scaled(_curvature(smoothed(brightness, 1.2), 0))
        across, drops, sags = np.linspace(-0.85, 0.85, 25), np.arange(-12, 12.1, 0.5), np.r_[-6:10]
        rows = start.corners + drops[:, None, None] + sags[:, None] * (0.6 - across**2)
        columns = start.center_x + across * start.radius_x
        lines = valleys[_indices(rows, len(rgb)), _indices(columns, rgb.shape[1])].mean(axis=2)
        lines -= (drops[:, None] ** 2 + sags**2) / 150
        drop, sag = np.unravel_index(lines.argmax(), lines.shape)

        edges = _scaled(_curvature(smoothed(brightness, 2), 0))
        reach = ((np.arange(rgb.shape[1]) - start.center_x) / start.radius_x).clip(-1, 1)
        line = start.corners + drops[drop] + sags[sag] * (0.6 - reach**2)
        below = np.arange(len(rgb))[:, None] > line + 2
        red_edge = _scaled(-_curvature(red, 0) - _curvature(red, 1))
        maps = lip_likeness(rgb), red_edge, edges * ~below, -edges * below
        return Cues(start, float(drops[drop]), float(sags[sag]), *maps)

    def fit(self, pixels: Floats, tuning: Tuning, components: int) -> Lips:
        """Return the outer contour. `pixels` are the window's, in the chosen colour space."""
        start = self.start
        top = start.top + tuning.top + tuning.top_follows * self.drop
        bottom = max(start.bottom + tuning.bottom + tuning.bottom_follows * self.drop, top + 4)
        corners = float(
            np.clip(start.corners - 1 + 0.9 * self.drop - self.sag / 2, top + 1, bottom - 1)
        )
        rest = Lips(start.left, top, start.right, bottom, corners)
        shift, width, height, waist = map(exp, tuning[4:8])
        held = springs(rest, Slack(shift, shift, width, height, waist=waist))
        ratios = np.tensordot(tuning[-4:], self[-4:], 1)
        lips = minimize(rest, ratios, held=held)
        core, outside = lips.grown(0.9, 0.6).mask(pixels.shape), ~lips.mask(pixels.shape)
        own = estimate_regions(pixels, core, outside, components).log_ratios(pixels)
        return minimize(lips, ratios + tuning.regions * own.clip(-STRONGEST, STRONGEST), held=held)


def _curvature(values: Floats, axis: int) -> Floats:
    if values.shape[axis] < 2:
        return np.zeros_like(values)
    second: Floats = np.gradient(np.gradient(values, axis=axis), axis=axis)
    return second


def _scaled(values: Floats) -> Floats:
    scaled: Floats = values / (values.std() + 1e-3)
    return scaled


def _indices(positions: Floats, length: int) -> Integers:
    return positions.astype(int).clip(0, length - 1)
