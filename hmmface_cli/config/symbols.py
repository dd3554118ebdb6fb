"""The fixed rule that turns a number of symbols into settings. It never looks at accuracy."""

import math
from functools import cache
from typing import Any

from hmmface_cli.config.base import Config
from hmmface_cli.config.markov import MAX_SYMBOLS, MarkovConfig
from hmmface_cli.errors import InputError


def symbol_overrides(config: Config, count: int) -> dict[str, Any]:
    """Overrides that give `config` exactly `count` symbols.

    Of all the ways to write `count` as a product of levels, this takes the one whose proportions
    are closest to the config's own, by least squares of their logarithms.
    """
    if not isinstance(config, MarkovConfig) or config.model.emissions != "discrete":
        raise InputError("only an HMM with discrete emissions has symbols; try -c paper")
    if not 1 <= count <= MAX_SYMBOLS:
        raise InputError(f"the number of symbols must be from 1 to {MAX_SYMBOLS:,}, not {count}")
    if not config.uniform:
        return {"quantization.symbols": count}
    _, levels = _closest_factors(count, tuple(config.levels))
    return {"quantization.levels": dict(zip(config.feature_names, levels, strict=True))}


@cache
def _closest_factors(count: int, like: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
    if len(like) == 1:
        return math.log(count / like[0]) ** 2, (count,)
    small = [factor for factor in range(1, math.isqrt(count) + 1) if count % factor == 0]
    candidates = []
    for factor in {*small, *(count // factor for factor in small)}:
        cost, rest = _closest_factors(count // factor, like[1:])
        candidates.append((cost + math.log(factor / like[0]) ** 2, (factor, *rest)))
    return min(candidates)
