"""Where a bench's tasks run. A runner yields findings as they come, in any order."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeAlias

from hmmface_cli.experiments.bench import Bench, Case, Finding, Task

Findings: TypeAlias = Generator[Finding, None, None]
Runner: TypeAlias = Callable[[Sequence[Case], Callable[[Task], bool]], Findings]
"""Given the cases, and a test of whether a task is still to be done."""


def on_threads(jobs: int) -> Runner:
    def run(cases: Sequence[Case], wanted: Callable[[Task], bool]) -> Findings:
        bench = Bench(cases, jobs)
        batches = ([task] for task in bench.tasks() if wanted(task))
        if jobs == 1:
            for batch in batches:
                yield from bench.run(batch)
            return
        pool = ThreadPoolExecutor(jobs)
        try:
            yield from completed(pool, bench, batches, ahead=4 * jobs)
        finally:
            pool.shutdown(cancel_futures=True)

    return run


def completed(
    executor: Executor, bench: Any, batches: Iterable[Sequence[Task]], *, ahead: int
) -> Findings:
    """Keep `ahead` batches with the executor. `bench` may be the executor's handle on one."""
    waiting, finished = iter(batches), SimpleQueue[Future[list[Finding]]]()

    def submit(count: int) -> int:
        batches = list(islice(waiting, count))
        for batch in batches:
            executor.submit(Bench.run, bench, batch).add_done_callback(finished.put)
        return len(batches)

    running = submit(ahead)
    while running:
        yield from finished.get().result()
        running += submit(1) - 1
