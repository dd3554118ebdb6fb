"""From the scores of strangers to the thresholds that hold a false accept rate.

A stranger is accepted if anybody matches, so the rate is at most the sum of the rates for each
person. One curve of score against that single rate therefore serves a gallery of any size, and
`verify` too.
"""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers, stored
from hmmface_cli.core.errors import InputError

DEFAULT_RATE = 0.02
MIN_RATE = 1e-6
RATES = np.logspace(0, -14, 141)
CAUTION = 0.8
"""A threshold that errs low lets in more strangers than one that errs high keeps out."""
TAIL_SCORES = 150

MIN_PEOPLE = 5
MIN_IMAGES = 10
UNCALIBRATED = (
    "this model has no threshold for strangers, as it was trained for a closed set or on too few"
    f" images to calibrate one (that takes {MIN_PEOPLE} people, and {MIN_IMAGES} images in all);"
    " give --threshold SCORE, or identify with --closed-set, which also shows the scores"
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


def thresholds_for(
    calibration: Calibration | None,
    templates: Integers,
    newcomers: Booleans,
    rate: float | None = None,
    threshold: float | None = None,
) -> Floats:
    """One for each person: `threshold`, or such that together they accept `rate` of strangers.

    `templates` counts each person's templates, and `newcomers` marks those people.
    """
    if threshold is not None:
        if rate is not None:
            raise InputError("give a threshold or a false accept rate, not both")
        if not np.isfinite(threshold):
            raise InputError(f"the threshold should be a finite number, not {threshold}")
        return np.full(len(templates), float(threshold))
    rate = DEFAULT_RATE if rate is None else rate
    if not MIN_RATE <= rate < 1:
        raise InputError(
            f"the false accept rate should be a fraction from {MIN_RATE:f} to below 1,"
            f" such as 0.01 for 1%, not {rate:g}"
        )
    if calibration is None:
        raise InputError(UNCALIBRATED)
    chances = np.maximum(templates / calibration.templates_per_person, 1).sum()
    trained, newcomer = (
        np.interp(np.log(chances / rate), -np.log(calibration.rates), curve)
        for curve in (calibration.trained, calibration.newcomers)
    )
    thresholds: Floats = np.where(newcomers, newcomer, trained)
    return thresholds


def tail_curve(scores: Floats, probes: int, people: int) -> Floats:
    """The score exceeded at each of `RATES`, from the scores of so many strangers' probes.

    The highest scores come from a few look-alikes and are too few to count on, so an exponential
    tail is fitted to them, and widened where it rests on few people.
    """
    ranked = np.sort(scores)[::-1].astype(np.float64)
    count = min(max(probes // 2, 10), len(ranked) // 4, TAIL_SCORES)
    start, start_rate = ranked[count], count / len(ranked)
    spread = np.mean(ranked[:count] - start) * (1 + 1.5 / people)
    aims = CAUTION * RATES
    observed = np.interp(aims * len(ranked), np.arange(len(ranked)), ranked)
    return np.where(aims >= start_rate, observed, start + spread * np.log(start_rate / aims))
