"""The recognition rates in docs/paper.md (`paper`) and results/hmm-family.md (`family`)."""

import sys
from contextlib import nullcontext
from functools import cache

from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.recognizers.recognizer import recognizer_for
from tools.benchmarks.choices import READINGS
from tools.benchmarks.tables import print_rates, print_row, result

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


def every_choice(label, settings, reading=nullcontext):
    results = []
    for name in ("orl", "yale"):
        with reading(recognizer_for(load_config("paper")).extract(database(name).images)):
            results.append(result(settings, database(name), split="all:5"))
    orl, yale = results
    print_rates(f"`{label}`", [orl.accuracy, yale.accuracy, yale.accuracy_without_duplicates])


def paper():
    for preset in ("paper", "paper-yale", "paper-literal", "smoothed"):
        every_choice(preset, preset)
    for choice in PAPER_CHOICES:
        every_choice(choice, f"paper {choice}")
    for reading in READINGS:
        every_choice(reading.__name__, "paper", reading)


def family():
    print("# The HMM family\n\nPercentages, as [docs/hmms.md](../docs/hmms.md#rates) explains.\n")
    print_row("Preset and changes", "ORL, images 1–5", "ORL, random", "Yale, random", "No dupl.")
    print("|---|--:|--:|--:|--:|")
    for settings in FAMILY:
        first = result(settings, database("orl"), split="first:5")
        orl, yale = (
            result(settings, database(name), split="random:5x20") for name in ("orl", "yale")
        )
        rates = first.accuracy, orl.accuracy, yale.accuracy, yale.accuracy_without_duplicates
        print_rates(f"`{settings}`", rates)


if __name__ == "__main__":
    {"paper": paper, "family": family}[sys.argv[1]]()
