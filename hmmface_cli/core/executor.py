"""Hand work to a `concurrent.futures.Executor`, without changing its result or measured cost."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral
from typing import TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

from hmmface_cli.core.clock import set_working_clock, working_clock
from hmmface_cli.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress: TypeAlias = Callable[[int, int], None]
"""A function that is told how much of some work is done, and how much there is in all."""

ALL_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """Return `map(work, items)`, computed on up to `jobs` threads."""
    if jobs == 1 or len(items) < 2:
        return map(work, items)
    return executor_map(ThreadPoolExecutor(jobs), work, items, ahead=2 * jobs)


def executor_map(
    executor: Executor, work: Callable[[Item], Result], items: Iterable[Item], *, ahead: int
) -> Iterator[Result]:
    """Yield `work(item)` in order, with at most `ahead` results pending, then shut `executor` down.

    The time that the work takes is added to the caller's working clock.
    """
    pending: deque[Future[tuple[Result, float]]] = deque()

    def oldest() -> Result:
        before = working_clock()
        result, seconds = pending.popleft().result()
        set_working_clock(before + seconds)
        return result

    with executor:
        try:
            for item in items:
                pending.append(executor.submit(_timed, work, item))
                if len(pending) > ahead:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            for future in pending:
                future.cancel()


def _timed(work: Callable[[Item], Result], item: Item) -> tuple[Result, float]:
    started = working_clock()
    return work(item), working_clock() - started


def thread_count(jobs: object) -> int:
    """Check a caller's `jobs`. As in scikit-learn, None is 1, and -1 is one for each core."""
    if jobs is None:
        return 1
    if not isinstance(jobs, Integral) or not (int(jobs) > 0 or int(jobs) == -1):
        raise InputError(f"jobs should be a number of threads, or -1 for every core, not {jobs!r}")
    return int(jobs) if int(jobs) > 0 else ALL_CORES


_blas = cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep matrix products to one thread, so that their rounding does not depend on the cores.

    The setting belongs to the whole process, so the last thread to leave restores the caller's.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()
