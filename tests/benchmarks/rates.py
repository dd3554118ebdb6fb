"""The tables of recognition rates in docs/paper.md (`paper`) and docs/hmms.md (`family`)."""

import sys
from contextlib import nullcontext
from functools import cache

from hmmface_cli.config.loading import load_config
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.experiments.evaluation import evaluate
from hmmface_cli.recognition.recognizer import recognizer_for
from tests.benchmarks.choices import READINGS

PAPER_CHOICES = [
    "training.images=one-by-one",
    "image.filters=jpeg,minimum",
    "image.filters=none",
    "image.resampling=bilinear",
    "image.resampling=nearest",
    "model.emission_floor=1e-6",
    "model.emission_floor=1e-3",
    "training.max_iterations=3",
    "training.max_iterations=30",
    "training.start=strips",
    "model.scoring=viterbi",
    "features.coefficients=sigma1,sigma2",
]
FAMILY = [
    "paper",
    "paper model.topology=bakis",
    "paper model.topology=ergodic",
    "paper quantization.kind=kmeans",
    "paper training.algorithm=viterbi training.start=strips",
    "paper training.adaptation=map",
    "paper training.refinement=mmi",
    "paper training.refinement=corrective",
    "smoothed",
    "smoothed training.refinement=mmi",
    "gaussian",
    "gaussian model.components=1",
    "gaussian model.components=1 model.covariance=full",
    "gaussian model.tied=states",
    "gaussian training.adaptation=map",
    "gaussian training.refinement=mmi",
    "gaussian training.refinement=corrective",
    "ergodic-dct",
    "p2d-gray",
    "p2d-wavelet",
    "embedded",
]

database = cache(load_dataset)


def rates(settings, name, split):
    preset, *changes = settings.split()
    return evaluate(load_config(preset, parse_overrides(changes)), database(name), split=split)


def print_row(label, *fractions):
    print(f"| `{label}` |", *(f"{100 * fraction:.1f} |" for fraction in fractions), flush=True)


def every_choice(label, settings, reading=nullcontext):
    results = []
    for name in ("orl", "yale"):
        with reading(recognizer_for(load_config("paper")).describe(database(name).images)):
            results.append(rates(settings, name, "all:5"))
    orl, yale = results
    print_row(label, orl.accuracy, yale.accuracy, yale.accuracy_without_twins)


def paper():
    for preset in ("paper", "paper-yale", "paper-literal", "smoothed"):
        every_choice(preset, preset)
    for choice in PAPER_CHOICES:
        every_choice(choice, f"paper {choice}")
    for reading in READINGS:
        every_choice(reading.__name__, "paper", reading)


def family():
    for settings in FAMILY:
        first = rates(settings, "orl", "first:5")
        orl, yale = (rates(settings, name, "random:5x20") for name in ("orl", "yale"))
        print_row(
            settings, first.accuracy, orl.accuracy, yale.accuracy, yale.accuracy_without_twins
        )


if __name__ == "__main__":
    {"paper": paper, "family": family}[sys.argv[1]]()
