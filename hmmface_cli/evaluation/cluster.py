"""Run a bench's tasks on a Dask cluster, which needs none of our files."""

import logging
import pickle
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.indices import chunks
from hmmface_cli.evaluation.bench import Bench, Case, Task
from hmmface_cli.evaluation.provenance import versions
from hmmface_cli.evaluation.runners import Findings, Runner, completed

PATIENCE = 10
"""Seconds to wait for the scheduler, and for its first worker."""

MOST_IN_A_BATCH = 32
BATCHES_FOR_A_THREAD = 16


def on_cluster(address: str) -> Runner:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            '--cluster needs Dask: run `pip install ".[cluster]"` in the checkout,'
            " or `pip install distributed`"
        ) from None
    # Dask logs a traceback for a lost scheduler, which we report in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    if not address.strip():
        raise InputError("--cluster: expected a scheduler's address, such as tcp://127.0.0.1:8786")

    def run(cases: Sequence[Case], wanted: Callable[[Task], bool]) -> Findings:
        bench = Bench(cases)
        tasks = list(filter(wanted, bench.tasks()))
        try:
            client: Any = Client(address, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise InputError(f"--cluster {address}: no Dask scheduler answers there") from error
        with client:
            threads = _threads(client, address)
            size = min(len(tasks) // (BATCHES_FOR_A_THREAD * threads), MOST_IN_A_BATCH)
            batches = (tasks[chunk] for chunk in chunks(len(tasks), size))
            executor, ahead = client.get_executor(pure=False), max(4 * threads, 64)
            try:
                yield from completed(executor, _sent(client, bench), batches, ahead=ahead)
            except (CancelledError, KilledWorker, RuntimeError) as error:
                raise ConnectionError(
                    f"the cluster at {address} failed: {str(error) or 'its scheduler has gone'};"
                    " a sweep with --out resumes where it stopped"
                ) from error

    return run


def _threads(client: Any, address: str) -> int:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise InputError(f"--cluster: no workers; start `dask worker {address}`") from None
    try:
        theirs = client.run(versions)
    except ImportError:
        raise InputError("--cluster: install hmmface on every worker") from None
    for worker, found in theirs.items():
        if found["hmmface"] != (ours := versions()["hmmface"]):
            raise InputError(f"--cluster: {worker} has hmmface {found['hmmface']}, not {ours}")
    return max(int(sum(client.nthreads().values())), 1)


def _sent(client: Any, bench: Bench) -> Any:
    """Unlike scattered data, a task's result outlives its worker: the scheduler makes it again."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(pickle.loads, pickle.dumps(bench), pure=False)
