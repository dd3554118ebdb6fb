"""Every preset through the Python API, beside OpenCV's default LBPH on the same images.

Name parts to run only those: split, probe, inputs.
"""

import sys

import cv2
import numpy as np

import hmmface_cli as hmmface
from hmmface_cli.config.presets import presets
from tools.benchmarks.timing import best_seconds, report, seconds

PEER = "OpenCV LBPH"


def halves(dataset):
    """The first five images of each person, their labels, and the other five."""
    first = np.arange(len(dataset.labels)) % 10 < 5
    gallery, probes = (
        [dataset.images[i] for i in np.flatnonzero(side)] for side in (first, ~first)
    )
    return gallery, dataset.labels[first].astype(np.int32), probes


def opencv(gallery, labels):
    recognizer = cv2.face.LBPHFaceRecognizer_create()
    recognizer.train(gallery, labels)
    return lambda probes: [recognizer.predict(probe) for probe in probes]


def ours(preset, gallery, labels):
    return hmmface.FaceClassifier(preset).fit(gallery, labels).predict


def ordinary_presets():
    return [preset for preset in presets() if not preset.startswith("cross-")]


def one_split():
    *training, probes = halves(hmmface.load_dataset("orl"))
    for preset in ordinary_presets():
        times = best_seconds(
            lambda preset=preset: ours(preset, *training)(probes),
            lambda: opencv(*training)(probes),
            rounds=3,
        )
        report(f"`{preset}`", *times, PEER)


def one_probe():
    *training, probes = halves(hmmface.load_dataset("orl"))
    peer = opencv(*training)
    for preset in ordinary_presets():
        works = [lambda own=own: own(probes[:1]) for own in (ours(preset, *training), peer)]
        report(f"`{preset}`", *best_seconds(*works, rounds=20), PEER)


def resized(images, side):
    return [cv2.resize(image, (side, side)) for image in images]


def unusual_inputs():
    gallery, labels, probes = halves(hmmface.load_dataset("demo", people=2000))
    cases = {
        "3 people, 15 probes": (gallery[:15], labels[:15], probes[:15]),
        "40 people of 32×32": (resized(gallery[:200], 32), labels[:200], resized(probes[:200], 32)),
        "40 people, 10,000 probes": (gallery[:200], labels[:200], probes),
        "2,000 people, 200 probes": (gallery, labels, probes[:200]),
    }
    for case, (*training, asked) in cases.items():
        peer = seconds(lambda: opencv(*training)(asked))  # noqa: B023
        for preset in ("paper", "best"):
            (spent,) = best_seconds(lambda: ours(preset, *training)(asked), rounds=1)  # noqa: B023
            report(f"`{preset}`: {case}", spent, peer, PEER)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {"split": one_split, "probe": one_probe, "inputs": unusual_inputs}
    for name in sys.argv[1:] or parts:
        parts[name]()
