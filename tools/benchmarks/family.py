"""Gaussian, mixture and embedded HMMs on ORL, with images 1 to 5 for training."""

import logging

import numpy as np
from hmmlearn.hmm import GMMHMM, GaussianHMM

from hmmface_cli import HiddenMarkovModels
from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.recognizers.recognizer import recognizer_for
from hmmface_cli.recognizers.samples import Samples
from tools.benchmarks.kernels import OWNERS, TRAINING
from tools.benchmarks.timing import best_seconds, report, seconds

STRIPS = {
    "image": {"height": 112, "width": 92},
    "blocks": {"height": 10},
    "features": {"kind": "dct", "size": [3, 7]},
}


def fitted_peer(start, matrix, mixtures, sequences):
    """hmmlearn from the same start, for the same ten iterations."""
    weights, means, variances = mixtures
    shared = {"n_iter": 10, "tol": -np.inf, "init_params": ""}
    if weights.shape[1] == 1:
        peer = GaussianHMM(7, **shared)
        peer.means_, peer.covars_ = means[:, 0], variances[:, 0]
    else:
        peer = GMMHMM(7, weights.shape[1], covars_prior=1, covars_weight=100, **shared)
        peer.weights_, peer.means_, peer.covars_ = mixtures
    peer.startprob_, peer.transmat_ = start, matrix
    return peer.fit(np.concatenate(sequences), [len(one) for one in sequences])


def strips(images, name, components, people):
    """The first few people stand for all 40 where hmmlearn would take minutes."""
    features = recognizer_for(load_config(STRIPS)).extract(images)[:, :, 0].astype(float)
    gallery, owners, probes = (
        features[TRAINING][: 5 * people],
        OWNERS[: 5 * people],
        features[~TRAINING],
    )
    start, matrices, mixtures = (
        HiddenMarkovModels(components=components, max_iterations=0)
        .fit(gallery, owners)
        .parameters()
    )
    ours, peers = HiddenMarkovModels(components=components, max_iterations=10, tolerance=0), []

    def peer_training():
        peers.clear()
        for person in range(people):
            own = [part[person].copy() for part in mixtures]
            peers.append(
                fitted_peer(start[person], matrices[person], own, gallery[owners == person])
            )

    times = best_seconds(lambda: ours.fit(gallery, owners), peer_training)
    report(f"{name}: training {people} people", *times, "hmmlearn")
    (scored,) = best_seconds(lambda: ours.score(probes))
    peer_scored = seconds(lambda: [[peer.score(probe) for peer in peers] for probe in probes])
    report(f"{name}: scoring 200 probes", scored, peer_scored, "hmmlearn")


def embedded(images):
    recognizer = recognizer_for(load_config("embedded"))
    gallery, probes = ([images[i] for i in np.flatnonzero(side)] for side in (TRAINING, ~TRAINING))

    def train():
        samples = Samples(recognizer.extract(gallery), OWNERS)
        shared = recognizer.fit(samples)
        return shared, recognizer.enroll(shared, samples)

    model = train()
    windows, components = np.ones((546, 18), np.float32), np.ones((18, 2880), np.float32)
    out = windows @ components
    times = best_seconds(
        train,
        lambda: recognizer.score(*model, recognizer.extract(probes)),
        lambda: [np.matmul(windows, components, out=out) for _ in probes],
        rounds=3,
    )
    trained, scored, product = np.array(times) / 200
    floor = "a probe's 546×18×2880 product"
    report("`embedded`: training an image", trained, product, floor, floor=True)
    report("`embedded`: recognising a probe", scored, product, floor, floor=True)


def main():
    logging.disable()
    images = load_dataset("orl").images
    strips(images, "Gaussian HMMs", components=1, people=40)
    strips(images, "Mixtures of 3", components=3, people=16)
    embedded(images)


if __name__ == "__main__":
    main()
