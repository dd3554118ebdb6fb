"""What became of each image over any number of trials, in memory that does not grow with them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.metrics import Curve
from hmmface_cli.evaluation.trials import Scores, Trial


class Mistake(NamedTuple):
    image: int
    answer: str
    times: int


class GroupRate(NamedTuple):
    name: str
    correct: int
    probes: int

    @property
    def rate(self) -> float:
        return self.correct / self.probes


class Judgement(NamedTuple):
    """The metrics that need a threshold, as means over score matrices."""

    verification: Curve | None
    open_set: Curve | None
    strangers: int
    """How many people were not enrolled for `open_set`."""
    scores: Scores
    """The first score matrix."""


class Details:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._mistakes: Counter[tuple[int, str]] = Counter()
        self._rank_shares = np.zeros(0)
        self.tested = np.zeros(len(dataset.labels), np.int64)
        """How often each image was a probe."""
        self.correct = np.zeros_like(self.tested)
        self.judgement: Judgement | None = None

    def add(self, trial: Trial) -> None:
        wrong = trial.ranks > 1
        self.tested[trial.probes] += 1
        self.correct[trial.probes] += ~wrong
        answers = (trial.people[answer] for answer in trial.answers[wrong].tolist())
        self._mistakes.update(zip(trial.probes[wrong].tolist(), answers, strict=True))
        places = max(len(trial.people), len(self._rank_shares))
        shares = np.bincount(trial.ranks - 1, minlength=places) / len(trial.ranks)
        shares[: len(self._rank_shares)] += self._rank_shares
        self._rank_shares = shares

    @property
    def cmc(self) -> Floats:
        """The share of probes whose person is among the best 1, 2, 3 and so on."""
        totals = np.cumsum(self._rank_shares)
        cmc: Floats = totals / totals[-1]
        return cmc

    @property
    def mistakes(self) -> list[Mistake]:
        """The commonest first."""
        found = [Mistake(image, answer, times) for (image, answer), times in self._mistakes.items()]
        return sorted(found, key=lambda mistake: (-mistake.times, mistake.image, mistake.answer))

    @property
    def correct_by_person(self) -> Integers:
        return np.bincount(self._dataset.labels, self.correct).astype(np.int64)

    @property
    def people(self) -> list[GroupRate]:
        return self._rates(self._dataset.people, self._dataset.labels)

    @property
    def conditions(self) -> list[GroupRate]:
        conditions = self._dataset.conditions or ()
        place = {name: index for index, name in enumerate(dict.fromkeys(conditions))}
        return self._rates(list(place), [place[name] for name in conditions]) if place else []

    @property
    def confusion(self) -> tuple[list[str], dict[str, Counter[str]]]:
        """The answers' names, and for each person who was tested how often each was given."""
        counts = {name: Counter({name: correct}) for name, correct, _ in self.people}
        for image, answer, times in self.mistakes:
            counts[self._dataset.person_of(image)][answer] += times
        return list(dict.fromkeys([*counts, *(answer for _, answer in self._mistakes)])), counts

    def _rates(self, names: Sequence[str], groups: Sequence[int] | Integers) -> list[GroupRate]:
        correct, tested = (np.bincount(groups, counts) for counts in (self.correct, self.tested))
        rates = map(GroupRate, names, map(int, correct), map(int, tested))
        return [rate for rate in rates if rate.probes]
