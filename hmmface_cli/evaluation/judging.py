"""Verification and open-set identification over the trials of an evaluation."""

import math
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Integers
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.evaluation.metrics import Curve, open_set, verification
from hmmface_cli.evaluation.trial import Scores

_STRANGERS_STREAM = 1


class Judgement(NamedTuple):
    """The metrics that need a threshold, as means over score matrices."""

    verification: Curve | None
    open_set: Curve | None
    strangers: int
    """How many people were not enrolled for `open_set`."""
    scores: Scores
    """The first score matrix."""


class Judge:
    """Averages the curves of score matrices, each of which comes in some number of `parts`."""

    def __init__(self, parts: int) -> None:
        self._parts = parts
        self._closed: list[Scores] = []
        self._open: list[Scores] = []
        self._verification, self._open_set = _MeanCurve(), _MeanCurve()
        self._first: Scores | None = None

    def add(self, closed: Scores, with_strangers: Scores) -> None:
        self._closed.append(closed)
        self._open.append(with_strangers)
        if len(self._closed) < self._parts:
            return
        closed, with_strangers = _joined(self._closed), _joined(self._open)
        self._closed, self._open = [], []
        self._first = self._first or closed
        self._verification.add(verification(closed.matrix, closed.truth))
        self._open_set.add(open_set(with_strangers.matrix, with_strangers.truth))

    def judgement(self, strangers: int) -> Judgement:
        assert self._first is not None
        return Judgement(self._verification.mean, self._open_set.mean, strangers, self._first)


def stranger_count(dataset: Dataset, split: Split, asked: int | None) -> int:
    """How many people to hold out: by default a quarter, so long as two stay enrolled."""
    enrolled = len(np.unique(dataset.labels[split.gallery]))
    if asked is None:
        return max(min(math.ceil(enrolled / 4), enrolled - 2), 0)
    if asked > max(enrolled - 2, 0):
        raise InputError(f"--strangers {asked}: two of the {enrolled} people must stay enrolled")
    return asked


def without_strangers(dataset: Dataset, split: Split, count: int, seed: int, draw: int) -> Split:
    """The same probes, with nothing to learn about some people."""
    random = np.random.default_rng([seed, draw, _STRANGERS_STREAM])
    strangers = random.permutation(np.unique(dataset.labels[split.gallery]))[:-1][:count]

    def kept(images: Integers) -> Integers:
        return images[~np.isin(dataset.labels[images], strangers)]

    return Split(kept(split.background), kept(split.gallery), split.probes)


def _joined(parts: list[Scores]) -> Scores:
    if len(parts) == 1:
        return parts[0]
    matrices, probes, people, truth = zip(*parts, strict=True)
    return Scores(np.vstack(matrices), np.hstack(probes), people[0], np.hstack(truth))


class _MeanCurve:
    def __init__(self) -> None:
        self.mean: Curve | None = None
        self._count = 0

    def add(self, curve: Curve | None) -> None:
        if curve is not None:
            self._count += 1
            pairs = zip(self.mean or curve, curve, strict=True)
            self.mean = Curve._make(old + (new - old) / self._count for old, new in pairs)  # type: ignore[operator]
