"""Hand work to a `concurrent.futures.Executor`, without changing its result or measured cost."""

import logging
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.metadata import version
from numbers import Integral
from typing import Any, TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

from hmmface_cli.core.clock import set_working_clock, working_clock
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.progress import tracked

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress: TypeAlias = Callable[[int, int], None]
"""A function that is told how much of some work is done, and how much there is in all."""

ALL_CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

PATIENCE = 10
"""Seconds to wait for a cluster's scheduler, and for its first worker."""

AHEAD = 64
"""Items that may be with other processes at once, so that one slow item leaves none idle."""


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, label: str = ""
) -> Iterator[Result]:
    """Return `map(work, items)`, computed on up to `jobs` threads. A `label` shows progress."""
    if len(items) < 2:
        return map(work, items)
    results = map(work, items) if jobs == 1 else _thread_map(work, items, jobs)
    return tracked(label, results, len(items)) if label else results


def _thread_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    threads = ThreadPoolExecutor(jobs)
    try:
        yield from _in_order(threads, work, items, 2 * jobs)
    finally:
        threads.shutdown(cancel_futures=True)


def process_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Generator[Result, None, None]:
    """Yield `work(item)` in order from `jobs` processes, each of which is sent `work` once."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=_receive, initargs=[pickle.dumps(work)])
    try:
        yield from _in_order(pool, _call_received, items, max(4 * jobs, AHEAD))
    except BrokenExecutor as error:
        raise OSError("a worker process ended, perhaps for lack of memory; lower --jobs") from error
    finally:
        pool.shutdown(kill_workers=True)


def cluster_map(work: bytes, items: Sequence[Any], address: str) -> Generator[Any, None, None]:
    """Yield a pickled function's result for each item, in order, from a Dask cluster."""
    with _client(address) as client:
        from distributed import KilledWorker

        ahead = max(4 * _checked_threads(client, address), AHEAD)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # Unlike scattered data, a task's result is made again if its worker is lost.
            sent = client.submit(pickle.loads, work, pure=False)
        calls = ((sent, pickle.dumps(item)) for item in items)
        try:
            yield from _in_order(client.get_executor(pure=False), _call_sent, calls, ahead)
        except (CancelledError, KilledWorker, RuntimeError) as error:
            raise ConnectionError(
                f"the cluster at {address} failed: {str(error) or 'its scheduler has gone'};"
                " a sweep with --out resumes where it stopped"
            ) from error


def _in_order(
    executor: Executor, work: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Yield `work(item)` in order, with at most `ahead` results pending.

    The time that the work takes is added to the caller's working clock.
    """
    pending: deque[Future[tuple[Result, float]]] = deque()

    def oldest() -> Result:
        before = working_clock()
        result, seconds = pending.popleft().result()
        set_working_clock(before + seconds)
        return result

    for item in items:
        pending.append(executor.submit(_timed, work, item))
        if len(pending) > ahead:
            yield oldest()
    while pending:
        yield oldest()


def _timed(work: Callable[[Item], Result], item: Item) -> tuple[Result, float]:
    started = working_clock()
    return work(item), working_clock() - started


_received: list[Callable[[Any], Any]] = []


def _receive(work: bytes) -> None:
    """Start a worker process, which leaves Ctrl-C to its parent and ends with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    _received.append(pickle.loads(work))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _call_received(item: Any) -> Any:
    return _received[0](item)


def _call_sent(call: tuple[Callable[[Any], Any], bytes]) -> Any:
    work, item = call
    return work(pickle.loads(item))


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--cluster needs Dask: run `pip install ".[cluster]"` in the checkout,'
            " or `pip install distributed`"
        ) from None
    if not address.strip():
        raise InputError("--cluster: expected a scheduler's address, such as tcp://127.0.0.1:8786")
    # Dask logs a traceback for a lost scheduler, which we report in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers there") from error


def _checked_threads(client: Any, address: str) -> int:
    """Return the cluster's number of threads, if its workers have our version."""
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise InputError(f"--cluster: no workers; start `dask worker {address}`") from None
    try:
        theirs, ours = client.run(_version), _version()
    except ImportError:
        raise InputError("--cluster: install hmmface on every worker") from None
    for worker, found in theirs.items():
        if found != ours:
            raise InputError(f"--cluster: {worker} has hmmface {found}, not {ours}")
    return int(sum(client.nthreads().values()))


def _version() -> str:
    return version("hmmface")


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
