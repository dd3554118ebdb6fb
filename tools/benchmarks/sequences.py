"""`HiddenMarkovModels` on random sequences of extreme shapes, beside hmmlearn's faster mode."""

import logging

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from hmmface_cli import HiddenMarkovModels
from tools.benchmarks.timing import best_seconds, report

ITERATIONS = 3
CASES = [  # states, symbols, sequences, steps
    (1, 8, 100, 60),
    (7, 8, 1, 10),
    (7, 8, 1000, 10),
    (7, 100_000, 100, 60),
    (50, 1260, 100, 60),
    (1, 8, 1, 100_000),
    (7, 1260, 1, 100_000),
    (50, 8, 1, 100_000),
]


def compare(topology, states, symbols, count, steps):
    sequences = np.random.default_rng(0).integers(symbols, size=(count, steps))
    joined, lengths = sequences.reshape(-1, 1), [steps] * count
    settings = {"states": states, "topology": topology, "symbols": symbols, "tolerance": 0}
    first = HiddenMarkovModels(max_iterations=0, **settings).fit(sequences).parameters()
    ours = HiddenMarkovModels(max_iterations=ITERATIONS, **settings)
    peer = CategoricalHMM(
        states,
        n_features=symbols,
        n_iter=ITERATIONS,
        tol=-np.inf,
        init_params="",
        implementation="scaling",
    )

    def set_peer(parameters):
        peer.startprob_, peer.transmat_, peer.emissionprob_ = (
            part[0].copy() for part in parameters
        )
        return peer

    case = f"{count:,} × {steps:,} steps, {states} {topology} states, {symbols:,} symbols"
    rounds = 1 if states * steps > 10**6 else 3
    times = best_seconds(
        lambda: ours.fit(sequences), lambda: set_peer(first).fit(joined, lengths), rounds=rounds
    )
    report(f"Fit {case}", *times, "hmmlearn")
    set_peer(ours.parameters())
    times = best_seconds(
        lambda: ours.score(sequences), lambda: peer.score(joined, lengths), rounds=rounds
    )
    report(f"Score {case}", *times, "hmmlearn")


def main():
    logging.disable()
    for topology in ("left-right", "ergodic"):
        for case in CASES:
            if case[0] > 1 or topology == "left-right":
                with np.errstate(all="ignore"):
                    compare(topology, *case)


if __name__ == "__main__":
    main()
