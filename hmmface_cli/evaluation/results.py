"""An evaluation: the trials of one config on one database, and what they add up to."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Floats, Integers, take
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.judging import Judgement
from hmmface_cli.evaluation.metrics import Curve, wilson_interval
from hmmface_cli.evaluation.pairs import Decisions
from hmmface_cli.evaluation.trial import Answers, Trial


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The trials of one config on one database. Rates are fractions."""

    config: Config
    """With the split that was used."""
    dataset: Dataset
    seed: int
    trials: Sequence[Trial]
    distinct_probes: int
    details: "Details | None" = None
    """What became of each image. A sweep keeps only the counts."""
    background: str | None = None
    """The name of another database on which the method was fitted."""
    pairs: Decisions | None = None
    """If the probes were pairs, and the splits their folds."""

    @cached_property
    def rates(self) -> list[float]:
        return [trial.accuracy for trial in self.trials]

    @property
    def accuracy(self) -> float:
        return fmean(self.rates)

    @property
    def interval(self) -> tuple[float, float]:
        """Testing an image again adds no evidence, so this rests on the distinct probes."""
        return wilson_interval(self.accuracy, self.distinct_probes)

    @property
    def standard_deviation(self) -> float | None:
        """Of the splits' rates."""
        return stdev(self.rates) if len(self.trials) > 1 else None

    @property
    def standard_error(self) -> float:
        """Of the accuracy on pairs: from the folds, as LFW defines it, or else binomial."""
        if self.standard_deviation is None:
            return math.sqrt(self.accuracy * (1 - self.accuracy) / self.probes)
        return self.standard_deviation / math.sqrt(len(self.trials))

    @property
    def judgement(self) -> Judgement | None:
        return self.details.judgement if self.details else None

    @property
    def verification(self) -> Curve | None:
        if self.pairs:
            return self.pairs.curve
        return self.judgement.verification if self.judgement else None

    @property
    def confusions(self) -> Counter[tuple[str, str]]:
        """The errors, by the person who was tested and the answer or the other of the pair."""
        person = self.dataset.person_of
        if self.pairs:
            first, second, *_ = take(self.pairs.folds.pairs, ~self.pairs.right)
            return Counter(zip(map(person, first), map(person, second), strict=True))
        counts = Counter[tuple[str, str]]()
        for image, answer, times in self.details.mistakes if self.details else ():
            counts[person(image), answer] += times
        return counts

    @property
    def varied(self) -> bool:
        """Whether there are several splits, each with enough probes to have a rate of its own."""
        return 1 < len(self.trials) < self.probes

    @property
    def extremes(self) -> tuple[float, float]:
        return min(self.rates), max(self.rates)

    @property
    def probes(self) -> int:
        return sum(trial.probes for trial in self.trials)

    @property
    def errors(self) -> int:
        return self.probes - sum(trial.correct for trial in self.trials)

    @property
    def duplicates(self) -> int:
        return sum(trial.duplicates for trial in self.trials)

    @property
    def accuracy_without_duplicates(self) -> float | None:
        """None if every probe is a duplicate of a training image."""
        rates = [
            (trial.correct - trial.duplicates_correct) / (trial.probes - trial.duplicates)
            for trial in self.trials
            if trial.probes > trial.duplicates
        ]
        return fmean(rates) if rates else None

    @property
    def training_ms(self) -> float | None:
        """For one image. A saved model has none."""
        seconds = [each.training_seconds for each in self.trials]
        return None if None in seconds else 1e3 * fmean(each or 0 for each in seconds)

    @property
    def recognition_ms(self) -> float:
        return 1e3 * fmean(trial.recognition_seconds for trial in self.trials)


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


class Details:
    """What became of each image over any number of trials, in memory that does not grow."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._mistakes: Counter[tuple[int, str]] = Counter()
        self._rank_shares = np.zeros(0)
        self.tested = np.zeros(len(dataset.labels), np.int64)
        """How often each image was a probe."""
        self.correct = np.zeros_like(self.tested)
        self.judgement: Judgement | None = None

    def add(self, answers: Answers) -> None:
        wrong = answers.ranks > 1
        self.tested[answers.probes] += 1
        self.correct[answers.probes] += ~wrong
        names = (answers.people[best] for best in answers.best[wrong].tolist())
        self._mistakes.update(zip(answers.probes[wrong].tolist(), names, strict=True))
        places = max(len(answers.people), len(self._rank_shares))
        shares = np.bincount(answers.ranks - 1, minlength=places) / len(answers.ranks)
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
