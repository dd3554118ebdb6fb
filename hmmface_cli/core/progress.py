"""Let a long loop show its progress, if whoever started the work has asked for bars."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
Bars: TypeAlias = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
"""Given a label, it opens a bar, which is called with the amounts done and in all."""

QUIET_SECONDS = 0.7

_bars: ContextVar[Bars | None] = ContextVar("bars", default=None)


@contextmanager
def showing(bars: Bars | None) -> Iterator[None]:
    """Show this thread's `tracked` loops on these bars."""
    token = _bars.set(bars)
    try:
        yield
    finally:
        _bars.reset(token)


def tracked(label: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield the items, with a bar once they have taken a while."""
    bars, started, bar = _bars.get(), time.perf_counter(), None
    with ExitStack() as stack:
        for done, item in enumerate(items, 1):
            if bars and not bar and done < total and time.perf_counter() > started + QUIET_SECONDS:
                bar = stack.enter_context(bars(label))
            if bar:
                bar(done, total)
            yield item
