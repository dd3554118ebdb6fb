"""From the scores of strangers to thresholds that hold a false accept rate.

A stranger is accepted if anybody matches, so the rate is at most the sum of the rates for each
person. One curve of score against that single rate therefore serves a gallery of any size.

The curve knows only the training pictures. Two pictures also score higher for sharing a camera or
a light, so each person has a floor too: part of the way up to what their own pictures score.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, stored
from hmmface_cli.core.errors import InputError

DEFAULT_RATE = 0.02
MIN_RATE = 1e-6
RATES = np.logspace(0, -14, 141)
CAUTION = 0.8
"""A threshold that errs low lets in more strangers than one that errs high keeps out."""

TAIL_PEOPLE = 10
"""The scores of fewer people do not show the shape of their tail."""
TAIL_SCORES = 150

UNCALIBRATED = (
    "this model has no threshold for strangers: train it again without --closed-set, give"
    " --threshold SCORE, or identify with --closed-set, which also shows the scores"
)


@stored("calibration")
class Calibration(NamedTuple):
    """The score that a stranger exceeds, against one person, at each of `rates`."""

    rates: Floats
    trained: Floats
    """Against a person from whom the shared part was learnt."""
    newcomers: Floats
    """Against anybody else, whom the method has never learnt to tell from other people."""
    templates_per_person: Floats
    images_per_person: Floats
    share: Floats = np.array(0.6)
    """The share of a newcomer's floor, if their pictures are like the training pictures."""

    def check(self) -> None:
        counts = np.array([self.templates_per_person.item(), self.images_per_person.item()])
        if not ((counts >= 1).all() and (counts < 1e7).all() and self.share.shape == ()):
            raise ValueError("a person has at least one template and one image")

    def at(self, rate: float, newcomers: Booleans | bool = True) -> Floats:
        """Return the score that a stranger exceeds at this rate, for each of `newcomers`."""
        trained, newcomer = (
            np.interp(-np.log(rate), -np.log(self.rates), curve)
            for curve in (self.trained, self.newcomers)
        )
        scores: Floats = np.where(newcomers, newcomer, trained)
        return scores


@stored("floors")
class Floors(NamedTuple):
    """For each person, the least threshold: a `share` of the way from `rival` to `own`."""

    own: Floats
    """The mean score of their pictures, each against the others. NaN where it is unknown."""
    rival: Floats
    """The mean score of a stranger, or of the newcomer most like them if that is higher."""
    share: Floats

    @staticmethod
    def unknown(people: int) -> "Floors":
        return Floors(*np.full((3, people), np.nan))

    @property
    def scores(self) -> Floats:
        scores: Floats = self.rival + self.share * np.maximum(self.own - self.rival, 0)
        return scores


def thresholds_for(
    calibration: Calibration, chances: float, newcomers: Booleans, floors: Floats, rate: float
) -> Floats:
    """Return each person's threshold, such that `chances` comparisons accept `rate` of strangers.

    The `floors` hold at the default rate, and move with the curve at any other.
    """
    if not MIN_RATE <= rate < 1:
        raise InputError(
            f"the false accept rate should be a fraction from {MIN_RATE:f} to below 1,"
            f" such as 0.01 for 1%, not {rate:g}"
        )
    raised = np.fmax(floors - calibration.at(DEFAULT_RATE / chances, newcomers), 0)
    return calibration.at(rate / chances, newcomers) + raised


def tail_curve(scores: Floats, probes: int, people: int) -> Floats:
    """Return the score exceeded at each of `RATES`, from the probes of so many strangers.

    The highest scores come from a few look-alikes and are too few to count on, so an exponential
    tail is fitted to them. With very few people, a normal distribution is fitted to all the
    scores. Either is widened where it rests on little.
    """
    ranked, aims = np.sort(scores)[::-1].astype(np.float64), CAUTION * RATES
    if people < TAIL_PEOPLE:
        spread = ranked.std(ddof=1) * (1 + 1 / (people * (people - 1)) + 2 / len(ranked))
        normal: Floats = ranked.mean() - spread * np.array(list(map(NormalDist().inv_cdf, aims)))
        return normal
    count = min(max(probes // 2, 10), len(ranked) // 4, TAIL_SCORES)
    start, start_rate = ranked[count], count / len(ranked)
    spread = np.mean(ranked[:count] - start) * (1 + 1.5 / people)
    observed = np.interp(aims * len(ranked), np.arange(len(ranked)), ranked)
    return np.where(aims >= start_rate, observed, start + spread * np.log(start_rate / aims))
