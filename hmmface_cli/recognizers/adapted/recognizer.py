"""One embedded HMM of all faces, whose state means are adapted to each image.

Viterbi alignment to that model finds which windows show which part of a face. The textures in each
state then make a supervector, so a probe is aligned once however many people there are.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Image, map_trees, stored, take
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.features.fisher import FisherVectors, Vocabulary
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.embedded import regions
from hmmface_cli.preprocessing.warps import pixel_centres, unwarped
from hmmface_cli.recognizers.adapted import quality, supervectors
from hmmface_cli.recognizers.adapted.alignment import Aligned, FaceAligner, Faces
from hmmface_cli.recognizers.adapted.cohort import Cohort, Residuals
from hmmface_cli.recognizers.adapted.metric import (
    nuisance_axes,
    person_means,
    steadiness,
    suppressed,
    transformed,
    whitening,
)
from hmmface_cli.recognizers.adapted.quality import Usual
from hmmface_cli.recognizers.adapted.settings import AdaptedConfig
from hmmface_cli.recognizers.recognizer import (
    Alignment,
    Recognizer,
    cropped_and_prepared,
    recognizer,
)
from hmmface_cli.recognizers.samples import Samples, at_most

STIFFENING = 0.7
"""Shadows mislead the path, so under harsh light this share of each state is an equal cell."""

MAX_BACKGROUND = 1024
"""The most images that are learnt from, since the nuisance axes cost their cube."""


@stored("adapted")
class Shared(NamedTuple):
    hmm: Bank
    means: Floats
    """(super-states, states, wavelengths, orientations): the background's textures."""
    metric: Floats
    """(super-states, states, textures, textures)"""
    nuisance: Floats
    cohort: Cohort
    usual: Usual | None = None
    """None in models of format 1."""
    vocabulary: Vocabulary | None = None


@recognizer("adapted")
class AdaptedRecognizer(Recognizer[AdaptedConfig, Shared, Residuals]):
    Settings = AdaptedConfig
    learning_keys = ("tilt", "gradients", "model", "training", "scoring")
    calibration_folds = 2
    memory_budget = 96 << 20

    def __init__(self, config: AdaptedConfig) -> None:
        super().__init__(config)
        self._aligner = FaceAligner(config)

    def prepare(self, images: Sequence[Image]) -> Floats:
        image, margin = self.config.image, self.config.margin
        size = {"height": image.height - 2 * margin, "width": image.width - 2 * margin}
        pictures = cropped_and_prepared(images, image.model_copy(update=size))
        return np.pad(pictures, [(0, 0), (margin, margin), (margin, margin)], "edge")

    def extract(self, images: Sequence[Image]) -> Faces:
        image = self.config.image
        left, top, right, bottom = image.box
        stretch = (bottom - top) / (right - left) * image.width / image.height
        aspects = [stretch * each.shape[0] / each.shape[1] for each in images]
        return self._aligner.extract(self.prepare(images), np.array(aspects, np.float32))

    def fit(self, background: Samples) -> Shared:
        return self._fitted(at_most(background, MAX_BACKGROUND))[0]

    def fit_and_enroll(self, samples: Samples) -> tuple[Shared, Residuals] | None:
        if len(samples.labels) > MAX_BACKGROUND:
            return None
        shared, people = self._fitted(samples)
        return shared, shared.cohort.residuals(people)

    def enroll(self, shared: Shared, gallery: Samples) -> Residuals:
        vectors, _ = self._vectors(shared, self._aligned(shared, gallery.features))
        return shared.cohort.residuals(unit_length(person_means(vectors, gallery.labels)))

    def score(self, shared: Shared, templates: Residuals, probes: Faces) -> Floats:
        vectors, agreement = self._vectors(shared, self._aligned(shared, probes), probes=True)
        return shared.cohort.scores(vectors, templates) / agreement[:, None]

    def forget(
        self, shared: Shared, templates: Residuals, forgotten: Booleans
    ) -> tuple[Shared, Residuals]:
        """Make the cohort of the people who remain, and drop the nuisance axes.

        Those hold how each person's own pictures differ, and cannot be told apart by person.
        """
        axes, people = shared.nuisance, shared.cohort.people(templates)
        undoing = np.linalg.pinv(np.eye(len(axes), dtype=np.float32) - axes @ axes.T)
        people = unit_length(people + people @ axes.T @ undoing @ axes)
        rest = people[~forgotten]
        cohort = Cohort.of(rest[evenly_spaced(len(rest), self.config.scoring.cohort)])
        return shared._replace(nuisance=axes[:0], cohort=cohort), cohort.residuals(people)

    def align(self, shared: Shared, template: Residuals, probe: Faces) -> Alignment:
        config, aligned = self.config, self._aligned(shared, probe)
        (super_states, states), path = config.shape, aligned.paths[0]
        vectors, agreement = self._vectors(shared, aligned, probes=True)
        terms = shared.cohort.terms(vectors, template)[0] / agreement
        textures, gradients = np.split(terms, [shared.means.size])
        by_state = textures.reshape(super_states * states, -1).sum(axis=1)
        evidence = (by_state / np.bincount(path.ravel()))[path]
        if gradients.size:
            by_region = gradients.reshape(config.gradients.regions, -1).sum(axis=1)
            evidence += self._fisher.shared_out(by_region, pixel_centres(*config.grid))
        bands, within = regions(path, [states] * super_states)
        return Alignment(config.windows.boxes(), bands, within, evidence, aligned.faces.pictures[0])

    def _fitted(self, background: Samples) -> tuple[Shared, Floats]:
        """Return the shared part, and the mean supervector of each person in the background."""
        config, scoring, aligner = self.config, self.config.scoring, self._aligner
        faces, labels = background.features, background.labels
        hmm = aligner.train(take(faces, evenly_spaced(len(labels), config.training.images)))
        aligned = aligner.decode(hmm, faces)
        usual, vocabulary = Usual.of(config, aligned, background.people), None
        aligned = aligner.upright(hmm, aligned, float(usual.fit))
        if scoring.gradients and usual.harshness < 1:
            vocabulary = self._fisher.fit(aligned.faces.pictures, unwarped(len(labels)))

        pooled = self._pooled(usual, aligned)
        means = supervectors.state_means(pooled, background.people)
        shifts = self._shifts(pooled, means)
        metric = self._metric(shifts, background)
        weights = quality.weights(config, usual, aligned, probes=False)
        vectors = self._joined(shifts, metric, weights, vocabulary, aligned.faces.pictures)
        del aligned, pooled, shifts
        nuisance = nuisance_axes(
            vectors, labels, most=scoring.nuisance_axes, ridge=scoring.nuisance_ridge
        )
        people = unit_length(person_means(suppressed(vectors, nuisance), labels))
        cohort = Cohort.of(people[evenly_spaced(len(people), scoring.cohort)])
        return Shared(hmm, means, metric, nuisance, cohort, usual, vocabulary), people

    def _aligned(self, shared: Shared, faces: Faces) -> Aligned:
        aligned = self._aligner.decode(shared.hmm, faces)
        if shared.usual is None:
            return aligned
        return self._aligner.upright(shared.hmm, aligned, float(shared.usual.fit))

    def _vectors(
        self, shared: Shared, aligned: Aligned, probes: bool = False
    ) -> tuple[Floats, Floats]:
        """Return supervectors, and how well the weights of each agree with a template's."""
        shifts = self._shifts(self._pooled(shared.usual, aligned), shared.means)
        if shared.usual is None:
            joined = unit_length(flattened(transformed(shifts, shared.metric)))
            return suppressed(joined, shared.nuisance), np.ones(len(joined), np.float32)
        weights = quality.weights(self.config, shared.usual, aligned, probes=probes)
        pictures = aligned.faces.pictures
        joined = self._joined(shifts, shared.metric, weights, shared.vocabulary, pictures)
        return suppressed(joined, shared.nuisance), weights.agreement

    def _pooled(self, usual: Usual | None, aligned: Aligned) -> supervectors.Pooled:
        textures, shape = aligned.faces.textures, self.config.shape
        pooled = supervectors.pool(textures, aligned.paths, shape)
        if usual is None or not usual.harshness:
            return pooled
        cells = supervectors.equal_cells(self.config.grid, shape)
        rigid = supervectors.pool(textures, np.broadcast_to(cells, aligned.paths.shape), shape)
        share = STIFFENING * usual.harshness
        return map_trees(lambda free, even: free + share * (even - free), pooled, rigid)

    def _shifts(self, pooled: supervectors.Pooled, means: Floats) -> Floats:
        """Return (images, super-states, states, textures)."""
        shifts = supervectors.shifts(pooled, means, self.config.training.relevance)
        shifts = supervectors.with_mirror_image(shifts, self.config.scoring.mirror)
        return supervectors.evened(shifts).reshape(*shifts.shape[:3], -1)

    def _metric(self, shifts: Floats, background: Samples) -> Floats:
        scoring = self.config.scoring
        unchanged = np.eye(shifts.shape[-1], dtype=np.float32)
        axes = whitening(shifts, background.people) if scoring.whiten else unchanged
        weights = steadiness(shifts, background.labels) ** scoring.steadiness
        return axes * weights[..., None, None]

    def _joined(
        self,
        shifts: Floats,
        metric: Floats,
        weights: quality.Weights,
        vocabulary: Vocabulary | None,
        pictures: Floats,
    ) -> Floats:
        """Return (images, values): supervectors of unit length, each part weighed by quality."""
        before, after = np.repeat(weights[:2], self.config.gabor.orientations, axis=-1)
        textures = transformed(shifts * before[:, None, None], metric)
        textures *= after[:, None, None]
        vectors = unit_length(flattened(textures))
        if vocabulary is None:
            return vectors
        gradients = self._fisher.vectors(vocabulary, pictures, unwarped(len(vectors)))
        gradients *= weights.gradients[:, None, None] / math.sqrt(gradients.shape[1])
        return unit_length(np.hstack([vectors, flattened(gradients)]))

    @cached_property
    def _fisher(self) -> FisherVectors:
        image, margin = self.config.image, self.config.margin
        corner = complex(1 - 2 * margin / image.width, 1 - 2 * margin / image.height)
        return FisherVectors(self.config.gradients, (image.height, image.width), corner)
