"""One embedded HMM of all faces, whose state means are adapted to each image.

Viterbi alignment to that model finds which windows show which part of a face. The textures in each
state then make a supervector, so a probe is aligned once however many people there are.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers, leaves, map_trees, stored, take
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.features.extraction import Extractor
from hmmface_cli.features.fisher import FisherVectors, Vocabulary
from hmmface_cli.features.gabor import gabor_textures
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.embedded import regions
from hmmface_cli.preprocessing.lighting import log_intensity, standardized
from hmmface_cli.preprocessing.warps import Grid, pixel_centres, turned, unwarped
from hmmface_cli.recognizers.adapted import quality, supervectors
from hmmface_cli.recognizers.adapted.cohort import Cohort, Residuals
from hmmface_cli.recognizers.adapted.metric import (
    nuisance_axes,
    person_means,
    steadiness,
    suppressed,
    transformed,
    trust,
    whitening,
)
from hmmface_cli.recognizers.adapted.quality import Usual
from hmmface_cli.recognizers.adapted.settings import AdaptedConfig
from hmmface_cli.recognizers.aligner import face_hmm, outlines, viterbi_paths
from hmmface_cli.recognizers.recognizer import (
    Alignment,
    Recognizer,
    cropped_and_prepared,
    recognizer,
)
from hmmface_cli.recognizers.samples import Samples, at_most

TILT_STEP = 15
"""Degrees between the turns that are tried. The Viterbi path absorbs what is left."""

POOR_FIT, BETTER_FIT = 1.0, 1.8
"""A face is turned if its windows' log-likelihood is this far below the usual, and gains this."""

STIFFENING = 0.4
"""Shadows mislead the path, so under harsh light this share of each state is an equal cell."""

MAX_BACKGROUND = 1024
"""The most images that are learnt from, since the nuisance axes cost their cube."""


class Faces(NamedTuple):
    outlines: Floats
    """(images, rows, columns, features): what the HMM aligns."""
    textures: Floats
    """(images, rows, columns, wavelengths, orientations): what its states collect."""
    contrasts: Floats
    """(images, wavelengths)"""
    pictures: Floats
    """As prepared."""
    aspects: Floats
    """(images,): how much taller than wide a pixel of each is."""


class Aligned(NamedTuple):
    faces: Faces
    paths: Integers
    """(images, rows, columns): each window's state on the Viterbi path."""
    imbalances: Floats
    """(images,): how unevenly each face is lit."""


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
    vocabulary: Vocabulary | None = None


@recognizer("adapted")
class AdaptedRecognizer(Recognizer[AdaptedConfig, Shared, Residuals]):
    Settings = AdaptedConfig
    learning_keys = ("tilt", "gradients", "model", "training", "scoring")
    memory_budget = 96 << 20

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
        return self._described(self.prepare(images), np.array(aspects, np.float32))

    def fit(self, background: Samples) -> Shared:
        return self._fitted(at_most(background, MAX_BACKGROUND))[0]

    def fit_and_enroll(self, samples: Samples) -> tuple[Shared, Residuals] | None:
        if len(samples.labels) > MAX_BACKGROUND:
            return None
        shared, people = self._fitted(samples)
        return shared, shared.cohort.residuals(people)

    def enroll(self, shared: Shared, gallery: Samples) -> Residuals:
        vectors = self._vectors(shared, self._aligned(shared.hmm, shared.usual, gallery.features))
        return shared.cohort.residuals(unit_length(person_means(vectors, gallery.labels)))

    def score(self, shared: Shared, templates: Residuals, probes: Faces) -> Floats:
        aligned = self._aligned(shared.hmm, shared.usual, probes)
        return shared.cohort.scores(self._vectors(shared, aligned, probes=True), templates)

    def align(self, shared: Shared, template: Residuals, probe: Faces) -> Alignment:
        config, aligned = self.config, self._aligned(shared.hmm, shared.usual, probe)
        (super_states, states), path = config.shape, aligned.paths[0]
        terms = shared.cohort.terms(self._vectors(shared, aligned, probes=True), template)[0]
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
        config, scoring = self.config, self.config.scoring
        faces, labels = background.features, background.labels
        hmm = self._trained(take(faces, evenly_spaced(len(labels), config.training.images)))
        paths, fits = viterbi_paths(hmm, faces.outlines, config.model.slack)
        aligned = self._upright(hmm, np.median(fits), faces, paths, fits)
        medians = (np.median(each, axis=0) for each in (faces.contrasts, aligned.imbalances, fits))
        usual, vocabulary = Usual(*map(np.asarray, medians)), None
        if scoring.gradients:
            vocabulary = self._fisher.fit(aligned.faces.pictures, unwarped(len(labels)))

        pooled = self._pooled(usual, aligned)
        means = supervectors.state_means(pooled, background.people)
        shifts = self._shifts(pooled, means)
        metric = self._metric(shifts, background)
        vectors = self._joined(usual, vocabulary, metric, aligned, shifts, background.people)
        del aligned, pooled, shifts
        nuisance = nuisance_axes(
            vectors, labels, most=scoring.nuisance_axes, ridge=scoring.nuisance_ridge
        )
        people = unit_length(person_means(suppressed(vectors, nuisance), labels))
        cohort = Cohort.of(people[evenly_spaced(len(people), scoring.cohort)])
        return Shared(hmm, means, metric, nuisance, cohort, usual, vocabulary), people

    def _vectors(self, shared: Shared, aligned: Aligned, probes: bool = False) -> Floats:
        hmm, means, metric, nuisance, cohort, usual, vocabulary = shared
        shifts = self._shifts(self._pooled(usual, aligned), means)
        people = len(cohort.members)
        joined = self._joined(usual, vocabulary, metric, aligned, shifts, people, probes)
        return suppressed(joined, nuisance)

    def _described(self, pictures: Floats, aspects: Floats) -> Faces:
        gabor, grey = self.config.gabor, self._grey(pictures)
        textures, contrasts = gabor_textures(
            grey, self.config.windows, gabor.wavelengths, gabor.orientations
        )
        if self.config.alignment == "textures":
            shapes = textures.reshape(*textures.shape[:3], -1)
        else:
            shapes = outlines(self._extractor, grey)
        return Faces(shapes, textures, contrasts, pictures, aspects)

    def _grey(self, pictures: Floats) -> Floats:
        return log_intensity(pictures) if self.config.logarithm else standardized(pictures)

    def _outlines(self, pictures: Floats) -> Floats:
        if self.config.alignment == "textures":
            return self._described(pictures, np.ones(len(pictures))).outlines
        return outlines(self._extractor, self._grey(pictures))

    def _trained(self, faces: Faces) -> Bank:
        config, grids = self.config, faces.outlines
        if config.training.mirror:
            grids = np.concatenate([grids, self._outlines(faces.pictures[..., ::-1])])
        return face_hmm(grids, config.shape, config.training.max_iterations, config.model.slack)

    def _aligned(self, hmm: Bank, usual: Usual | None, faces: Faces) -> Aligned:
        paths, fits = viterbi_paths(hmm, faces.outlines, self.config.model.slack)
        return self._upright(hmm, usual.fit if usual else -np.inf, faces, paths, fits)

    def _upright(
        self, hmm: Bank, usual_fit: Floats | float, faces: Faces, paths: Integers, fits: Floats
    ) -> Aligned:
        """Turn the faces that fit the HMM poorly to where they fit it best."""
        config, better = self.config, {}
        steps = math.ceil(config.tilt / TILT_STEP)
        angles = np.delete(np.linspace(-config.tilt, config.tilt, 2 * steps + 1), steps)
        for index in np.flatnonzero(fits < usual_fit - POOR_FIT) if steps else ():
            copies = np.repeat(faces.pictures[index, None], len(angles), axis=0)
            pictures = self._pixels.sample(copies, turned(angles, faces.aspects[index]))
            tried, gained = viterbi_paths(hmm, self._outlines(pictures), config.model.slack)
            if gained.max() > fits[index] + BETTER_FIT:
                better[index] = pictures[gained.argmax()], tried[gained.argmax()]
        if better:
            chosen, faces = list(better), map_trees(np.copy, faces)
            pictures, paths[chosen] = map(np.array, zip(*better.values(), strict=True))
            again = self._described(pictures, faces.aspects[chosen])
            for whole, part in zip(
                leaves(faces),
                leaves(again._replace(contrasts=faces.contrasts[chosen])),
                strict=True,
            ):
                whole[chosen] = part
        if not config.scoring.lighting:
            return Aligned(faces, paths, np.zeros(len(paths), np.float32))
        grey = log_intensity(faces.pictures)
        return Aligned(faces, paths, quality.imbalances(grey, config.windows, paths, config.shape))

    def _pooled(self, usual: Usual | None, aligned: Aligned) -> supervectors.Pooled:
        textures, shape = aligned.faces.textures, self.config.shape
        pooled = supervectors.pool(textures, aligned.paths, shape)
        if share := STIFFENING * float(usual.harshness() if usual else 0):
            cells = np.broadcast_to(
                supervectors.equal_cells(self.config.grid, shape), aligned.paths.shape
            )
            rigid = supervectors.pool(textures, cells, shape)
            return map_trees(lambda free, even: (1 - share) * free + share * even, pooled, rigid)
        return pooled

    def _shifts(self, pooled: supervectors.Pooled, means: Floats) -> Floats:
        """Return (images, super-states, states, wavelengths, orientations)."""
        shifts = supervectors.shifts(pooled, means, self.config.training.relevance)
        shifts = supervectors.with_mirror_image(shifts, self.config.scoring.mirror)
        return supervectors.evened(shifts)

    def _metric(self, shifts: Floats, background: Samples) -> Floats:
        scoring, shifts = self.config.scoring, shifts.reshape(*shifts.shape[:3], -1)
        unchanged = np.eye(shifts.shape[-1], dtype=np.float32)
        axes = whitening(shifts, background.people) if scoring.whiten else unchanged
        weights = steadiness(shifts, background.labels) ** scoring.steadiness
        return axes * weights[..., None, None]

    def _joined(
        self,
        usual: Usual | None,
        vocabulary: Vocabulary | None,
        metric: Floats,
        aligned: Aligned,
        shifts: Floats,
        people: int,
        probes: bool = False,
    ) -> Floats:
        """Return (images, values): supervectors of unit length, each part weighed by its quality.

        Only a probe's own light counts. Templates that were weighed differently would not compete
        on equal terms.
        """
        config, scoring, faces = self.config, self.config.scoring, aligned.faces
        detail, harshness = np.ones_like(faces.contrasts), np.zeros_like(aligned.imbalances)
        if usual and scoring.detail:
            detail = usual.detail(faces.contrasts)
        if usual and scoring.lighting:
            harshness += usual.harshness(aligned.imbalances if probes else None)
        orientations = config.gabor.orientations
        kept = np.repeat(detail, orientations, axis=1)[:, None, None]
        textures = transformed(shifts.reshape(*shifts.shape[:3], -1) * kept, metric)
        textures *= kept
        if scoring.lighting:
            weights = quality.wavelength_weights(config.gabor.wavelengths, harshness)
            textures *= np.repeat(weights, orientations, axis=1)[:, None, None]
        vectors = unit_length(flattened(textures))
        if vocabulary is None:
            return vectors
        gradients = self._fisher.vectors(vocabulary, faces.pictures, unwarped(len(vectors)))
        weight = scoring.gradients * math.sqrt(trust(people) / config.gradients.regions)
        weights = (
            weight
            * (1 - harshness)
            * detail[:, np.argsort(config.gabor.wavelengths)[:2]].mean(axis=1) ** 2
        )
        return unit_length(np.hstack([vectors, flattened(gradients) * weights[:, None]]))

    @cached_property
    def _extractor(self) -> Extractor:
        return self.config.extractor

    @cached_property
    def _pixels(self) -> Grid:
        return Grid(pixel_centres(self.config.image.height, self.config.image.width))

    @cached_property
    def _fisher(self) -> FisherVectors:
        image, margin = self.config.image, self.config.margin
        corner = complex(1 - 2 * margin / image.width, 1 - 2 * margin / image.height)
        return FisherVectors(self.config.gradients, (image.height, image.width), corner)
