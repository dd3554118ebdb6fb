"""The fixed rule that turns a number of symbols into levels. It never looks at accuracy."""

import math
from collections.abc import Sequence
from functools import cache


def closest_factors(count: int, like: Sequence[int]) -> list[int]:
    """The factors of `count` that are closest to `like`, by least squares of their logarithms."""
    return list(_closest(count, tuple(like))[1])


@cache
def _closest(count: int, like: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
    if len(like) == 1:
        return math.log(count / like[0]) ** 2, (count,)
    if count == 1:
        return sum(math.log(level) ** 2 for level in like), (1,) * len(like)
    small = [factor for factor in range(1, math.isqrt(count) + 1) if count % factor == 0]
    half, candidates = len(like) // 2, []
    for factor in {*small, *(count // factor for factor in small)}:
        first, second = _closest(factor, like[:half]), _closest(count // factor, like[half:])
        candidates.append((first[0] + second[0], first[1] + second[1]))
    return min(candidates)
