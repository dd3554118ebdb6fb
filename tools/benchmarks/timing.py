"""How every benchmark times and reports."""

import time

from threadpoolctl import threadpool_limits


def best_seconds(*works, rounds=5, clock=time.perf_counter):
    """The fastest time of each function on one thread, warm, with the rounds interleaved."""
    best = [float("inf")] * len(works)
    with threadpool_limits(1):
        for work in works:
            work()
        for _ in range(rounds):
            for index, work in enumerate(works):
                started = clock()
                work()
                best[index] = min(best[index], clock() - started)
    return best


def report(case, ours, other, name, *, floor=False):
    """Print a Markdown row: our time beside a peer's, or beside a floor."""
    ratio = f"{other / ours:,.1f}× faster" if ours <= other else f"{ours / other:.1f}× slower"
    if floor:
        ratio = f"{ours / other:.2f}× the floor"
    print(f"| {case} | {shown(ours)} | {name} | {shown(other)} | {ratio} |", flush=True)


def shown(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def seconds(work, clock=time.perf_counter):
    """The time of one run on one thread, for work too slow to repeat."""
    with threadpool_limits(1):
        started = clock()
        work()
        return clock() - started
