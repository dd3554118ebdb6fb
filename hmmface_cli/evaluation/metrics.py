"""Metrics, which read nothing but scores. docs/evaluation.md defines each."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers
from hmmface_cli.core.indices import chunks

FALSE_RATES = np.array([float(f"{10 ** (step / 40):.4g}") for step in range(-240, 1)])
"""Where curves are sampled: forty steps to each power of ten, from one in a million to 1."""

QUOTED_FALSE_RATES = (0.1, 0.01, 0.001, 0.0001)

_SCORES_AT_ONCE = 4 << 20
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


class Curve(NamedTuple):
    """How many rightful claims a threshold accepts, against how many false ones."""

    accepted: Floats
    """The best share of rightful claims that can be accepted at each of `FALSE_RATES`."""
    equal_error_rate: float
    area: float
    false_claims: float
    """No false rate below one in this many can be measured."""

    def at(self, false_rate: float) -> float | None:
        """The share accepted at one of `FALSE_RATES`, if there are enough false claims to tell."""
        if false_rate * self.false_claims < 1:
            return None
        return float(self.accepted[np.searchsorted(FALSE_RATES, false_rate)])


def ranks_of(scores: Floats, truth: Integers, answers: Integers) -> Integers:
    """The right person's place in each row, from 1. A tie goes to the first, as in `argmax`."""
    ranks = np.ones(len(truth), np.intp)
    wrong = np.flatnonzero(answers != truth)
    for chunk in chunks(len(wrong), _SCORES_AT_ONCE // scores.shape[1]):
        rows = wrong[chunk]
        others, right = scores[rows], scores[rows, truth[rows], None]
        earlier = np.arange(scores.shape[1]) < truth[rows, None]
        ahead = np.where(earlier, others >= right, others > right)
        ranks[rows] += np.maximum(np.count_nonzero(ahead, axis=1), 1)
    return ranks


def verification(scores: Floats, truth: Integers) -> Curve | None:
    """Each probe claims to be each person in turn. `truth` is -1 for a stranger."""
    known = np.flatnonzero(truth >= 0)
    if not 0 < len(known) < scores.size:
        return None

    def impostors() -> Iterator[Floats]:
        for rows in chunks(len(scores), _SCORES_AT_ONCE // scores.shape[1]):
            yield scores[rows][np.arange(scores.shape[1]) != truth[rows, None]]

    return _curve(scores[known, truth[known]], impostors(), len(known))


def open_set(scores: Floats, truth: Integers) -> Curve | None:
    """A probe gets its best match's name if the score passes the threshold, and else none."""
    best, strangers = scores.max(axis=1), truth < 0
    if strangers.all() or not strangers.any():
        return None
    named = scores.argmax(axis=1) == truth
    return _curve(best[named], [best[strangers]], int(np.count_nonzero(~strangers)))


def pair_curve(scores: Floats, same: Booleans) -> Curve:
    """Return the ROC of pairs, of which some are the `same` person."""
    return _curve(scores[same], [scores[~same]], int(np.count_nonzero(same)))


def best_threshold(scores: Floats, same: Booleans) -> float:
    """Return the lowest threshold that judges the most pairs rightly, midway between two scores."""
    values, places = np.unique(scores, return_inverse=True)
    gains = np.append(0, np.cumsum(np.bincount(places, np.where(same, -1, 1))))
    middles = values[:-1] / 2 + values[1:] / 2
    return float(
        np.concatenate([values[:1], middles, np.nextafter(values[-1:], np.inf)])[gains.argmax()]
    )


def _curve(rightful: Floats, false: Iterable[Floats], claims: int) -> Curve:
    """Only a threshold at a rightful score can be the best for its false rate.

    Of the `claims`, those missing from `rightful` are lost at any threshold.
    """
    thresholds = np.sort(rightful)[::-1]
    reaching, exceeding, total = np.zeros(len(thresholds)), np.zeros(len(thresholds)), 0
    for part in map(np.sort, false):
        reaching += len(part) - np.searchsorted(part, thresholds, "left")
        exceeding += len(part) - np.searchsorted(part, thresholds, "right")
        total += len(part)
    false_rates = reaching / total
    # The ROC's corners: before and after each threshold. Between them, a tie is a slanted line.
    before, after = (np.searchsorted(-thresholds, -thresholds, side) for side in _SIDES)
    distinct = before == np.arange(len(thresholds))
    x = np.r_[0, np.c_[exceeding, reaching][distinct].ravel() / total, 1]
    y = np.r_[0, np.c_[before, after][distinct].ravel(), len(thresholds)] / claims
    return Curve(
        accepted=np.searchsorted(false_rates, FALSE_RATES, "right") / claims,
        equal_error_rate=float(np.interp(1, x + y, x)),
        area=float(np.sum(1 - (reaching + exceeding) / (2 * total)) / claims),
        false_claims=total,
    )


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """The 95% interval of a rate that rests on `count` images."""
    weight = 1.959964**2 / count
    centre = (rate + weight / 2) / (1 + weight)
    half = (weight * (rate * (1 - rate) + weight / 4)) ** 0.5 / (1 + weight)
    return max(min(centre - half, rate), 0.0), min(max(centre + half, rate), 1.0)
