"""The paper's start (section 4): a generic skin density, and the median of its likeliest pixels."""

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.segmentation.colour import chromaticity
from hmmface_cli.segmentation.patterns import FACE_SHAPE
from hmmface_cli.segmentation.regions import Regions
from hmmface_cli.segmentation.templates import Ellipse

# Skin of every tone lies along one line in chromaticity, from nearly grey to orange: tones differ
# mostly in brightness, which is left out. The rest of the world is nearly grey, or anything.
GENERIC = Regions(
    inside=Mixtures(
        weights=np.array([0.5, 0.5]),
        means=np.array([[163.0, 126.0], [192.0, 121.0]]),
        covariances=np.array([[[110.0, -10.0], [-10.0, 30.0]], [[330.0, -60.0], [-60.0, 60.0]]]),
    ),
    outside=Mixtures(
        weights=np.array([0.5, 0.5]),
        means=np.array([[135.0, 134.0], [135.0, 134.0]]),
        covariances=np.array([[[50.0, 0.0], [0.0, 20.0]], [[2500.0, -600.0], [-600.0, 900.0]]]),
    ),
)
LIKELIEST = 2.0
"""In nats below the likeliest pixel."""


def skin_ratios(rgb: Floats) -> Floats:
    """(rows, columns): the log-likelihood ratio of skin to anything else."""
    return GENERIC.log_ratios(chromaticity(rgb))


def median_start(ratios: Floats) -> Ellipse | None:
    """An ellipse at the median of the likeliest pixels, well inside their spread."""
    rows, columns = np.nonzero(ratios > max(ratios.max() - LIKELIEST, 0))
    if len(rows) < 12:
        return None
    x, y = np.median(columns), np.median(rows)
    radius = max(min(2 * np.median(np.abs(columns - x)), np.sqrt(len(rows) / 5)), 2)
    return Ellipse.around(x + 0.5, y + 0.5, radius, FACE_SHAPE * radius)
