"""Whether the difference between two methods on the same probes could be chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Integers
from hmmface_cli.evaluation.results import Evaluation

Confusions = Counter[tuple[str, str]]
"""The number of errors, by the person who was tested and the answer."""


class Difference(NamedTuple):
    first: str
    second: str
    difference: float
    """The first's rate less the second's."""
    first_better: int
    """The people on whom the first made fewer errors."""
    second_better: int
    p_value: float
    adjusted_p_value: float


def differences(evaluations: Mapping[str, Evaluation]) -> list[Difference]:
    """Test each two of some evaluations on the same splits."""
    errors = {name: evaluation.confusions for name, evaluation in evaluations.items()}
    pairs = list(combinations(evaluations, 2))
    tests = [paired_test(errors[first], errors[second]) for first, second in pairs]
    adjusted = holm_adjusted([p_value for *_, p_value in tests])
    return [
        Difference(a, b, evaluations[a].accuracy - evaluations[b].accuracy, *test, p_value)
        for (a, b), test, p_value in zip(pairs, tests, adjusted, strict=True)
    ]


def paired_test(first: Confusions, second: Confusions) -> tuple[int, int, float]:
    """Return the people on whom each method did better, and the p-value of the difference.

    The person is the unit, so that testing their images again in other splits proves nothing. But
    people are not independent: two who look alike are mistaken for each other, and one bad
    template draws many people's probes. The total is shrunk by the variance that these add.
    """
    errors = first + second
    gains = {cell: second[cell] - first[cell] for cell in sorted(errors)}
    totals = np.array(_sums(gains, 0), np.int64)
    if not (variance := int(totals @ totals)):
        return 0, 0, 1.0
    mutual = sum(gain * gains.get((b, a), 0) for (a, b), gain in gains.items() if a != b)
    # A true difference inflates this covariance, and taking it out first deflates it: use the mean.
    share = totals.sum() / errors.total()
    residuals = {cell: gain - share * errors[cell] for cell, gain in gains.items()}
    same_answer = (_same_answer(gains) + _same_answer(residuals)) / 2
    shrinkage = math.sqrt(variance / (variance + max(mutual + same_answer, 0)))
    return int((totals > 0).sum()), int((totals < 0).sum()), sign_flip_test(totals, shrinkage)


def _sums(gains: Mapping[tuple[str, str], float], side: int) -> list[float]:
    """Return the total for each person who was tested (side 0), or for each answer (side 1)."""
    sums = defaultdict[str, float](float)
    for cell, gain in gains.items():
        sums[cell[side]] += gain
    return list(sums.values())


def _same_answer(gains: Mapping[tuple[str, str], float]) -> float:
    """Return the covariance between different people's errors that have one answer."""
    return sum(total**2 for total in _sums(gains, 1)) - sum(gain**2 for gain in gains.values())


def sign_flip_test(differences: Integers, shrinkage: float = 1) -> float:
    """Return the exact two-sided p-value of a sum, if each term could have had either sign."""
    sizes = np.abs(differences[differences != 0])
    smaller_side = int(sizes.sum() - shrinkage * abs(differences.sum())) // 2
    chances = np.zeros(smaller_side + 1)  # Of each total of the terms that get that side's sign.
    chances[0] = 1
    for size in sizes:
        chances /= 2
        chances[size:] += chances[:-size].copy()
    return min(2 * float(chances.sum()), 1.0)


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """P-values that hold for the whole family of tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(float(p_value), 1.0) for p_value in adjusted]
