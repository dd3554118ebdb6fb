"""Pairs of images, their patches, and the linear relations between two views of those.

A view is float32 (patches, pairs, values). `regularization` is added to each variance of a patch,
as a share of their sum.
"""

import math
from functools import cached_property
from typing import Annotated, NamedTuple, Self, TypeVar

import numpy as np
from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.section import Section
from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.indices import runs_of
from hmmface_cli.datasets.dataset import GALLERY, PROBE
from hmmface_cli.features.subspaces import Subspace
from hmmface_cli.recognizers.recognizer import Recognizer, SharedT, TemplatesT
from hmmface_cli.recognizers.samples import Samples

MAX_PATCH_VALUES = 1 << 18
"""In all the patches of one image."""

Regularization = Annotated[float, Field(ge=1e-5, le=100)]
"""What is added to each variance, as a share of their sum."""


class PatchesConfig(Section):
    size: int = Field(4, ge=0)
    """The side of a patch in pixels or cells, or 0 for the whole face."""
    step: int = Field(2, ge=1)

    def along(self, side: int) -> tuple[int, list[int]]:
        """Return the length of the patches on one side of an image, and starts that cover it."""
        length = min(self.size, side) or side
        return length, [*range(0, side - length, self.step), side - length]


class PairedConfig(Config):
    patches: PatchesConfig = PatchesConfig()
    regularization: Regularization = 0.003
    mirror: bool = True
    """Whether to learn from the mirror image of each pair too."""

    @property
    def grid(self) -> tuple[int, int, int]:
        """The rows, columns and channels from which patches are cut."""
        return self.image.height, self.image.width, 1

    @model_validator(mode="after")
    def _patches_fit(self) -> Self:
        if 0 < self.patches.size < self.patches.step:
            raise ValueError("patches.step: more than patches.size, which leaves gaps")
        rows, columns, channels = self.grid
        (height, tops), (width, lefts) = self.patches.along(rows), self.patches.along(columns)
        values = len(tops) * len(lefts) * height * width * channels
        if values > MAX_PATCH_VALUES:
            raise ValueError(
                f"patches: {values:,} values in all are over the limit of {MAX_PATCH_VALUES:,}; "
                "use a larger patches.step or a smaller image"
            )
        return self


class Patches:
    """One layout of patches that covers images of one size."""

    def __init__(self, config: PatchesConfig, rows: int, columns: int, channels: int = 1) -> None:
        (height, tops), (width, lefts) = config.along(rows), config.along(columns)
        corners = np.add.outer(np.multiply(tops, columns), lefts) * channels
        offsets = np.add.outer(np.arange(height) * columns * channels, np.arange(width * channels))
        self.shape = rows, columns
        self.indices: Integers = np.add.outer(corners.ravel(), offsets.ravel())
        """(patches, values): indices into a flattened image."""

    def cut(self, images: Floats) -> Floats:
        """(images, rows, columns, and perhaps channels) to (patches, images, values)."""
        return images.reshape(len(images), -1).take(self.indices, axis=1).swapaxes(0, 1)

    def paste(self, patches: Floats) -> Floats:
        """Return the inverse of `cut` for one channel, with the mean where patches overlap."""
        coverage = np.bincount(self.indices.ravel()).astype(np.float32)
        sums = np.zeros((len(coverage), patches.shape[1]), np.float32)
        for indices, patch in zip(self.indices, patches, strict=True):
            sums[indices] += patch.T
        return np.ascontiguousarray(sums.T / coverage).reshape(-1, *self.shape)


MAX_PAIRS = 1024

WORKING_BYTES = 32
"""For each value of a pair: two views, their mirror images, and a centred copy of each."""

ConfigT = TypeVar("ConfigT", bound=PairedConfig)


class PairedRecognizer(Recognizer[ConfigT, SharedT, TemplatesT]):
    @cached_property
    def patches(self) -> Patches:
        return Patches(self.config.patches, *self.config.grid)

    def views(self, background: Samples) -> list[Floats]:
        """Corresponding images in the gallery's modality and in the probes'."""
        bytes_per_pair = WORKING_BYTES * self.patches.indices.size
        sides = pairs(background, min(MAX_PAIRS, self.memory_budget // bytes_per_pair))
        views = [background.features[side] for side in sides]
        if self.config.mirror:
            return [np.concatenate([view, view[:, :, ::-1]]) for view in views]
        return views


def pairs(samples: Samples, most: int) -> tuple[Integers, Integers]:
    """Images of one person in the gallery's modality and the probes', first with first and so on.

    In a database of one modality each image is paired with its person's next.
    """
    images = np.arange(len(samples.labels))
    found = [np.empty((2, 0), np.intp)]
    for run in runs_of(samples.labels):
        own = images[run]
        if samples.modalities is None:
            sides = [own, np.roll(own, -1)]
        else:
            sides = [own[samples.modalities[own] == modality] for modality in (GALLERY, PROBE)]
        if all(map(len, sides)):
            found.append(np.stack([np.resize(side, max(map(len, sides))) for side in sides]))
    if samples.modalities is not None and len(found) <= 2:
        raise InputError(
            "dataset.background: this method learns from at least 2 background people "
            f"who have both modalities, and there are {len(found) - 1}"
        )
    first, second = np.concatenate(found, axis=1)
    stride = math.ceil(len(first) / most)
    return first[::stride], second[::stride]


UNCORRELATED = 1e-4
"""A weaker correlation is rounding, and its directions are arbitrary."""


class Canonical(NamedTuple):
    first: Subspace
    second: Subspace
    correlations: Floats
    """(patches, components), strongest first."""


def canonical_correlation(
    first: Floats, second: Floats, *, regularization: float, components: int
) -> Canonical:
    """Return the directions in which two views agree best, each with unit regularised scatter."""
    one, other = _whitening(first, regularization), _whitening(second, regularization)
    agreement = one.project(first).mT @ other.project(second)
    left, correlations, right = np.linalg.svd(agreement, full_matrices=False)
    real = correlations[..., None] > UNCORRELATED
    return Canonical(
        Subspace(one.mean, (left.mT * real)[:, :components] @ one.axes),
        Subspace(other.mean, (right * real)[:, :components] @ other.axes),
        correlations[:, :components],
    )


def eigentransformation(
    source: Floats, target: Floats, *, regularization: float
) -> tuple[Subspace, Subspace]:
    """Tang and Wang's map, as a subspace to project on and another to reconstruct from.

    A new source is approximated by a mixture of the known sources, and the same mixture of their
    targets is its synthesis. Weak eigenvectors are not cut off but faded out by regularisation,
    which makes the map a ridge regression, and so they need never be computed.
    """
    onto, mean = _whitening(source, regularization), target.mean(axis=1, keepdims=True)
    return onto, Subspace(mean, onto.project(source).mT @ (target - mean))


def _whitening(view: Floats, regularization: float) -> Subspace:
    """Axes along which the view's regularised scatter is the identity."""
    mean = view.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
    centred, span = view - mean, None
    if view.shape[1] < view.shape[2]:  # Within the span of the pairs, no matrix is values × values.
        span, triangle = np.linalg.qr(centred.mT)
        centred = triangle.mT
    scatter = centred.mT @ centred
    total = np.linalg.trace(scatter)[:, None, None]
    scatter += np.where(total > 0, regularization * total, 1) * np.eye(scatter.shape[1])
    axes = np.linalg.inv(np.linalg.cholesky(scatter))
    return Subspace(mean, axes if span is None else axes @ span.mT)
