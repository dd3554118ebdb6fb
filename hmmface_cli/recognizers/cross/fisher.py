"""Fisher vectors, without the ways in which one person's poses and modalities differ.

A descriptor counts wherever in its region it lies, so a turned head still matches a frontal one.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Floats, Image, Integers, stored
from hmmface_cli.datasets.dataset import GALLERY, PROBE
from hmmface_cli.features.fisher import FisherConfig, FisherVectors, Vocabulary
from hmmface_cli.features.subspaces import principal_components
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.preprocessing.warps import unwarped
from hmmface_cli.recognizers.adapted.metric import (
    deviations,
    nuisance_axes,
    person_means,
    suppressed,
)
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples, at_most, modalities_of

MAX_BACKGROUND = 1024
"""The most images that are learnt from, since the nuisance axes cost their cube."""
NUISANCE_AXES, NUISANCE_RIDGE = 512, 0.02
RIDGE = 0.3
"""Added to the variances of a region's descriptors, as a share of their mean."""
LEAST_SPREAD = 0.01
"""Keeps a template that resembles nobody in the background from scoring without bound."""


class CrossFisherConfig(Config):
    gradients: FisherConfig = FisherConfig()
    emphasis: float = Field(0.4, ge=0, le=100)
    """How much more the directions count in which the background's people differ."""

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        self.gradients.check_size(self.image.height * self.image.width)
        return self


@stored("cross-fisher")
class Shared(NamedTuple):
    vocabulary: Vocabulary
    means: Floats
    """(modalities, regions, gaussians, components)"""
    metrics: Floats
    """(regions, components, components)"""
    nuisance: Floats
    """(axes, values)"""
    identity: Floats
    """(axes, values): a basis of the background people's means."""
    cohort: Floats
    """(people, axes): those means in that basis, at unit length."""


@recognizer("cross-fisher")
class CrossFisher(Recognizer[CrossFisherConfig, Shared, Floats]):
    """The score is a cosine, divided by how well the template matches the background's people."""

    Settings = CrossFisherConfig
    learning_keys = ("gradients", "emphasis")

    def __init__(self, config: CrossFisherConfig) -> None:
        super().__init__(config)
        shape = config.image.height, config.image.width
        self._fisher = FisherVectors(config.gradients, shape, 1 + 1j)

    def extract(self, images: Sequence[Image]) -> Floats:
        """Return the prepared pictures, each stretched to the whole grey scale."""
        pictures = self.prepare(images)
        pictures -= pictures.min(axis=(1, 2), keepdims=True)
        pictures *= 255 / np.maximum(pictures.max(axis=(1, 2), keepdims=True), 1e-2)
        return pictures

    def fit(self, background: Samples) -> Shared:
        background = at_most(background, MAX_BACKGROUND)
        pictures, labels, modalities = *background[:2], modalities_of(background)
        vocabulary = self._fisher.fit(pictures, unwarped(len(pictures)))
        blocks = self._blocks(vocabulary, pictures)
        means = np.array([_mean(blocks, modalities == side) for side in (GALLERY, PROBE)])
        blocks -= means[modalities]
        metrics = np.array([_metric(region, labels) for region in blocks.swapaxes(0, 1)])
        vectors = unit_length(flattened(blocks @ metrics))
        nuisance = nuisance_axes(vectors, labels, most=NUISANCE_AXES, ridge=NUISANCE_RIDGE)
        people = person_means(suppressed(vectors, nuisance), labels)
        identity = principal_components(people).subspace().axes
        cohort = unit_length(people @ identity.T)
        return Shared(vocabulary, means, metrics, nuisance, identity, cohort)

    def enroll(self, shared: Shared, gallery: Samples) -> Floats:
        vectors = self._vectors(shared, gallery.features, modalities_of(gallery))
        people = unit_length(person_means(vectors, gallery.labels))
        # The nearest in the background is passed over, since it may be the same person.
        likeness = np.sort(people @ shared.identity.T @ shared.cohort.T)[:, :-1]
        variances = np.square(likeness).sum(axis=1, keepdims=True) / len(shared.cohort)
        templates: Floats = people / np.sqrt(variances + LEAST_SPREAD**2)
        return templates

    def score(self, shared: Shared, templates: Floats, probes: Floats) -> Floats:
        return self._vectors(shared, probes, np.full(len(probes), PROBE)) @ templates.T

    def _blocks(self, vocabulary: Vocabulary, pictures: Floats) -> Floats:
        """Return Fisher vectors as (pictures, regions, gaussians, components)."""
        vectors = self._fisher.vectors(vocabulary, pictures, unwarped(len(pictures)))
        return vectors.reshape(len(pictures), *vocabulary.means.shape)

    def _vectors(self, shared: Shared, pictures: Floats, modalities: Integers) -> Floats:
        blocks = self._blocks(shared.vocabulary, pictures) - shared.means[modalities]
        vectors = suppressed(flattened(blocks @ shared.metrics), shared.nuisance)
        shown = vectors @ shared.identity.T @ shared.identity
        return unit_length(vectors + self.config.emphasis * shown)


def _mean(blocks: Floats, chosen: Integers) -> Floats:
    """Return one modality's mean, shrunk so that a lone person still differs from it."""
    own = blocks[chosen] if chosen.any() else blocks
    mean: Floats = own.sum(axis=0) / (len(own) + 1)
    return mean


def _metric(blocks: Floats, labels: Integers) -> Floats:
    """Return one region's linear discriminants, which all its Gaussians share.

    `blocks` are centred (pictures, gaussians, components).
    """
    size = blocks.shape[-1]
    within = deviations(blocks, labels).reshape(-1, size)
    means = person_means(blocks, labels).reshape(-1, size)
    whitening = _scaled_axes(within.T @ within, -0.5)
    between = (means @ whitening).T @ (means @ whitening) / len(means)
    spread = (within @ whitening).T @ (within @ whitening) / max(len(within) - len(means), 1)
    metric = whitening @ _scaled_axes(between - spread * len(means) / blocks[..., 0].size, 0.25)
    return metric.astype(np.float32)


def _scaled_axes(scatter: Floats, power: float) -> Floats:
    """Return a scatter's axes as columns, each times a power of its relative variance."""
    variances, axes = np.linalg.eigh(scatter)
    variances = variances.clip(0)
    scaled: Floats = axes * (variances / (variances.mean() or 1) + RIDGE) ** power
    return scaled
