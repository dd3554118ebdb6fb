"""From the scores of strangers to the threshold that holds a false accept rate.

A stranger is accepted if any enrolled person matches, so the rate is at most the sum of the
rates for each person. One curve of score against that single rate therefore serves a gallery of
any size, and `verify` too.
"""

from typing import NamedTuple

import numpy as np

from hmmface_cli.arrays import Floats, Integers, stored

RATES = np.logspace(0, -14, 141)


@stored("calibration")
class Calibration(NamedTuple):
    """The score that a stranger exceeds, against one person, at each of `rates`."""

    rates: Floats
    trained: Floats
    """Against a person who helped to fit the shared part."""
    newcomers: Floats
    """Against a person who did not: the method has never learnt to tell them from others."""
    templates_per_person: Floats
    images_per_person: Floats

    def threshold(self, rate: float, templates: Integers, newcomer: Integers) -> float:
        """For people who have these numbers of templates, and are newcomers or not."""
        chances = np.maximum(templates / self.templates_per_person, 1)
        scores = np.union1d(self.trained, self.newcomers)
        accepted = sum(
            chances[newcomer == kind].sum() * np.exp(np.interp(scores, curve, np.log(self.rates)))
            for kind, curve in enumerate([self.trained, self.newcomers])
        )
        return float(np.interp(-np.log(rate), -np.log(accepted), scores))


def tail_curve(scores: Floats, pairs: Integers, probes: int) -> Floats:
    """The score exceeded at each of `RATES`. `pairs` numbers the two people behind each score."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order].astype(np.float64)
    count = min(max(probes // 2, 10), len(scores) // 4)
    start, start_rate = ranked[count], count / len(scores)
    spread = np.mean(ranked[:count] - start)
    evidence = len(np.unique(pairs[order[:count]]))
    observed = np.interp(RATES * len(scores), np.arange(len(scores)), ranked)
    extended = start + spread * evidence * ((start_rate / RATES) ** (1 / evidence) - 1)
    return np.where(RATES >= start_rate, observed, extended)
