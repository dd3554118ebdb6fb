"""Spread work over threads without changing its result."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """Like `map`, on up to `jobs` threads."""
    if jobs == 1 or len(items) < 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def chunks(count: int, size: int) -> list[slice]:
    """Cut `count` items into runs of at most `size`, and at least one, each."""
    size = max(size, 1)
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]
