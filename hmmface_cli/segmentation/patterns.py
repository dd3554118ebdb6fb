"""What a face looks like in grey levels: brows, eyes, nose and mouth in an oval.

Skin colour says nothing in a grey image, and too little in front of a wooden wall. So the generic
face density has a second part, over the directions of edges: one Gaussian for faces and one for
everything else, with a shared covariance, which makes their log-likelihood ratio a correlation.
They were estimated from drawings alone, by `python -m tests.segmentation.learn_patterns`.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.kernels.edges import STRIDE, correlate, edge_map

FILE = Path(__file__).with_name("patterns.json")
FACE_SHAPE = 1.36
"""A face's height, from hairline to chin, over its width."""
LEAST_CONTRAST = 60.0
"""Keeps the grain of a flat area from counting as edges."""


class Pattern(NamedTuple):
    """Scores 0 on average clutter and 1 on the average drawn face."""

    radius: float
    """Half the width of its face, in pixels."""
    offset: float
    weights: Floats
    """(rows, columns, directions)"""

    @property
    def cells(self) -> tuple[int, int]:
        """The rows and columns of an edge map that it spans."""
        rows, columns = ((count - 1) * STRIDE + 1 for count in self.weights.shape[:2])
        return rows, columns

    def scores(self, grey: PIL.Image.Image | Image) -> Floats:
        """The score with its top left at each cell where it fits."""
        edges, (rows, columns) = edges_of(grey), self.cells
        shape = max(len(edges) - rows + 1, 0), max(edges.shape[1] - columns + 1, 0)
        scores = np.empty(shape, np.float32)
        correlate(edges, self.weights.reshape(len(self.weights), -1), scores)
        return scores - self.offset


def edges_of(grey: PIL.Image.Image | Image) -> Floats:
    return edge_map(np.array(grey, np.float32), LEAST_CONTRAST)


@cache
def pattern(name: str) -> Pattern:
    """The `whole` face, coarsely, or its `inner` part, more finely."""
    entry = json.loads(FILE.read_bytes())[name]
    return Pattern(entry["radius"], entry["offset"], np.array(entry["weights"], np.float32))
