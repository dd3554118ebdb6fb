"""Spread work over threads without changing its result or its measured cost."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeAlias, TypeVar

from hmmface_cli.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress: TypeAlias = Callable[[int, int], None]
"""Told how much of some work is done, and how much there is in all."""

ALL_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

SECONDS_ALONE = 0.04
SECONDS_FOR_EACH_THREAD = 0.006


class _Clock(threading.local):
    offset = 0.0


_clock = _Clock()


def working_clock() -> float:
    """Processor seconds of this thread, with what `in_threads` did for it, without compilation."""
    return time.thread_time() + _clock.offset


def set_working_clock(seconds: float) -> None:
    _clock.offset = seconds - time.thread_time()


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """Like `map`, on up to `jobs` threads, which run only a few items ahead of the caller."""
    if jobs == 1 or len(items) < 2:
        yield from map(work, items)
        return

    def timed(item: Item) -> tuple[Result, float]:
        started = working_clock()
        return work(item), working_clock() - started

    pool, ahead = ThreadPoolExecutor(jobs), 2 * jobs
    try:
        running = deque(pool.submit(timed, item) for item in items[:ahead])
        for index in range(ahead, ahead + len(items)):
            result, seconds = running.popleft().result()
            if index < len(items):
                running.append(pool.submit(timed, items[index]))
            _clock.offset += seconds
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def in_useful_threads(
    work: Callable[[Item, int], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """Like `in_threads`, for `work(item, jobs)`, with no more threads than the items can use.

    Quick items are mostly Python, over which threads only contend: they would finish no sooner,
    and would look slower. So the first items run alone, which shows how long one takes.
    """
    started, done = working_clock(), 0
    while done < len(items) and (not done or working_clock() - started < SECONDS_ALONE):
        yield work(items[done], jobs)
        done += 1
    if rest := items[done:]:
        useful = int((working_clock() - started) / done / SECONDS_FOR_EACH_THREAD)
        threads = max(min(jobs, useful, len(rest)), 1)
        jobs_each = max(min(jobs, useful) // threads, 1)
        yield from in_threads(lambda item: work(item, jobs_each), rest, threads)


def chunks(count: int, size: int) -> list[slice]:
    """Cut `count` items into runs of at most `size`, and at least one, each."""
    size = max(size, 1)
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def thread_count(jobs: object) -> int:
    """A caller's `jobs`, checked. As in scikit-learn, -1 is one for each core."""
    if not isinstance(jobs, Integral) or not (int(jobs) > 0 or int(jobs) == -1):
        raise InputError(f"jobs should be a number of threads, or -1 for every core, not {jobs!r}")
    return int(jobs) if int(jobs) > 0 else ALL_CORES
