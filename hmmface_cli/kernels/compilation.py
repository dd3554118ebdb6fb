"""The time that goes on compiling or loading kernels, which timings leave out.

This module imports no numba, so anything may read it at no cost.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hmmface_cli.core.clock import set_working_clock, working_clock

seconds = 0.0
"""The wall time so far in this process."""

on_compile: Callable[[], None] | None = None
"""Called before a kernel is compiled, which happens once on each machine."""

_lock = threading.Lock()


@contextmanager
def loading() -> Iterator[None]:
    """Let one thread at a time compile or load a kernel, with its working clock stopped."""
    global seconds
    reading = working_clock()
    with _lock:
        started = time.perf_counter()
        try:
            yield
        finally:
            seconds += time.perf_counter() - started
            set_working_clock(reading)
