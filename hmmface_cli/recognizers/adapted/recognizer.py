"""One embedded HMM of all faces, whose state means are adapted to each image.

Viterbi alignment to that model finds which windows show which part of a face. The textures in each
state then make a supervector, so a probe is aligned once however many people there are.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers, stored
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.features.gabor import gabor_magnitudes
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.embedded import Embedded, regions
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training
from hmmface_cli.hmm.starts import gaussian_start
from hmmface_cli.hmm.training import train
from hmmface_cli.preprocessing.lighting import log_intensity, standardized
from hmmface_cli.recognizers.adapted import supervectors
from hmmface_cli.recognizers.adapted.cohort import Cohort, Residuals
from hmmface_cli.recognizers.adapted.metric import (
    nuisance_axes,
    person_means,
    steadiness,
    suppressed,
    transformed,
    whitening,
)
from hmmface_cli.recognizers.adapted.settings import AdaptedConfig
from hmmface_cli.recognizers.recognizer import (
    Alignment,
    Recognizer,
    cropped_and_prepared,
    recognizer,
)
from hmmface_cli.recognizers.samples import Samples, at_most

FAINT = 0.1
"""A window whose log intensity varies by less than this is not brought up to full contrast."""

VARIANCE_FLOOR = 0.1
"""As a share of each feature's variance over all windows."""

MAX_BACKGROUND = 1024
"""The most images that are learnt from, since the nuisance axes cost their cube."""


class Faces(NamedTuple):
    outlines: Floats
    """(images, rows, columns, features): what the HMM aligns."""
    textures: Floats
    """(images, rows, columns, wavelengths, orientations): what its states collect."""


@stored("adapted")
class Shared(NamedTuple):
    hmm: Bank
    means: Floats
    """(super-states, states, wavelengths, orientations): the background's textures."""
    metric: Floats
    """(super-states, states, textures, textures)"""
    nuisance: Floats
    cohort: Cohort


@recognizer("adapted")
class AdaptedRecognizer(Recognizer[AdaptedConfig, Shared, Residuals]):
    Settings = AdaptedConfig
    learning_keys = ("model", "training", "scoring")

    def prepare(self, images: Sequence[Image]) -> Floats:
        image, margin = self.config.image, self.config.margin
        size = {"height": image.height - 2 * margin, "width": image.width - 2 * margin}
        pictures = cropped_and_prepared(images, image.model_copy(update=size))
        return np.pad(pictures, [(0, 0), (margin, margin), (margin, margin)], "edge")

    def extract(self, images: Sequence[Image]) -> Faces:
        config, gabor, prepared = self.config, self.config.gabor, self.prepare(images)
        grey = log_intensity(prepared) if config.logarithm else standardized(prepared)
        textures = gabor_magnitudes(grey, config.windows, gabor.wavelengths, gabor.orientations)
        if config.alignment == "textures":
            return Faces(textures.reshape(*textures.shape[:3], -1), textures)
        outlines = config.extractor(grey)
        contrast = np.sqrt(np.einsum("...f,...f->...", outlines, outlines))[..., None]
        outlines /= contrast + FAINT * math.sqrt(math.prod(config.windows.size))
        return Faces(outlines, textures)

    def fit(self, background: Samples) -> Shared:
        return self._fitted(at_most(background, MAX_BACKGROUND))[0]

    def fit_and_enroll(self, samples: Samples) -> tuple[Shared, Residuals] | None:
        if len(samples.labels) > MAX_BACKGROUND:
            return None
        shared, people = self._fitted(samples)
        return shared, shared.cohort.residuals(people)

    def enroll(self, shared: Shared, gallery: Samples) -> Residuals:
        vectors = self._vectors(shared, gallery.features)
        return shared.cohort.residuals(unit_length(person_means(vectors, gallery.labels)))

    def score(self, shared: Shared, templates: Residuals, probes: Faces) -> Floats:
        return shared.cohort.scores(self._vectors(shared, probes), templates)

    def align(self, shared: Shared, template: Residuals, probe: Faces) -> Alignment:
        super_states, states = self.config.shape
        path = _paths(shared.hmm, probe.outlines)[0]
        terms = shared.cohort.terms(self._vectors(shared, probe), template)
        by_window = terms.reshape(super_states * states, -1).sum(axis=1) / np.bincount(path.ravel())
        boxes = self.config.windows.boxes()
        return Alignment(boxes, *regions(path, [states] * super_states), by_window[path])

    def _fitted(self, background: Samples) -> tuple[Shared, Floats]:
        """The shared part, and the mean supervector of each person in the background."""
        faces, labels, scoring = background.features, background.labels, self.config.scoring
        chosen = evenly_spaced(len(labels), self.config.training.images)
        hmm = self._trained(faces.outlines[chosen])
        pooled = self._pooled(hmm, faces)
        means = supervectors.state_means(pooled, background.people)
        shifts = self._shifts(pooled, means)
        metric = self._metric(shifts, background)
        vectors = _joined(shifts, metric)
        nuisance = nuisance_axes(
            vectors, labels, most=scoring.nuisance_axes, ridge=scoring.nuisance_ridge
        )
        people = unit_length(person_means(suppressed(vectors, nuisance), labels))
        cohort = Cohort.of(people[evenly_spaced(len(people), scoring.cohort)])
        return Shared(hmm, means, metric, nuisance, cohort), people

    def _trained(self, outlines: Floats) -> Bank:
        """Segmental training from equal cells."""
        super_states, states = self.config.shape
        sequences, everybody = Sequences.of_grids(outlines), np.zeros(len(outlines), np.intp)
        options = Training(
            iterations=self.config.training.max_iterations,
            tolerance=0,
            best_path=True,
            variance_floor=VARIANCE_FLOOR * sequences.observations.var(axis=0) + 1e-6,
        )
        structure = Embedded.initial(1, [states] * super_states, *self.config.grid)
        start = gaussian_start(structure, sequences, everybody, options)
        return train(start, sequences, everybody, options).bank

    def _pooled(self, hmm: Bank, faces: Faces) -> supervectors.Pooled:
        return supervectors.pool(faces.textures, _paths(hmm, faces.outlines), self.config.shape)

    def _shifts(self, pooled: supervectors.Pooled, means: Floats) -> Floats:
        """(images, super-states, states, textures)"""
        shifts = supervectors.shifts(pooled, means, self.config.training.relevance)
        shifts = supervectors.with_mirror_image(shifts, self.config.scoring.mirror)
        return supervectors.evened(shifts).reshape(*shifts.shape[:3], -1)

    def _metric(self, shifts: Floats, background: Samples) -> Floats:
        scoring = self.config.scoring
        unchanged = np.eye(shifts.shape[-1], dtype=np.float32)
        axes = whitening(shifts, background.people) if scoring.whiten else unchanged
        weights = steadiness(shifts, background.labels) ** scoring.steadiness
        return axes * weights[..., None, None]

    def _vectors(self, shared: Shared, faces: Faces) -> Floats:
        shifts = self._shifts(self._pooled(shared.hmm, faces), shared.means)
        return suppressed(_joined(shifts, shared.metric), shared.nuisance)


def _joined(shifts: Floats, metric: Floats) -> Floats:
    """(images, values): supervectors of unit length."""
    return unit_length(flattened(transformed(shifts, metric)))


def _paths(hmm: Bank, outlines: Floats) -> Integers:
    """(images, rows, columns): each window's state on the Viterbi path."""
    return hmm.decode(Sequences.of_grids(outlines)).states.reshape(outlines.shape[:3])
