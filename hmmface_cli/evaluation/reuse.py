"""Two stand-ins for `enroll` that save the work which one split repeats from another.

Neither changes a score. Each adds the time that it saves to the working clock, so that the times
for one image stay those of the method.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, concatenate, leaves, take
from hmmface_cli.core.clock import set_working_clock, working_clock
from hmmface_cli.core.executor import one_blas_thread, parallel_map
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.splits import Splits
from hmmface_cli.evaluation.trial import Evaluator
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import PROBES_AT_ONCE, Model, enroll
from hmmface_cli.recognizers.recognizer import AnyRecognizer

MOST_SCORES_KEPT = 16 << 20


def reusing(evaluator: Evaluator, splits: Splits, jobs: int) -> Evaluator:
    """Return the evaluator with whichever stand-in suits these splits."""
    recognizer, images, first = evaluator.recognizer, len(evaluator.dataset.labels), splits[0]
    if len(splits) < 2 or not recognizer.enrolls_apart:
        return evaluator
    fixed = evaluator.background is not None or not recognizer.learns
    asked = len(splits) * len(first.gallery) * len(first.probes)
    pays = images * (images - 1) <= min(asked, MOST_SCORES_KEPT)
    if (
        fixed
        and recognizer.template_per_image
        and recognizer.pairwise
        and pays
        and evaluator.degraded is None
    ):
        return evaluator._replace(enroll=ScoreTable(evaluator, jobs).enroll)
    if len(first.probes) == 1:
        return evaluator._replace(enroll=ChangesOnly().enroll)
    return evaluator


class ScoreTable:
    """Every image's score against every other, for a method that no split teaches anything."""

    @one_blas_thread()
    def __init__(self, evaluator: Evaluator, jobs: int) -> None:
        recognizer, dataset, features = evaluator[:3]
        shared, images = evaluator.background and evaluator.background.shared, len(dataset.labels)
        every, started = np.arange(images), working_clock()
        model = enroll(recognizer, shared, features, dataset, every, jobs)
        self._enrolment_seconds = (working_clock() - started) / images

        def score(chunk: slice) -> Floats:
            scores = recognizer.score(shared, model.templates, features.take(every[chunk]))
            return np.asarray(scores, np.float32)

        started = working_clock()
        self.scores = np.vstack(list(parallel_map(score, chunks(images, PROBES_AT_ONCE), jobs)))
        """(probes, templates)"""
        self.seconds = (working_clock() - started) / images**2

    def enroll(
        self,
        recognizer: AnyRecognizer,
        shared: Any,
        cache: FeatureCache,
        dataset: Dataset,
        gallery: Integers,
        jobs: int = 1,
    ) -> Model:
        gallery = np.sort(gallery)
        labels = dataset.labels[gallery]
        enrolled = np.flatnonzero(np.bincount(labels))
        everybody = len(enrolled) == len(dataset.people)
        people = dataset.people if everybody else tuple(dataset.people[each] for each in enrolled)
        set_working_clock(working_clock() + self._enrolment_seconds * len(gallery))
        return _TabledModel(recognizer, self, people, gallery, enrolled.searchsorted(labels))


@dataclass(frozen=True, eq=False)
class _TabledModel(Model):
    """Its shared part is a `ScoreTable`, and its templates are the indices of images."""

    def score(self, cache: FeatureCache, probes: Integers | None = None, jobs: int = 1) -> Floats:
        started, table, counts = working_clock(), self.shared, np.bincount(self.owners)
        rows = table.scores[probes]
        # Each person's first image, second image and so on. Those with fewer repeat their last.
        turns = np.minimum(np.arange(counts.max())[:, None], counts - 1) + counts.cumsum() - counts
        scores: Floats = rows[:, self.templates[turns[0]]]
        for turn in turns[1:]:
            np.maximum(scores, rows[:, self.templates[turn]], out=scores)
        set_working_clock(started + table.seconds * len(scores) * len(self.templates))
        return scores


class _Enrolment(NamedTuple):
    model: Model
    gallery: Integers
    seconds: float


class ChangesOnly:
    """Enrols only the people whose images differ from the last time, as in leave-one-out."""

    def __init__(self) -> None:
        self._last: dict[bytes, _Enrolment] = {}
        """By the people who were enrolled, as open-set identification has fewer."""

    def enroll(
        self,
        recognizer: AnyRecognizer,
        shared: Any,
        cache: FeatureCache,
        dataset: Dataset,
        gallery: Integers,
        jobs: int = 1,
    ) -> Model:
        labels, started = dataset.labels, working_clock()
        people = np.unique(labels[gallery])
        last = self._last.get(key := people.tobytes())
        if last is None or not _equal(*map(recognizer.used_to_enroll, (shared, last.model.shared))):
            model = enroll(recognizer, shared, cache, dataset, gallery, jobs)
            self._last[key] = _Enrolment(model, gallery, working_clock() - started)
            return model
        model = replace(last.model, shared=shared)
        if len(changed := np.unique(labels[np.setxor1d(gallery, last.gallery)])):
            own = gallery[np.isin(labels[gallery], changed)]
            new = enroll(recognizer, shared, cache, dataset, own, jobs)
            model = _replaced(model, new, people.searchsorted(changed))
        self._last[key] = last._replace(model=model, gallery=gallery)
        set_working_clock(started + last.seconds)
        return model


def _replaced(model: Model, new: Model, places: Integers) -> Model:
    """Return `model` with the templates of `new` for the people at some places."""
    owners = np.concatenate([model.owners, places[new.owners]])
    kept = np.flatnonzero(np.append(~np.isin(model.owners, places), np.ones_like(new.owners, bool)))
    order = kept[np.argsort(owners[kept], kind="stable")]
    templates = take(concatenate([model.templates, new.templates]), order)
    return replace(model, templates=templates, owners=owners[order])


def _equal(one: Any, other: Any) -> bool:
    first, second = list(leaves(one)), list(leaves(other))
    return len(first) == len(second) and all(map(np.array_equal, first, second))
