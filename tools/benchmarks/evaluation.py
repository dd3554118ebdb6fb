"""Many splits, pairs, degradations, backgrounds and a grid of 1,000 settings.

The rows on LFW need its images, and are left out unless `lfw` is given as an argument.
"""

import subprocess
import sys
import tempfile
from io import BytesIO
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image
from PIL.ImageFilter import GaussianBlur
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from hmmface_cli import evaluate, load_config, load_dataset
from hmmface_cli.config.degrade import DegradeConfig
from hmmface_cli.datasets.pairs import own_pairs, read_pairs
from hmmface_cli.evaluation.metrics import verification
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.preprocessing.degradation import degraded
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


def with_vectors(dataset, folder):
    """128 numbers for each image, and the config that reads them."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(len(dataset.people), 128))[dataset.labels]
    vectors = np.float32(vectors + random.normal(0, 1.5, vectors.shape))
    np.savez(file := Path(folder, "vectors.npz"), files=dataset.files, vectors=vectors)
    return vectors, {"method": "embeddings", "file": file, "distance": "cosine"}


def vectors(orl, folder):
    values, config = with_vectors(orl, folder)
    peer = KNeighborsClassifier(1, metric="cosine")
    halves = StratifiedShuffleSplit(100, test_size=0.5, random_state=0)
    times = best_seconds(
        lambda: evaluate(orl, config, split="random:5x100"),
        lambda: cross_val_score(peer, values, orl.labels, cv=halves),
    )
    report("100 splits of ORL, from vectors", *times, "scikit-learn")


def pairs(folder):
    lfw = load_dataset("lfw")
    values, config = with_vectors(lfw, folder)

    def plain():
        first, second, same, folds = read_pairs(own_pairs(lfw), lfw)
        unit = values / np.linalg.norm(values, axis=1, keepdims=True)
        scores = np.vecdot(unit[first], unit[second])
        for own in (folds == fold for fold in range(10)):
            false, true, thresholds = roc_curve(same[~own], scores[~own])
            np.mean((scores[own] >= thresholds[np.argmax(true - false)]) == same[own])
        roc_auc_score(same, scores)

    times = best_seconds(lambda: evaluate(lfw, config), plain, rounds=3)
    report("LFW's ten folds, from vectors", *times, "NumPy and scikit-learn")


def splits(orl, split, name):
    config, every = load_config("paper"), list(make_splits(split, orl))

    def bare():
        recognizer = recognizer_for(config)
        cache = FeatureCache.of(recognizer, orl)
        for each in every:
            train(recognizer, cache, orl, each).score(cache, each.probes)

    times = best_seconds(lambda: evaluate(orl, config, split=split), bare, rounds=2)
    report(f"`paper`, `--split {split}`", *times, name, floor=split != "loo")


def degradations(orl):
    settings = DegradeConfig(rotation=15, blur=2, jpeg=20)

    def pillow():
        for image in orl.images:
            turned = Image.fromarray(image).rotate(15, Image.Resampling.BICUBIC)
            turned.filter(GaussianBlur(2)).save(file := BytesIO(), "JPEG", quality=20)
            np.asarray(Image.open(file))

    times = best_seconds(lambda: list(degraded(orl, settings, 0).images), pillow)
    report("Turning, blurring and compressing ORL", *times, "Pillow")


def background(orl):
    yale = load_dataset("yale")

    def uncached():
        with patch("hmmface_cli.evaluation.background.cached", lambda *given: given[-1]()):
            evaluate(yale, "best", background=orl)

    times = best_seconds(lambda: evaluate(yale, "best", background=orl), uncached, rounds=3)
    report("`best` on Yale, with ORL as its cached background", *times, "fitting it again")


def grids():
    grid("7", "--jobs", "2")
    (serial, memory), (parallel, _) = (grid("3-12", "--jobs", jobs) for jobs in "12")
    report("A sweep of 1,000 settings with `--jobs 2`", parallel, serial, "`--jobs 1`")
    print(f"\nPeak memory of that sweep: {memory:.0f} MB.")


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
    faces = load_dataset("orl")
    metrics()
    with tempfile.TemporaryDirectory() as scratch:
        vectors(faces, scratch)
        if "lfw" in sys.argv:
            pairs(scratch)
    splits(faces, "all:5", "training and scoring alone")
    splits(faces, "loo", "training everybody each time")
    degradations(faces)
    background(faces)
    grids()
