"""Images or their features as vectors, and how alike two vectors are."""

from typing import Annotated, Literal

import numpy as np

from hmmface_cli.config.section import AnyCase
from hmmface_cli.core.arrays import Floats

Distance = Annotated[Literal["euclidean", "cosine"], AnyCase]


def flattened(arrays: Floats) -> Floats:
    """(images, ...) to (images, values)."""
    return arrays.reshape(len(arrays), -1)


def unit_length(vectors: Floats) -> Floats:
    """Scale along the last axis. A vector of zeros stays so."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: Floats = vectors / np.where(lengths > 0, lengths, 1)
    return scaled


def similarity(probes: Floats, templates: Floats, distance: str) -> Floats:
    """(probes, templates): the cosine, or minus the Euclidean distance."""
    if distance == "cosine":
        return unit_length(probes) @ unit_length(templates).T
    # In single precision the difference of these large sums would be mostly rounding.
    probes, templates = probes.astype(np.float64), templates.astype(np.float64)
    squares = np.vecdot(probes, probes)[:, None] + np.vecdot(templates, templates)
    scores: Floats = -np.sqrt(np.maximum(squares - 2 * (probes @ templates.T), 0))
    return scores
