"""The HMM and feature kernels beside their peers, on ORL with images 1 to 5 for training."""

import numpy as np
from hmmlearn import _hmmc
from hmmlearn.hmm import CategoricalHMM
from numpy.lib.stride_tricks import sliding_window_view

from hmmface_cli import evaluate
from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.features.quantization import Levels
from hmmface_cli.hmm.inference import Linear
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training
from hmmface_cli.hmm.starts import discrete_start
from hmmface_cli.hmm.training import fit
from hmmface_cli.preprocessing.preparation import prepare
from tools.benchmarks.timing import best_seconds, report, seconds

PEOPLE, STATES, SYMBOLS, ITERATIONS, FLOOR = 40, 7, 1260, 10, 1e-5
OWNERS = np.repeat(np.arange(PEOPLE), 5)
TRAINING = np.arange(400) % 10 < 5


def eigh_features(images):
    blocks = sliding_window_view(images.astype(float), 5, axis=1).swapaxes(2, 3)
    values, vectors = np.linalg.eigh(blocks @ blocks.mT)
    return np.dstack([np.sqrt(values[..., :-3:-1].clip(0)), np.abs(vectors[..., 0, -1])])


def our_training(symbols):
    sequences, structure = (
        Sequences.of_grids(symbols[..., None]),
        Linear.initial(PEOPLE, STATES, "left-right"),
    )
    options = Training(ITERATIONS, 0, start="flat", alphabet=SYMBOLS, emission_floor=FLOOR)
    return fit(
        [discrete_start(structure, sequences, OWNERS, options)], sequences, OWNERS, options
    ).bank


def raw_hmmlearn_training(symbols):
    """Baum-Welch on hmmlearn's C++ kernels, with as little Python around them as will do."""
    start, first = np.eye(STATES)[0], Linear.initial(1, STATES, "left-right").chains.matrices()[0]
    tables = []
    for own in symbols.reshape(PEOPLE, 5, -1):
        matrix, emissions = first, np.full((SYMBOLS, STATES), 1 / SYMBOLS)
        cells = (own.reshape(-1, 1) * STATES + np.arange(STATES)).ravel()
        for _ in range(ITERATIONS):
            moves, posteriors = 0, []
            for frames in emissions[own]:
                _, forward, scales = _hmmc.forward_scaling(start, matrix, frames)
                backward = _hmmc.backward_scaling(start, matrix, frames, scales)
                moves += _hmmc.compute_scaling_xi_sum(forward, matrix, backward, frames)
                posteriors.append(forward * backward / scales[:, None])
            counts = np.bincount(cells, np.ravel(posteriors), emissions.size).reshape(-1, STATES)
            matrix, emissions = (
                moves / moves.sum(1, keepdims=True),
                counts / (np.ones(SYMBOLS) @ counts),
            )
        tables.append(emissions.T)
    return (np.array(tables) + FLOOR) / (1 + FLOOR * SYMBOLS)


def numpy_scoring(stay, move, table, symbols):
    """The scaled left-right recursion over (probes, states, models) at once."""
    forward = table[symbols[:, 0]] * np.eye(STATES)[0, :, None]
    scores = 0
    for step in range(1, symbols.shape[1]):
        moved = forward[:, :-1] * move[:-1]
        forward *= stay
        forward[:, 1:] += moved
        forward *= table[symbols[:, step]]
        if step % 12 == 0:
            totals = forward.sum(axis=1, keepdims=True)
            forward /= totals
            scores += np.log(totals[:, 0])
    return scores + np.log(forward.sum(axis=1))


def main():
    config, orl = load_config("paper"), load_dataset("orl")
    images = prepare(orl.images, config.image)
    features = config.extractor(images)[:, :, 0]
    np.testing.assert_allclose(features, eigh_features(images), rtol=1e-5)
    times = best_seconds(lambda: config.extractor(images), lambda: eigh_features(images))
    report("SVD features of 400 images", *times, "batched `eigh`")

    quantizer = Levels.fit(features[TRAINING].reshape(-1, 3), config.levels)
    symbols = quantizer.encode(features.reshape(-1, 3)).reshape(400, -1)
    gallery, probes = symbols[TRAINING], symbols[~TRAINING]
    bank = our_training(gallery)
    emissions = bank.emissions.matrices(SYMBOLS)
    np.testing.assert_allclose(emissions, raw_hmmlearn_training(gallery), rtol=1e-6)
    times = best_seconds(
        lambda: our_training(gallery), lambda: raw_hmmlearn_training(gallery), rounds=20
    )
    report("Baum-Welch, 40 people", *times, "hmmlearn's C++ kernels")
    peers = times[1]

    sequences = Sequences.of_grids(probes[..., None])
    stay, move = np.ascontiguousarray(bank.structure.chains.transitions.transpose(1, 2, 0))
    table = np.ascontiguousarray(emissions.T)
    np.testing.assert_allclose(bank.score(sequences), numpy_scoring(stay, move, table, probes))
    times = best_seconds(
        lambda: bank.score(sequences), lambda: numpy_scoring(stay, move, table, probes), rounds=50
    )
    report("Scoring 200 probes", *times, "batched NumPy")
    peers += times[1]

    times = best_seconds(
        lambda: evaluate(orl, config, split="all:5"), lambda: evaluate(orl, config), rounds=5
    )
    report("Each further split of `all:5`", (times[0] - times[1]) / 251, peers, "those two peers")

    start, matrices = bank.structure.chains.start, bank.structure.chains.matrices()
    models = [CategoricalHMM(STATES, implementation="scaling") for _ in range(PEOPLE)]
    for model, *parameters in zip(models, start, matrices, emissions, strict=True):
        model.startprob_, model.transmat_, model.emissionprob_ = parameters
    peer = seconds(lambda: [model.score(probe[:, None]) for probe in probes for model in models])
    report(
        "Scoring 200 probes",
        *best_seconds(lambda: bank.score(sequences)),
        peer,
        "hmmlearn's `score`",
    )


if __name__ == "__main__":
    main()
