"""Several configs on the same splits, with a paired test of each two."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.metrics import holm_adjusted, sign_flip_test
from hmmface_cli.evaluation.results import Result
from hmmface_cli.evaluation.splits import split_text


class Difference(NamedTuple):
    first: str
    second: str
    difference: float
    """The first's rate less the second's."""
    first_better: int
    """The people of whom the first named more probes rightly."""
    second_better: int
    p_value: float
    adjusted_p_value: float


def common_split(
    configs: Mapping[str, Config], datasets: Mapping[str, Dataset], asked: str | None
) -> str:
    """The split on which all agree, of the same images."""
    texts = {name: split_text(config, datasets[name], asked) for name, config in configs.items()}
    (first, expected), *others = texts.items()
    for name, text in others:
        if _layout(datasets[name]) != _layout(datasets[first]):
            raise InputError(
                f"{first} and {name} read different images; make their dataset keys the same"
                " with --set"
            )
        if text != expected:
            raise InputError(f"{first} has the split {expected} and {name} {text}; give --split")
    return expected


def _layout(dataset: Dataset) -> tuple[object, ...]:
    roles = [images.tolist() for images in dataset.protocol or ()]
    drawn = dataset.digest if dataset.synthetic else None
    return list(dataset.files), dataset.labels.tolist(), roles, drawn


def differences(results: Mapping[str, Result]) -> list[Difference]:
    """The person is the unit, so that testing their images again in other splits proves nothing."""
    correct = {
        name: result.details.correct_by_person for name, result in results.items() if result.details
    }
    pairs = list(combinations(correct, 2))
    gains = [correct[first] - correct[second] for first, second in pairs]
    p_values = [sign_flip_test(gain) for gain in gains]
    tests = zip(pairs, gains, p_values, holm_adjusted(p_values), strict=True)
    return [
        Difference(
            first,
            second,
            results[first].accuracy - results[second].accuracy,
            int(np.count_nonzero(gain > 0)),
            int(np.count_nonzero(gain < 0)),
            p_value,
            adjusted,
        )
        for (first, second), gain, p_value, adjusted in tests
    ]
