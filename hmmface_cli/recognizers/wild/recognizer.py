"""Align a face by the HMM, pool its gradients by region, and compare it as many people teach."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers, map_trees, stored
from hmmface_cli.core.indices import chunks, evenly_spaced, places_in_runs
from hmmface_cli.features.fisher import FisherVectors, Vocabulary
from hmmface_cli.features.subspaces import Subspace
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.hmm.embedded import regions
from hmmface_cli.preprocessing.warps import Warps
from hmmface_cli.recognizers.adapted.metric import person_means
from hmmface_cli.recognizers.aligner import Aligner, AlignmentModel
from hmmface_cli.recognizers.recognizer import Alignment, Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples
from hmmface_cli.recognizers.wild.backend import Embeddings, discriminant_space, leading_components
from hmmface_cli.recognizers.wild.settings import WildConfig

FRAME = 0.7 + 0.86j
"""The corner of the face's frame, in half pictures from the centre."""

MAX_OF_ONE_PERSON = 20
"""More pictures of a person would teach little more, and outweigh other people's."""

MAX_HELD = 3000
"""The most Fisher vectors that are in memory at once, for their principal components."""

MAX_COHORT = 4096
FACES_AT_ONCE = 128


@stored("wild")
class Shared(NamedTuple):
    alignment: AlignmentModel
    vocabulary: Vocabulary
    components: Subspace
    """One for each region."""
    discriminants: Subspace
    cohort: Floats
    """(people, dimensions)"""


@recognizer("wild")
class WildRecognizer(Recognizer[WildConfig, Shared, Embeddings]):
    Settings = WildConfig
    calibration_folds = 2
    learning_keys = ("aligner", "gradients", "scoring")
    memory_budget = 512 << 20

    def __init__(self, config: WildConfig) -> None:
        super().__init__(config)
        self._aligner = Aligner(config.aligner, FRAME)
        shape = config.image.height, config.image.width
        self._fisher = FisherVectors(config.gradients, shape, FRAME)

    def extract(self, images: Sequence[Image]) -> Image:
        """Return the prepared pictures as bytes. All else depends on what is learnt."""
        return np.rint(self.prepare(images)).astype(np.uint8)

    def fit(self, background: Samples) -> Shared:
        scoring = self.config.scoring
        used = np.flatnonzero(places_in_runs(background.labels) < MAX_OF_ONE_PERSON)
        pictures, labels = background.features[used], background.labels[used]
        alignment = self._aligner.fit(pictures)
        warps = self._warps(alignment, pictures)
        vocabulary = self._fisher.fit(pictures, warps)

        held = evenly_spaced(len(pictures), MAX_HELD)
        vectors = self._fisher.vectors(vocabulary, pictures[held], warps[held])
        spaces = [leading_components(part, scoring.components) for part in vectors.swapaxes(0, 1)]
        means, axes = map_trees(lambda *arrays: np.stack(arrays), *spaces)
        components = Subspace(means[:, None], axes)
        coordinates = np.empty((len(pictures), axes[..., 0].size), np.float32)
        for chunk in chunks(len(held), FACES_AT_ONCE):
            coordinates[held[chunk]] = _joined(components, vectors[chunk])
        del vectors
        if len(rest := np.setdiff1d(np.arange(len(pictures)), held)):
            coordinates[rest] = self._coordinates(
                vocabulary, components, pictures[rest], warps[rest]
            )

        discriminants = discriminant_space(coordinates, labels, scoring.dimensions, scoring.ridge)
        people = _mean_directions(discriminants.project(coordinates), labels)
        cohort = people[evenly_spaced(len(people), MAX_COHORT)]
        return Shared(alignment, vocabulary, components, discriminants, cohort)

    def enroll(self, shared: Shared, gallery: Samples) -> Embeddings:
        people = _mean_directions(self._projected(shared, gallery.features), gallery.labels)
        return Embeddings.among(people, shared.cohort, self.config.scoring.neighbours)

    def score(self, shared: Shared, templates: Embeddings, probes: Image) -> Floats:
        faces = unit_length(self._projected(shared, probes))
        embedded = Embeddings.among(faces, shared.cohort, self.config.scoring.neighbours)
        return embedded.scores(templates)

    def align(self, shared: Shared, template: Embeddings, probe: Image) -> Alignment:
        aligner, space = self.config.aligner, shared.discriminants
        warps = self._warps(shared.alignment, probe)
        coordinates = self._coordinates(shared.vocabulary, shared.components, probe, warps)
        length = np.linalg.norm(space.project(coordinates)) or 1
        terms = (coordinates - space.mean) * (template.vectors @ space.axes) / length
        by_region = terms.reshape(self.config.gradients.regions, -1).sum(axis=1)
        evidence = self._fisher.shared_out(by_region, self._aligner.centres)
        evidence += (self.score(shared, template, probe).item() - evidence.sum()) / evidence.size

        face = self._fisher.face.sample(probe, warps)[0]
        scale = np.tile(np.divide(face.shape[::-1], (aligner.width, aligner.height)), 2)
        boxes = np.rint(aligner.windows.boxes() * scale).astype(int)
        path = self._aligner.paths(shared.alignment, probe, warps)[0]
        bands, states = regions(path, [aligner.states] * aligner.super_states)
        return Alignment(boxes, bands, states, evidence, face)

    def _warps(self, alignment: AlignmentModel, pictures: Image) -> Warps:
        parts = chunks(len(pictures), FACES_AT_ONCE)
        return np.concatenate([self._aligner.warps(alignment, pictures[part]) for part in parts])

    def _coordinates(
        self,
        vocabulary: Vocabulary,
        components: Subspace,
        pictures: Image,
        warps: Warps,
    ) -> Floats:
        parts = [
            _joined(components, self._fisher.vectors(vocabulary, pictures[part], warps[part]))
            for part in chunks(len(pictures), FACES_AT_ONCE)
        ]
        return np.concatenate(parts)

    def _projected(self, shared: Shared, pictures: Image) -> Floats:
        warps = self._warps(shared.alignment, pictures)
        coordinates = self._coordinates(shared.vocabulary, shared.components, pictures, warps)
        return shared.discriminants.project(coordinates)


def _joined(components: Subspace, vectors: Floats) -> Floats:
    """Return the principal components of all regions side by side, (faces, values)."""
    return flattened(components.project(vectors.swapaxes(0, 1)).swapaxes(0, 1))


def _mean_directions(vectors: Floats, labels: Integers) -> Floats:
    return unit_length(person_means(unit_length(vectors), labels))
