"""Every preset through the Python API, beside OpenCV's default LBPH on the same images.

Name parts to run only those: orl, inputs.
"""

import sys
from functools import partial

import cv2
import numpy as np

import hmmface_cli as hmmface
from hmmface_cli.config.presets import presets
from tools.benchmarks.tables import print_row
from tools.benchmarks.timing import (
    COLUMNS,
    beside_peer,
    best_seconds,
    report,
    seconds,
    shown,
    write_table,
)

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


def whole_split(method, gallery, labels, probes):
    return method(gallery, labels)(probes)


def each_preset():
    """`FaceClassifier` on ORL, with images 1 to 5 for training, beside OpenCV's default LBPH."""
    gallery, labels, probes = halves(hmmface.load_dataset("orl"))
    # The others are made for two modalities, or for a large background.
    names = [name for name in presets() if not name.startswith(("cross-", "wild"))]
    methods = [opencv, *(partial(ours, name) for name in names)]
    peer_split, *splits = best_seconds(
        *(partial(whole_split, method, gallery, labels, probes) for method in methods), rounds=3
    )
    peer = partial(opencv(gallery, labels), probes[:1])
    print_row(PEER, shown(peer_split), "", shown(*best_seconds(peer, rounds=20)), "")
    for name, split in zip(names, splits, strict=True):
        one = best_seconds(partial(ours(name, gallery, labels), probes[:1]), peer, rounds=20)
        cells = shown(split), beside_peer(split, peer_split), shown(one[0]), beside_peer(*one)
        print_row(f"`{name}`", *cells)


def resized(images, side):
    return [cv2.resize(image, (side, side)) for image in images]


def unusual_inputs():
    """`FaceClassifier`, trained and tested on drawn faces."""
    gallery, labels, probes = halves(hmmface.load_dataset("demo", people=500))
    cases = {
        "3 people, 15 probes": (gallery[:15], labels[:15], probes[:15]),
        "40 people of 32×32": (resized(gallery[:200], 32), labels[:200], resized(probes[:200], 32)),
        "40 people, 2,000 probes": (gallery[:200], labels[:200], probes[:2000]),
        "500 people, 100 probes": (gallery, labels, probes[:100]),
    }
    for case, inputs in cases.items():
        peer = seconds(partial(whole_split, opencv, *inputs))
        for preset in ("paper", "best"):
            (spent,) = best_seconds(partial(whole_split, partial(ours, preset), *inputs), rounds=1)
            report(f"`{preset}`: {case}", spent, peer, PEER)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parts = {
        "orl": (each_preset, ("Preset", "Train and test", "Ratio", "One probe", "Ratio")),
        "inputs": (unusual_inputs, COLUMNS),
    }
    for part in sys.argv[1:] or parts:
        write_table(f"presets {part}", *parts[part])
