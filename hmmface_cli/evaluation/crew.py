"""Copies of a bench in other processes.

Half of a quick trial is spent in Python, which threads cannot share: two of them gain a quarter.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from hmmface_cli.evaluation.bench import Bench, Finding, Task

TASKS_WORTH_A_PROCESS = 200
PATIENCE = 1.5
"""Seconds after which even a few tasks have proved slow enough to be worth a process."""

_GONE = (EOFError, OSError, ValueError, pickle.UnpicklingError)


class Crew:
    """Runs tasks on whichever copy of a bench is idle."""

    def __init__(self, bench: Bench) -> None:
        self.idle = SimpleQueue[Bench | _Copy]()
        self.idle.put(bench)

    def run(self, tasks: Sequence[Task]) -> list[Finding]:
        member = self.idle.get()
        try:
            return member.run(tasks)
        except _Lost:
            return self.run(tasks)
        finally:
            if isinstance(member, Bench) or member.alive:
                self.idle.put(member)


@contextmanager
def crew_of(bench: Bench, size: int, tasks: int) -> Iterator[Crew]:
    """The bench works at once, and each copy joins it when its process is ready."""
    crew, over, content = Crew(bench), threading.Event(), pickle.dumps(bench)
    copies: list[_Copy] = []
    starting = threading.Lock()

    def recruit(number: int) -> None:
        over.wait(0 if tasks >= number * TASKS_WORTH_A_PROCESS else PATIENCE)
        with starting:
            if over.is_set():
                return
            copies.append(copy := _Copy())
        with suppress(_Lost):
            copy.ask(content)
            crew.idle.put(copy)

    for number in range(1, size):
        threading.Thread(target=recruit, args=[number], daemon=True).start()
    try:
        yield crew
    finally:
        with starting:
            over.set()
        for copy in copies:
            copy.stop()


class _Lost(Exception):
    """A process has ended, as when memory runs out. The others do its work."""


class _Copy:
    """A process in its own session, so that Ctrl-C is ours to handle. It ends with its input."""

    def __init__(self) -> None:
        self.alive = True
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )

    def run(self, tasks: Sequence[Task]) -> list[Finding]:
        findings: list[Finding] = self.ask(pickle.dumps(tasks))
        return findings

    def ask(self, question: bytes) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(question)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except _GONE as error:
            self.alive = False
            raise _Lost from error

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def _serve() -> None:
    """Read a bench, and then answer each list of tasks with their findings."""
    with suppress(*_GONE), open(sys.stdout.fileno(), "wb", closefd=False) as answers:
        bench, findings = pickle.load(sys.stdin.buffer), list[Finding]()
        while True:
            pickle.dump(findings, answers)
            answers.flush()
            findings = bench.run(pickle.load(sys.stdin.buffer))


if __name__ == "__main__":
    _serve()
