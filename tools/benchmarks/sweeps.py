"""Many splits, a grid of 1,000 settings, and the metrics, on ORL."""

import subprocess
import sys

import numpy as np
from sklearn.metrics import roc_curve

from hmmface_cli import evaluate
from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.evaluation.metrics import verification
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import train
from hmmface_cli.recognizers.recognizer import recognizer_for
from tools.benchmarks.timing import best_seconds, report

LEVELS = [[a, b, c] for a, b in ((4, 3), (6, 4), (8, 6), (10, 7), (10, 9)) for c in (8, 12, 18, 20)]
GRID = ["--vary", "block-height=3,4,5,6,8", "--vary", f"quantization.levels={LEVELS}"]


# A process inherits its parent's peak memory, so a small one starts it.
MEASURED = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def grid(states, *options):
    """The seconds and peak megabytes of a whole process that tries 100 settings for each state."""
    command = [sys.executable, "-c", MEASURED, sys.executable, "-m", "hmmface_cli", "sweep", "grid"]
    command += ["--db", "orl", "--json", "--vary", f"model.states={states}", *GRID, *options]
    return [float(figure) for figure in subprocess.check_output(command).split()]


def splits():
    config, orl = load_config("paper"), load_dataset("orl")
    every = list(make_splits("all:5", orl))

    def bare():
        recognizer = recognizer_for(config)
        cache = FeatureCache.of(recognizer, orl)
        for split in every:
            train(recognizer, cache, orl, split).score(cache, split.probes)

    times = best_seconds(lambda: evaluate(orl, config, split="all:5"), bare, rounds=2)
    each = [seconds / len(every) for seconds in times]
    report("One split of `all:5`", *each, "training and scoring alone", floor=True)


def grids():
    grid("7", "--jobs", "2")
    _, small_memory = grid("12", "--jobs", "1")
    plain, _ = grid("3-12", "--jobs", "1", "--inner-folds", "0")
    rounds = [[grid("3-12", "--jobs", jobs) for jobs in "12"] for _ in range(2)]
    (nested, memory), (threaded, _) = map(min, zip(*rounds, strict=True))
    report("One of 1,000 settings, whole process", plain / 1000, 0.015, "the budget")
    report("The same with nested validation, 3 trials", nested / 1000, 0.015, "the budget")
    report("The same with `--jobs 2`", threaded / 1000, nested / 1000, "`--jobs 1`")
    print(f"\nPeak memory: {small_memory:.0f} MB for 100 settings, {memory:.0f} MB for 1,000.")


def metrics():
    truth = np.arange(2000) % 400
    genuine = np.eye(400, dtype=bool)[truth]
    scores = np.random.default_rng(0).standard_normal(genuine.shape, np.float32) + 2 * genuine
    scores = scores.astype(np.float32)
    times = best_seconds(
        lambda: verification(scores, truth), lambda: roc_curve(genuine.ravel(), scores.ravel())
    )
    report("ROC of 2,000 probes × 400 people", *times, "scikit-learn")


if __name__ == "__main__":
    metrics()
    splits()
    grids()
