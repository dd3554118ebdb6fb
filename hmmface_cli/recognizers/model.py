"""A trained recogniser and its people. Work goes in chunks that do not depend on `jobs`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, check_rows, concatenate, gather, take
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import one_blas_thread, parallel_map
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.recognizer import AnyRecognizer
from hmmface_cli.recognizers.samples import Samples, thinned

CHUNK_BYTES = 8 << 20
PEOPLE_AT_ONCE = 64
PROBES_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Model:
    recognizer: AnyRecognizer
    shared: Any
    people: tuple[str, ...]
    templates: Any
    owners: Integers
    """Each template's index into `people`, in ascending order."""

    @one_blas_thread()
    def score(self, cache: FeatureCache, probes: Integers | None = None, jobs: int = 1) -> Floats:
        """(probes, people): each person's best template. By default every image is a probe."""
        indices = np.arange(len(cache)) if probes is None else probes
        scores = np.empty((len(indices), len(self.people)), np.float32)

        def score_chunk(chunk: slice) -> None:
            features = cache.take(indices[chunk])
            by_template = self.recognizer.score(self.shared, self.templates, features)
            scores[chunk] = best_by_owner(
                self._checked(by_template, len(scores[chunk])), self.owners
            )

        size = min(PROBES_AT_ONCE, CHUNK_BYTES // cache.bytes_per_image)
        list(parallel_map(score_chunk, chunks(len(indices), size), jobs, "Scoring"))
        return scores

    def _checked(self, scores: Any, probes: int) -> Floats:
        method, expected = self.recognizer.config.method, (probes, len(self.owners))
        matrix: Floats = np.asarray(scores)
        if matrix.shape != expected or matrix.dtype.kind not in "biuf":
            raise InputError(
                f"{method}: score returned the shape {matrix.shape} of {matrix.dtype}, and not"
                f" numbers for {expected[0]} probes by {expected[1]} templates"
            )
        if np.isnan(matrix).any():
            raise InputError(f"{method}: score returned NaN")
        return matrix

    def joined(self, other: "Model") -> "Model":
        """With the templates of another model that has the same shared part."""
        people = tuple(dict.fromkeys(self.people + other.people))
        position = {person: index for index, person in enumerate(people)}
        moved = np.array([position[person] for person in other.people], np.intp)
        owners = np.concatenate([self.owners, moved[other.owners]])
        order = np.argsort(owners, kind="stable")
        templates = take(concatenate([self.templates, other.templates]), order)
        return replace(self, people=people, templates=templates, owners=owners[order])

    def without(self, person: str) -> "Model":
        """With one person's templates removed."""
        index = self.people.index(person)
        kept = self.owners != index
        return replace(
            self,
            people=self.people[:index] + self.people[index + 1 :],
            templates=take(self.templates, kept),
            owners=(self.owners - (self.owners > index))[kept],
        )


@one_blas_thread()
def train(
    recognizer: AnyRecognizer,
    cache: FeatureCache,
    dataset: Dataset,
    split: Split,
    jobs: int = 1,
    enroller: Callable[..., Model] | None = None,
) -> Model:
    """Fit on a split's background and enrol its gallery. Its probes are never looked at."""
    recognizer.config.check_people(len(np.unique(dataset.labels[split.gallery])))
    room = max(recognizer.memory_budget // cache.bytes_per_image, 1)
    background = thinned(split.background, dataset.labels, dataset.modalities, room)
    samples = _samples(cache, dataset, background, jobs)
    is_gallery = np.array_equal(background, np.sort(split.gallery))
    if is_gallery and (both := recognizer.fit_and_enroll(samples)):
        shared, templates = both
        people = tuple(dataset.people[label] for label in np.unique(dataset.labels[background]))
        return Model(recognizer, shared, people, templates, np.arange(len(people)))
    shared = recognizer.fit(samples)
    del samples  # Enrolment needs the room.
    return (enroller or enroll)(recognizer, shared, cache, dataset, split.gallery, jobs)


@one_blas_thread()
def enroll(
    recognizer: AnyRecognizer,
    shared: Any,
    cache: FeatureCache,
    dataset: Dataset,
    gallery: Integers,
    jobs: int = 1,
) -> Model:
    """A model of the people in `gallery`, on a shared part that is already fitted."""
    gallery = np.sort(gallery)
    labels, firsts = np.unique(dataset.labels[gallery], return_index=True)
    recognizer.config.check_people(len(labels))
    bounds = np.append(firsts, len(gallery))

    def enroll_chunk(people: slice) -> tuple[Any, Integers]:
        images = gallery[bounds[people.start] : bounds[people.stop]]
        samples = _samples(cache, dataset, images)
        templates, owners = recognizer.enroll(shared, samples), recognizer.owners(samples)
        check_rows(templates, len(owners), f"{recognizer.config.method}: enroll")
        return templates, owners + people.start

    bytes_per_person = cache.bytes_per_image * len(gallery) // len(labels)
    size = min(PEOPLE_AT_ONCE, CHUNK_BYTES // bytes_per_person)
    parts = chunks(len(labels), size if recognizer.enrolls_apart else len(labels))
    templates, owners = gather(parallel_map(enroll_chunk, parts, jobs, "Enrolling"))
    people = tuple(dataset.people[label] for label in labels)
    return Model(recognizer, shared, people, templates, owners)


def best_by_owner(scores: Floats, owners: Integers) -> Floats:
    """(probes, templates) to (probes, people), for owners in ascending order."""
    if len(owners) == owners[-1] + 1:
        return scores
    return np.maximum.reduceat(scores, np.flatnonzero(np.diff(owners, prepend=-1)), axis=1)


def _samples(cache: FeatureCache, dataset: Dataset, images: Integers, jobs: int = 1) -> Samples:
    labels = np.unique(dataset.labels[images], return_inverse=True)[1]
    return Samples(cache.take(images, jobs), labels, take(dataset.modalities, images))
