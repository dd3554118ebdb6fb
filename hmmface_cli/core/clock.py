"""The clock behind every reported time for one image."""

import sys
import threading
import time

# A thread's processor time moves in steps of 15.6 ms on Windows, so elapsed time stands in there.
_thread_seconds = time.perf_counter if sys.platform == "win32" else time.thread_time


class _Offset(threading.local):
    seconds = 0.0


_offset = _Offset()


def working_clock() -> float:
    """Return this thread's processor seconds, plus its `parallel_map` work, less compilation."""
    return _thread_seconds() + _offset.seconds


def set_working_clock(seconds: float) -> None:
    """Set this thread's clock, to add work that was done elsewhere or to leave work out."""
    _offset.seconds = seconds - _thread_seconds()
