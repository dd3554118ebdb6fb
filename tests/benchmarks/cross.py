"""Learning across modalities beside scikit-learn, and whole runs on CUHK from the command line."""

import subprocess
import sys
from functools import partial

import numpy as np
from scipy.linalg import block_diag, eigh
from sklearn.linear_model import Ridge

from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.features.orientations import orientation_histograms
from hmmface_cli.features.relations import canonical_correlation, eigentransformation
from hmmface_cli.recognition.recognizer import Samples, recognizer_for
from tests.benchmarks.timing import best_seconds, report


def training_views(preset, cuhk):
    """A preset's recogniser, and the photos and sketches that it learns from."""
    recognizer, images = recognizer_for(load_config(preset)), cuhk.protocol.background
    features = recognizer.describe([cuhk.images[index] for index in images])
    samples = Samples(features, cuhk.labels[images], cuhk.modalities[images])
    return recognizer, recognizer.views(samples)


def scipy_cca(first, second, regularization):
    """The generalised eigenproblem of each patch. scikit-learn's CCA is far slower."""
    for x, y in zip(first, second, strict=True):
        scatter = np.cov(np.hstack([x, y]).T)
        blocks = scatter[: x.shape[1], : x.shape[1]], scatter[x.shape[1] :, x.shape[1] :]
        ridged = [block + regularization * block.trace() * np.eye(len(block)) for block in blocks]
        eigh(scatter - block_diag(*blocks), block_diag(*ridged))


def scikit_ridge(source, target, regularization):
    for x, y in zip(source, target, strict=True):
        Ridge(regularization * len(x) * x.var(axis=0).sum()).fit(x, y)


def learning(cuhk):
    cca, views = training_views("cross-cca", cuhk)
    config = cca.config
    cut = [cca.patches.cut(orientation_histograms(view, config.orientations)) for view in views]
    ridge = {"regularization": config.regularization}
    ours = partial(canonical_correlation, *cut, components=config.components, **ridge)
    seconds = best_seconds(ours, partial(scipy_cca, *cut, **ridge))
    report(f"CCA of {len(cut[0])} patches, CUHK", *seconds, "SciPy `eigh`")

    synthesis, views = training_views("cross-synthesis", cuhk)
    cut = [synthesis.patches.cut(view) for view in views]
    ridge = {"regularization": synthesis.config.regularization}
    works = [partial(work, *cut, **ridge) for work in (eigentransformation, scikit_ridge)]
    case = f"Eigentransformation of {len(cut[0])} patches, CUHK"
    report(case, *best_seconds(*works, rounds=3), "scikit-learn `Ridge`")


def command(preset):
    arguments = ["eval", "--db", "cuhk", "-c", preset, "--jobs", "1"]
    subprocess.run(
        [sys.executable, "-m", "hmmface_cli", *arguments], check=True, capture_output=True
    )


def whole_runs():
    presets = ["cross-cca", "cross-synthesis", "cross-best"]
    works = [partial(command, preset) for preset in ["nearest-pixel", *presets]]
    floor, *seconds = best_seconds(*works, rounds=2)
    for preset, ours in zip(presets, seconds, strict=True):
        case = f"`hmmface eval --db cuhk -c {preset}`"
        report(case, ours, floor, "start, read and compare pixels", floor=True)


if __name__ == "__main__":
    learning(load_dataset("cuhk"))
    whole_runs()
