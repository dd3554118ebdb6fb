"""Where a bench's tasks run. A runner yields findings as they come, in any order."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeAlias

from hmmface_cli.evaluation.bench import Bench, Case, Finding, Task
from hmmface_cli.evaluation.crew import crew_of

Findings: TypeAlias = Generator[Finding, None, None]
Runner: TypeAlias = Callable[[Sequence[Case], Callable[[Task], bool]], Findings]
"""Given the cases, and a test of whether a task is still to be done."""

MOST_BYTES_COPIED = 64 << 20


def on_this_machine(jobs: int) -> Runner:
    """A small database is copied to `jobs` processes, and a large one is shared by threads."""

    def run(cases: Sequence[Case], wanted: Callable[[Task], bool]) -> Findings:
        datasets = {case.dataset for case in cases}
        size = sum(image.nbytes for dataset in datasets for image in dataset.images)
        copied = size <= MOST_BYTES_COPIED and sum(len(case.splits) for case in cases) > jobs
        bench = Bench(cases, 1 if copied else jobs)
        batches = [[task] for task in bench.tasks() if wanted(task)]
        if jobs == 1:
            for batch in batches:
                yield from bench.run(batch)
            return
        with ExitStack() as stack:
            crew = stack.enter_context(crew_of(bench, jobs, len(batches))) if copied else None
            pool = ThreadPoolExecutor(jobs)
            stack.callback(pool.shutdown, cancel_futures=True)
            yield from completed(pool, crew or bench, batches, ahead=2 * jobs)

    return run


def completed(
    executor: Executor, bench: Any, batches: Iterable[Sequence[Task]], *, ahead: int
) -> Findings:
    """Keep `ahead` batches with the executor. `bench` may be a crew, or a handle on a bench."""
    waiting, finished = iter(batches), SimpleQueue[Future[list[Finding]]]()

    def submit(count: int) -> int:
        batches = list(islice(waiting, count))
        for batch in batches:
            executor.submit(_run, bench, batch).add_done_callback(finished.put)
        return len(batches)

    running = submit(ahead)
    while running:
        yield from finished.get().result()
        running += submit(1) - 1


def _run(bench: Bench, tasks: Sequence[Task]) -> list[Finding]:
    return bench.run(tasks)
