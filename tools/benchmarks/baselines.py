"""The tables of docs/baselines.md (`rates`, `opencv`), or else timings beside `cv2.face`."""

import sys
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.preprocessing.preparation import prepare
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import train
from hmmface_cli.recognizers.recognizer import recognizer_for
from tools.benchmarks.tables import print_rates, print_row, result
from tools.benchmarks.timing import best_seconds, report, write_table

METHODS = ["nearest-pixel", "eigenfaces", "fisherfaces", "lbph", "n-tuple", "hog", "fusion"]
DATABASES = ["orl", "yale", "yale-original", "yale-b"]
PEERS = {
    "eigenfaces": cv2.face.EigenFaceRecognizer_create,
    "fisherfaces": cv2.face.FisherFaceRecognizer_create,
    "lbph": cv2.face.LBPHFaceRecognizer_create,
}


def as_bytes(dataset, config):
    """The database at the config's size, in the 8 bits that OpenCV takes."""
    pixels = prepare(dataset.images, config.image).round().astype(np.uint8)
    return replace(dataset, images=list(pixels))


def our_answers(config, dataset, split):
    recognizer = recognizer_for(config)
    cache = FeatureCache(recognizer, dataset.images)
    model = train(recognizer, cache, dataset, split)
    return model.score(cache, split.probes).argmax(axis=1)


def opencv_answers(config, dataset, split):
    peer = PEERS[config.method]()
    labels = dataset.labels[split.gallery].astype(np.int32)
    peer.train([dataset.images[index] for index in split.gallery], labels)
    return np.array([peer.predict(dataset.images[index])[0] for index in split.probes])


def rates(config, dataset, splits):
    """Our recognition rate and OpenCV's, in percent."""
    return [
        100 * np.mean([answers(config, dataset, s) == dataset.labels[s.probes] for s in splits])
        for answers in (our_answers, opencv_answers)
    ]


def rate_table():
    datasets = [load_dataset(name) for name in DATABASES]
    for method in METHODS:
        results = [result(method, each, split="random:5x20") for each in datasets]
        print_rates(f"`{method}`", [each.accuracy for each in results])


def opencv_table():
    for name in DATABASES:
        original, cells = load_dataset(name), []
        for method in PEERS:
            config = load_config(method)
            dataset = as_bytes(original, config)
            ours, theirs = rates(config, dataset, make_splits("random:5x20", dataset))
            cells.append(f"{ours:.1f} / {theirs:.1f}")
        print_row(f"`{name}`", *cells)


def timings():
    """Training on images 1 to 5 and scoring the rest, on the same pixels; rates in brackets."""
    for name in ("orl", "yale"):
        original = load_dataset(name)
        for method in PEERS:
            config = load_config(method)
            dataset = as_bytes(original, config)
            split = make_splits("first:5", dataset)[0]
            works = [partial(run, config, dataset, split) for run in (our_answers, opencv_answers)]
            ours, theirs = rates(config, dataset, [split])
            case = f"`{method}`, {name} ({ours:.1f}%)"
            report(case, *best_seconds(*works, rounds=3), f"OpenCV `cv2.face` ({theirs:.1f}%)")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    tables = {"rates": rate_table, "opencv": opencv_table}
    if sys.argv[1:]:
        tables[sys.argv[1]]()
    else:
        write_table("baselines", timings)
