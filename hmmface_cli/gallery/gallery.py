"""People's templates with their thresholds: train, enrol and forget, on faces that are cut out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.config.loading import load_config
from hmmface_cli.core.arrays import Booleans, Floats, Image, Integers, concatenate, stored, take
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.indices import evenly_spaced, runs_of
from hmmface_cli.datasets.dataset import PROBE, Dataset, Split
from hmmface_cli.gallery.appearance import Appearance, are_blank
from hmmface_cli.gallery.calibration import calibrate, own_scores
from hmmface_cli.gallery.kept_faces import BACKGROUND, GALLERY, KeptFaces
from hmmface_cli.gallery.names import normal
from hmmface_cli.gallery.thresholds import (
    DEFAULT_RATE,
    UNCALIBRATED,
    Calibration,
    Floors,
    thresholds_for,
)
from hmmface_cli.recognizers import model as models
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model
from hmmface_cli.recognizers.recognizer import AnyRecognizer, recognizer_for

APPEARANCE_SAMPLE = 500
FAMILIAR, FOREIGN = 1.1, 1.55
"""The novelty from which a newcomer's floor rises, and that at which no floor is enough."""
LEAST_SHADING, MOST_SHADING = 0.58, 0.8
"""The weight of shading in novelty."""
STEEPNESS = 2
BEYOND_JUDGING = 1.4
"""A probe is nobody if it is so novel that a newcomer's floor would have this share."""


@stored("background")
class Background(NamedTuple):
    """What training learns that belongs to no one person."""

    shared: Any
    calibration: Calibration | None
    appearance: Appearance | None


@dataclass(frozen=True, eq=False)
class Gallery:
    model: Model
    newcomers: frozenset[str]
    """The people from whom the shared part has not learnt."""
    calibration: Calibration | None
    floors: Floors
    appearance: Appearance | None
    faces: KeptFaces | None
    """None in a model of format 1."""

    @staticmethod
    def train(
        recognizer: AnyRecognizer,
        dataset: Dataset,
        split: Split,
        *,
        closed_set: bool = False,
        jobs: int = 1,
    ) -> "Gallery":
        """Fit on a split's background, enrol its gallery and, unless `closed_set`, calibrate."""
        used = np.union1d(split.background, split.gallery)
        cache = FeatureCache(recognizer, dataset.images, jobs, needed=used, reused=not closed_set)
        model = models.train(recognizer, cache, dataset, split, jobs)
        newcomers = frozenset(model.people) - set(map(dataset.person_of, split.background))
        calibration, floors, appearance = None, Floors.unknown(len(model.people)), None
        if not closed_set:
            calibration, floors = calibrate(model, cache, dataset, split, jobs)
            appearance = _appearance(recognizer, dataset, split)
        # A background that holds nobody who could be forgotten is never needed again.
        kept = np.sort(split.gallery) if len(newcomers) == len(model.people) else used
        roles = BACKGROUND * np.isin(kept, split.background) + GALLERY * np.isin(
            kept, split.gallery
        )
        people, part = list(map(dataset.person_of, kept)), dataset.take(kept)
        faces = KeptFaces.of(part.images, people, recognizer, roles, part.modalities)
        return Gallery(model, newcomers, calibration, floors, appearance, faces)

    @staticmethod
    def on_background(
        recognizer: AnyRecognizer, background: Background, dataset: Dataset, images: Integers
    ) -> "Gallery":
        """Enrol the people in some images, on what was learnt from another database."""
        shared, calibration, appearance = background
        if calibration:  # A family has more pictures each than a large database, and needs them.
            usual = np.maximum(calibration.images_per_person, len(images) / len(dataset.people))
            calibration = calibration._replace(images_per_person=usual)
        nobody = Model(recognizer, shared, (), None, np.empty(0, np.intp))
        gallery = Gallery(nobody, frozenset(), calibration, Floors.unknown(0), appearance, None)
        for own in (images[run] for run in runs_of(dataset.labels[images])):
            gallery = gallery.enroll(dataset.person_of(own[0]), list(dataset.take(own).images))
        return gallery

    @property
    def people(self) -> tuple[str, ...]:
        return self.model.people

    @property
    def background(self) -> Background:
        return Background(self.model.shared, self.calibration, self.appearance)

    def score(self, faces: Sequence[Image], jobs: int = 1) -> Floats:
        """Return (faces, people), higher for more alike."""
        if not faces:
            return np.empty((0, len(self.people)), np.float32)
        if self.appearance:
            faces = list(map(self.appearance.exposed, faces))
        return self.model.score(FeatureCache(self.model.recognizer, faces, jobs), jobs=jobs)

    def thresholds(
        self, rate: float | None = None, claimed: slice = slice(None), faces: int = 1
    ) -> Floats:
        """Return the thresholds at which the `claimed` people accept `rate` of strangers.

        A stranger is a picture with so many `faces`.
        """
        if self.calibration is None:
            raise InputError(UNCALIBRATED)
        templates = np.bincount(self.model.owners)[claimed]
        chances = faces * np.maximum(templates / self.calibration.templates_per_person, 1).sum()
        newcomers = np.array([person in self.newcomers for person in self.people[claimed]])
        rate = DEFAULT_RATE if rate is None else rate
        return thresholds_for(
            self.calibration, chances, newcomers, self.floors.scores[claimed], rate
        )

    def can_judge(self, faces: Sequence[Image]) -> bool:
        """Return whether a threshold could tell the person in these faces from strangers.

        A background of other people is there to vouch for every camera, so floors alone serve.
        """
        return len(self.newcomers) == len(self.people) or self._novelty(faces) < FOREIGN

    def are_blank(self, images: Sequence[Image]) -> Booleans:
        """Return whether each image shows nothing like the training faces."""
        if self.appearance is None:
            return are_blank(images)
        are_faces, novelty = self._compared(images)
        are_foreign = (novelty > FOREIGN) & (self._share(novelty) > BEYOND_JUDGING)
        blank: Booleans = are_blank(images) | ~are_faces | are_foreign
        return blank

    def enroll(self, person: str, faces: Sequence[Image]) -> "Gallery":
        """Return the gallery with a new person, or more faces of one. No other score changes.

        Faces are enrolled in batches of about the usual number. A template of many more would be
        broader, and strangers would match it more often than calibration has seen.
        """
        recognizer, is_new = self.model.recognizer, person not in self.people
        kept = KeptFaces.of(faces, [person] * len(faces), recognizer)
        novelty = self._novelty(faces)
        if self.appearance:
            faces = list(map(self.appearance.exposed, faces))
        usual = float(self.calibration.images_per_person) if self.calibration else math.inf
        batches, order = max(round(len(faces) / usual), 1), np.arange(len(faces))
        labels = order * batches // len(faces)
        dataset = Dataset(person, (person,) * batches, faces, labels, [person] * len(faces))
        cache = FeatureCache(recognizer, faces)
        added = models.enroll(recognizer, self.model.shared, cache, dataset, order)
        added = replace(added, people=(person,), owners=np.zeros_like(added.owners))
        return replace(
            self,
            model=self.model.joined(added) if self.people else added,
            newcomers=self.newcomers | {person} if is_new else self.newcomers,
            floors=self._floors_with(person, cache, novelty),
            faces=(self.faces and concatenate([self.faces, kept])) if self.people else kept,
        )

    def forget(self, person: str, jobs: int = 1) -> "Gallery":
        """Return the gallery as it would be had the person never been in it."""
        recognizer, index = self.model.recognizer, self.people.index(person)
        if person in map(normal, recognizer.config.dataset.people):
            recognizer = recognizer_for(load_config(recognizer.config, {"dataset.people": []}))
        model, appearance = replace(self.model, recognizer=recognizer), self.appearance
        faces = self.faces and self.faces.without(person)
        if person not in self.newcomers:
            if faces is None:
                theirs = model.owners == index
                shared, templates = recognizer.forget(model.shared, model.templates, theirs)
                model = replace(model, shared=shared, templates=templates)
            elif recognizer.learns:
                return self._retrained(recognizer, faces, jobs)
            elif appearance:
                appearance = _appearance(recognizer, *faces.with_roles().for_training())
        floors = take(self.floors, np.arange(len(self.people)) != index)
        newcomers = self.newcomers - {person}
        return Gallery(
            model.without(person), newcomers, self.calibration, floors, appearance, faces
        )

    def _retrained(self, recognizer: AnyRecognizer, faces: KeptFaces, jobs: int) -> "Gallery":
        """Train on the faces that had a role in training, and enrol the rest again."""
        faces = faces.with_roles()
        closed_set = self.calibration is None
        gallery = Gallery.train(recognizer, *faces.for_training(), closed_set=closed_set, jobs=jobs)
        later = take(faces, faces.roles == 0)
        for person in dict.fromkeys(later.people.tolist()):
            gallery = gallery.enroll(person, take(later, later.people == person).images)
        return gallery

    def _novelty(self, faces: Sequence[Image]) -> float:
        if self.appearance is None or np.isnan(self._share(1)):  # NaN is across modalities.
            return 1
        return float(np.median(self._compared(faces)[1]))

    def _compared(self, faces: Sequence[Image]) -> tuple[Booleans, Floats]:
        """Shading misleads a weak method, which is one whose floors need a high share."""
        assert self.appearance is not None
        return self.appearance.compare(
            faces, np.fmin(np.maximum(self._share(1), LEAST_SHADING), MOST_SHADING)
        )

    def _share(self, novelty: Any) -> Any:
        """Return the share of its floor that a person with such novel faces would need."""
        assert self.calibration is not None
        return self.calibration.share * (1 + STEEPNESS * np.maximum(novelty - FAMILIAR, 0))

    def _floors_with(self, person: str, faces: FeatureCache, novelty: float) -> Floors:
        """Newcomers from one camera score high against one another, as its strangers will."""
        people = tuple(dict.fromkeys((*self.people, person)))
        floors = concatenate([self.floors, Floors.unknown(len(people) - len(self.people))])
        if self.calibration is None:
            return floors
        calibration, index = self.calibration, people.index(person)
        stranger = rival = float(calibration.at(0.5))
        others = np.array([name in self.newcomers - {person} for name in people])
        if others.any():
            mutual = np.resize(self.model.score(faces).mean(axis=0), len(people))[others]
            by_chance = calibration.at(0.1) - stranger
            beyond_chance = np.maximum(mutual - by_chance, mutual.mean())
            floors.rival[others] = np.fmax(floors.rival[others], beyond_chance)
            rival = max(beyond_chance.max(), stranger)
        own = own_scores(self.model, faces, [np.arange(len(faces))]).item()
        if math.isnan(own):  # Then the usual floor is a score that strangers rarely reach.
            own = rival + float((calibration.at(4e-3) - stranger) / calibration.share)
        floor = Floors(*np.array([own, rival, np.minimum(self._share(novelty), 1)]))
        if not floors.scores[index] >= floor.scores:
            for everybody, value in zip(floors, floor, strict=True):
                everybody[index] = value
        return floors


def _appearance(recognizer: AnyRecognizer, dataset: Dataset, split: Split) -> Appearance:
    like_probes = dataset.in_modality(split.background, PROBE)
    sample = like_probes[evenly_spaced(len(like_probes), APPEARANCE_SAMPLE)]
    return Appearance.of(
        dataset.take(sample).images, dataset.labels[sample], recognizer.config.image.box
    )
