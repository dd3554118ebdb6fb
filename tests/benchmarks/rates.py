"""The tables of recognition rates in docs/paper.md (`paper`) and docs/hmms.md (`family`)."""

import sys
from functools import cache

from hmmface_cli.config.loading import load_config
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.experiments.evaluation import evaluate

PAPER_CHOICES = [
    "",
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
    "quantization.levels=10,6,16",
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


def paper():
    for settings in [f"paper {choice}".strip() for choice in PAPER_CHOICES] + [
        "paper-literal",
        "smoothed",
    ]:
        orl, yale = (rates(settings, name, "all:5") for name in ("orl", "yale"))
        print_row(
            settings.removeprefix("paper "),
            orl.accuracy,
            yale.accuracy,
            yale.accuracy_without_twins,
        )


def family():
    for settings in FAMILY:
        first = rates(settings, "orl", "first:5")
        orl, yale = (rates(settings, name, "random:5x20") for name in ("orl", "yale"))
        print_row(
            settings, first.accuracy, orl.accuracy, yale.accuracy, yale.accuracy_without_twins
        )


if __name__ == "__main__":
    {"paper": paper, "family": family}[sys.argv[1]]()
