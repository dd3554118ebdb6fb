"""When kernels are being compiled or loaded, for honest timings and a status line.

This module imports no numba, so anything may watch it at no cost.
"""

import threading
import time
from collections.abc import Callable

from hmmface_cli.core.clock import set_working_clock, working_clock


class Span:
    """The time during which at least one thread is inside some activity."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.on_start: Callable[[], None] = lambda: None
        self._depth = 0
        self._since = 0.0
        self._lock = threading.Lock()

    def enter(self) -> None:
        with self._lock:
            self._depth += 1
            if self._depth == 1:
                self._since = time.perf_counter()
                self.on_start()

    def leave(self) -> None:
        with self._lock:
            self._depth -= 1
            if self._depth == 0:
                self.seconds += time.perf_counter() - self._since


class _Readings(threading.local):
    def __init__(self) -> None:
        self.stack: list[float] = []


class UnclockedSpan(Span):
    """An activity during which the working clock of the thread inside it stands still."""

    _readings = _Readings()

    def enter(self) -> None:
        self._readings.stack.append(working_clock())
        super().enter()

    def leave(self) -> None:
        super().leave()
        set_working_clock(self._readings.stack.pop())


loading = UnclockedSpan()
"""Compiling kernels or reading them from the cache."""

compiling = Span()
"""Compiling alone, which happens once on each machine."""
