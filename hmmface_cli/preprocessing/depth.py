"""Depth maps, in which a larger value is further away and 0 is no reading."""

import numpy as np

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.preprocessing.lighting import blurred

SMOOTHING = 1.2
"""The least blur, in pixels, that hides a sensor's steps."""
SLOPE = 0.45
"""What the median slope is scaled to before shading, since a depth map has no known unit."""
LIGHT_FROM_ABOVE = 0.6
HOLLOWS = 0.25
"""How much darker a hollow, such as an eye socket, is drawn."""


def filled(depth: Image) -> Floats:
    """Return a depth map in which each hole has the mean of the readings nearest to it."""
    levels, known = depth.astype(np.float32), depth > 0
    sigma = 1.0
    while known.any() and not known.all():
        sums, weights = blurred(np.array([levels, known], np.float32), sigma)
        reached = ~known & (weights > 1e-3 / sigma**2)
        levels[reached] = sums[reached] / weights[reached]
        known, sigma = known | reached, 2 * sigma
    return levels


def shaded(depth: Image) -> Image:
    """Return a picture of the surface as if it were plaster, lit from the front and above.

    A face detector, and features that were made for photographs, then work on it.
    """
    known = depth > 0
    if min(depth.shape) < 2 or not known.any():
        return np.zeros(depth.shape, np.uint8)
    sigma = max(SMOOTHING, min(depth.shape) / 250)
    surface, surroundings = (_mean_reading(depth, known, width) for width in (sigma, 4 * sigma))
    down, across = np.gradient(surface)
    # A wall behind the person is flat, and would set the scale.
    near = known & (depth <= np.quantile(depth[known], (0.01, 0.99)).mean())
    typical = max(float(np.median(np.hypot(down, across)[near])), 1e-6)
    down, across = down * (SLOPE / typical), across * (SLOPE / typical)
    lit = (1 - LIGHT_FROM_ABOVE * down) / np.sqrt(1 + down**2 + across**2)
    raised = np.tanh(0.6 * (surroundings - surface) / (sigma * typical))
    brightness = lit / np.hypot(1, LIGHT_FROM_ABOVE) * (1 + HOLLOWS * (raised - 1))
    covered = blurred(known.astype(np.float32), sigma) > 0.5  # Small holes are closed.
    picture: Image = (255 * brightness.clip(0, 1) * (known | covered)).astype(np.uint8)
    return picture


def _mean_reading(depth: Image, known: Image, sigma: float) -> Floats:
    sums, weights = blurred(np.array([depth, known], np.float32), sigma)
    means: Floats = sums / np.maximum(weights, 1e-6)
    return means
