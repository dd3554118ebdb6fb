"""How every benchmark times and reports."""

import time
from contextlib import redirect_stdout
from decimal import Decimal
from io import StringIO
from pathlib import Path

from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).resolve().parents[2] / "results" / "speed"
COLUMNS = ("Case", "hmmface", "Beside", "Its time", "Ratio")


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


def seconds(work, clock=time.perf_counter):
    """The time of one run on one thread, for work too slow to repeat."""
    with threadpool_limits(1):
        started = clock()
        work()
        return clock() - started


def rounded(value):
    """Two significant digits, which is all that a timing supports."""
    return f"{Decimal(f'{value:.1e}'):,f}"


def shown(seconds):
    return f"{rounded(seconds)} s" if seconds >= 0.0995 else f"{rounded(seconds * 1e3)} ms"


def beside_peer(ours, peer):
    return f"{rounded(peer / ours)}× faster" if ours <= peer else f"{rounded(ours / peer)}× slower"


def report(case, ours, other, name, *, floor=False):
    """Print a Markdown row: our time beside a peer's, or beside a floor."""
    ratio = f"{ours / other:.1f}× the floor" if floor else beside_peer(ours, other)
    print(f"| {case} | {shown(ours)} | {name} | {shown(other)} | {ratio} |", flush=True)


def write_table(command, print_rows, columns=COLUMNS):
    """Print a function's rows as a table, and keep it in results/speed under the command's name.

    The first line of the function's docstring is the table's caption.
    """
    with redirect_stdout(StringIO()) as rows:
        print_rows()
    text = (
        f"{print_rows.__doc__.splitlines()[0]}\n"
        f"Written by `python -m tools.benchmarks.{command}`; see [Speed](../../docs/speed.md).\n\n"
        f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}\n{rows.getvalue()}"
    )
    print(text)
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{command.replace(' ', '-')}.md").write_text(text, "utf-8")
