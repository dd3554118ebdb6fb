"""The measurements of docs/wild.md: `ingredients`, and `speed MODEL.dat`, which needs dlib."""

import sys
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

import hmmface_cli as hmmface
from hmmface_cli.core.indices import places_in_runs
from hmmface_cli.datasets.pairs import own_pairs
from hmmface_cli.recognizers import aligner
from hmmface_cli.recognizers.recognizer import recognizer_for
from hmmface_cli.recognizers.samples import Samples
from tools.benchmarks.tables import print_rates
from tools.benchmarks.timing import best_seconds, report

WITHOUT = {
    "Nothing": ("", None),
    "Alignment": ("aligner.steps=0 aligner.generations=1", None),
    "The Viterbi path, among the aligner's cues": ("", "PLACE_WEIGHT"),
    "All Gaussians of a region but one": ("gradients.gaussians=1", None),
    "Whitening within people": ("scoring.ridge=1e6", None),
    "The correction for crowding": ("scoring.neighbours=0", None),
}


def development_faces(lfw, part, most):
    """Return the first pictures of the people of a Dev list who have several, and their labels."""
    lines = own_pairs(lfw).with_name(f"peopleDev{part}.txt").read_text().splitlines()[1:]
    listed = np.isin(lfw.people, [line.split()[0] for line in lines if line.split()[1] != "1"])
    chosen = np.flatnonzero(listed[lfw.labels] & (places_in_runs(lfw.labels) < most))
    labels = np.unique(lfw.labels[chosen], return_inverse=True)[1]
    return [lfw.images[index] for index in chosen], labels


def accuracy(scores, labels):
    """Return the share of all pairs that is judged rightly where both kinds of error are equal."""
    first, second = np.triu_indices(len(labels), 1)
    same, scores = labels[first] == labels[second], scores[first, second]
    matched, others = np.sort(scores[same]), np.sort(scores[~same])
    rejected = np.searchsorted(others, matched) / len(others)
    return np.minimum(rejected, 1 - np.arange(len(matched)) / len(matched)).max()


def ingredients():
    lfw, wild = hmmface.load_dataset("lfw"), recognizer_for(hmmface.load_config("wild"))
    background, test = (
        Samples(wild.extract(images), labels)
        for images, labels in (development_faces(lfw, part, 5) for part in ("Train", "Test"))
    )
    apart = Samples(test.features, np.arange(len(test.labels)))
    for label, (change, zeroed) in WITHOUT.items():
        method = recognizer_for(hmmface.load_config(f"wild {change}".strip()))
        with patch.object(aligner, zeroed, 0) if zeroed else nullcontext():
            faces = method.enroll(method.fit(background), apart)
        print_rates(label, [accuracy(faces.scores(faces), test.labels)])


def speed(weights):
    """Time both from a decoded picture to a vector. dlib is spared its detector and landmarks."""
    import dlib

    lfw, wild = hmmface.load_dataset("lfw"), recognizer_for(hmmface.load_config("wild"))
    images = [lfw.images[index] for index in range(300)]
    shared = wild.fit(Samples(wild.extract(images), lfw.labels[:300]))
    network = dlib.face_recognition_model_v1(weights)
    chips = [np.dstack([image[50:200, 50:200]] * 3) for image in images[:64]]
    ours, theirs = best_seconds(
        lambda: wild.enroll(shared, Samples(wild.extract(images[:64]), np.arange(64))),
        lambda: network.compute_face_descriptor(chips),
        rounds=3,
    )
    report("`wild`: describing a face", ours / 64, theirs / 64, "dlib's ResNet")


if __name__ == "__main__":
    {"ingredients": ingredients, "speed": speed}[sys.argv[1]](*sys.argv[2:])
