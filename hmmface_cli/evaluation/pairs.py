"""Verification on a list of pairs, fold by fold, as LFW defines it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers, concatenate, take
from hmmface_cli.core.clock import working_clock
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import one_blas_thread, parallel_map
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.pairs import Pairs
from hmmface_cli.evaluation.background import fit_images
from hmmface_cli.evaluation.metrics import Curve, best_threshold, pair_curve
from hmmface_cli.evaluation.trial import Evaluator, Trial
from hmmface_cli.recognizers.model import best_by_owner
from hmmface_cli.recognizers.samples import Samples

THRESHOLD_PARTS = 10
"""A list without folds is dealt into so many parts, each judged at the others' threshold."""

MAX_FOLDS = 100
PAIRS_AT_ONCE = 1024
ENROLLED_AT_ONCE = 64
PROBES_AT_ONCE = 16


class Background(NamedTuple):
    """The images that a fold learns from, which may repeat, and their labels in order."""

    images: Integers
    labels: Integers


@dataclass(frozen=True, eq=False)
class PairFolds:
    """A list of pairs as a protocol. Each first image is enrolled, and each second is a probe."""

    text: str
    pairs: Pairs
    dataset: Dataset
    restricted: bool = False
    """Whether to learn from the other folds' pairs alone, without names."""

    def __post_init__(self) -> None:
        if self.pairs.same.all() or not self.pairs.same.any():
            raise InputError(f"{self.text}: needs pairs of one person and pairs of two people")
        if len(self) > MAX_FOLDS:
            raise InputError(f"{self.text}: more than the limit of {MAX_FOLDS} folds")
        if self.restricted and len(self) == 1:
            raise InputError(f"--restricted learns from the other folds, and {self.text} has none")

    def __len__(self) -> int:
        return int(self.pairs.folds.max()) + 1

    def __getitem__(self, fold: int) -> Pairs:
        return take(self.pairs, self.pairs.folds == range(len(self))[fold])

    @cached_property
    def probes(self) -> Integers:
        return np.unique(self.pairs.second)

    @cached_property
    def digest(self) -> str:
        arrays = (*self.pairs, np.array(self.restricted))
        return hashlib.sha256(b"|".join(array.tobytes() for array in arrays)).hexdigest()

    @cached_property
    def share_people(self) -> bool:
        """Whether anybody is in several folds."""
        each = [len(self._people(self[fold])) for fold in range(len(self))]
        return sum(each) > len(self._people(self.pairs))

    def images(self, *, with_background: bool) -> Integers:
        """Return every image that is tested, and optionally those that are learnt from."""
        folds = range(len(self) if with_background else 0)
        backgrounds = (self.background(fold).images for fold in folds)
        return np.unique(np.concatenate([self.pairs.first, self.pairs.second, *backgrounds]))

    def background(self, fold: int) -> Background:
        """Return the other folds' people, or everybody else if there are none.

        It leaves out this fold's people, and copies of their photographs under other names.
        """
        tested, labels, groups = self[fold], self.dataset.labels, self.dataset.duplicate_groups
        allowed = ~np.isin(labels, self._people(tested))
        allowed &= ~np.isin(groups, groups[~allowed])
        if self.restricted:
            return _anonymous(
                take(self.pairs, allowed[self.pairs.first] & allowed[self.pairs.second])
            )
        listed = allowed & np.isin(labels, self._people(self.pairs))
        images = np.flatnonzero(listed if listed.any() else allowed)
        return Background(images, labels[images])

    def _people(self, pairs: Pairs) -> Integers:
        return np.unique(self.dataset.labels[np.append(pairs.first, pairs.second)])


def _anonymous(pairs: Pairs) -> Background:
    """Make a person of each matched pair, and of each further image of the mismatched pairs."""
    images = np.stack([pairs.first, pairs.second], axis=1)
    matched = images[pairs.same]
    single = np.setdiff1d(images, matched)
    sizes = np.repeat([2, 1], [len(matched), len(single)])
    return Background(np.append(matched, single), np.repeat(np.arange(len(sizes)), sizes))


def run_fold(evaluator: Evaluator, folds: PairFolds, fold: int, jobs: int = 1) -> Trial:
    """Fit without a fold's people, and score its pairs. `decide` then counts the right answers."""
    recognizer, features, pairs = evaluator.recognizer, evaluator.features, folds[fold]
    shared, learnt, training_seconds = None, 0, None
    if evaluator.background is not None:
        shared = evaluator.background.shared
    elif recognizer.learns:
        images, labels = folds.background(fold)
        if not len(images):
            raise InputError(
                f"{folds.text}: {recognizer.config.method} must learn from people who are not"
                " tested, and a fold leaves none; give --background DB"
            )
        started, learnt = working_clock(), len(np.unique(images))
        modalities = take(evaluator.dataset.modalities, images)
        shared = fit_images(recognizer, features, images, labels, modalities, jobs)
        training_seconds = (working_clock() - started) / learnt + features.seconds_per_image

    started, scores = working_clock(), np.empty(len(pairs.same), np.float32)
    order = np.argsort(pairs.first, kind="stable")
    for part in (order[chunk] for chunk in chunks(len(order), PAIRS_AT_ONCE)):
        scores[part] = _scores(evaluator, shared, pairs.first[part], pairs.second[part], jobs)
    seconds = (working_clock() - started) / len(np.union1d(pairs.first, pairs.second))
    return Trial(
        correct=0,
        probes=len(scores),
        training_images=learnt,
        training_seconds=training_seconds,
        recognition_seconds=seconds + evaluator.probe_features.seconds_per_image,
        pair_scores=np.nan_to_num(scores, nan=float(np.finfo(np.float32).min)).tolist(),
    )


@one_blas_thread()
def _scores(
    evaluator: Evaluator, shared: Any, first: Integers, second: Integers, jobs: int
) -> Floats:
    """Enrol each first image once, and score each second image once, with few others' templates."""
    recognizer = evaluator.recognizer
    gallery, columns = np.unique(first, return_inverse=True)
    probes, rows = np.unique(second, return_inverse=True)
    scores = np.empty(len(first), np.float32)

    def enroll_chunk(chunk: slice) -> tuple[Any, Integers]:
        images = gallery[chunk]
        modalities = take(evaluator.dataset.modalities, images)
        samples = Samples(evaluator.features.take(images), np.arange(len(images)), modalities)
        return recognizer.enroll(shared, samples), recognizer.owners(samples) + chunk.start

    def score_chunk(chunk: slice) -> None:
        listed = np.flatnonzero((chunk.start <= rows) & (rows < chunk.stop))
        people, places = np.unique(columns[listed], return_inverse=True)
        own = np.flatnonzero(np.isin(owners, people))
        features = evaluator.probe_features.take(probes[chunk])
        by_template = recognizer.score(shared, take(templates, own), features)
        by_person = best_by_owner(by_template, people.searchsorted(owners[own]))
        scores[listed] = by_person[rows[listed] - chunk.start, places]

    # Templates that are trained against each other would learn from other pairs' pictures.
    parts = chunks(len(gallery), ENROLLED_AT_ONCE if recognizer.enrolls_apart else 1)
    templates, owners = concatenate(list(parallel_map(enroll_chunk, parts, jobs)))
    list(parallel_map(score_chunk, chunks(len(probes), PROBES_AT_ONCE), jobs))
    return scores


@dataclass(frozen=True, eq=False)
class Decisions:
    """Each pair's score, and the threshold that the other folds chose for it."""

    folds: PairFolds
    scores: Floats
    thresholds: Floats

    @property
    def right(self) -> Booleans:
        right: Booleans = (self.scores >= self.thresholds) == self.folds.pairs.same
        return right

    @cached_property
    def curve(self) -> Curve:
        """The ROC of all folds' scores together."""
        return pair_curve(self.scores, self.folds.pairs.same)


def decide(folds: PairFolds, trials: Sequence[Trial]) -> tuple[Decisions, list[Trial]]:
    """Judge each fold at the threshold that is best on the others, and fill in its counts."""
    same, parts = folds.pairs.same, folds.pairs.folds
    scores, thresholds = np.empty((2, len(same)))
    for fold, trial in enumerate(trials):
        scores[parts == fold] = trial.pair_scores
    if len(folds) == 1:
        parts = np.argsort(np.argsort(same, kind="stable")) % THRESHOLD_PARTS
    for part in np.unique(parts):
        thresholds[parts == part] = best_threshold(scores[parts != part], same[parts != part])

    def counted(fold: int, trial: Trial) -> Trial:
        own = folds.pairs.folds == fold
        right = (scores >= np.where(own, thresholds, thresholds[own][0])) == same
        validated = int(right[~own].sum()) if len(folds) > 1 else None
        return trial._replace(correct=int(right[own].sum()), validated=validated, pair_scores=None)

    return Decisions(folds, scores, thresholds), [counted(*each) for each in enumerate(trials)]
