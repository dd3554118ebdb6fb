from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from hmmface_cli.core.arrays import take
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.gaussian import Gaussian
from hmmface_cli.hmm.inference import Linear, Spans, forward_backward
from hmmface_cli.hmm.sequences import Sequences, Table
from hmmface_cli.hmm.training import e_step
from tests.hmm.obvious import TOPOLOGIES, every_path, log_forward, random_discrete, random_linear

small_cases = given(st.integers(0, 10_000), st.integers(1, 4), st.sampled_from(TOPOLOGIES))


def small_case(seed, states, topology):
    """Two models, sequences of unequal lengths, and every path of each sequence in each model."""
    rng = np.random.default_rng(seed)
    bank = random_discrete(rng, 2, states, topology)
    sequences = [rng.integers(4, size=length) for length in (3, 1, 4, 2)]
    chains, emissions = bank.structure.chains, bank.emissions.matrices(4)
    models = list(zip(chains.start, chains.matrices(), np.log(emissions), strict=True))
    paths = [[every_path(s, a, b.T[one]) for s, a, b in models] for one in sequences]
    return bank, sequences, paths


@small_cases
def test_scores_agree_with_every_path(seed, states, topology):
    bank, sequences, paths = small_case(seed, states, topology)
    for best_path, combine in [(False, logsumexp), (True, max)]:
        expected = [[combine(list(one.values())) for one in row] for row in paths]
        scores = bank.score(Sequences.joining(sequences), best_path=best_path)
        np.testing.assert_allclose(scores, expected, rtol=1e-10)


@small_cases
def test_decoding_finds_the_best_path(seed, states, topology):
    bank, sequences, paths = small_case(seed, states, topology)
    joined = Sequences.joining(sequences)
    decoded = take(bank, slice(1, 2)).decode(joined)
    for (_, scores), path in zip(paths, np.split(decoded.states, joined.bounds[1:-1]), strict=True):
        assert scores[tuple(path)] == pytest.approx(max(scores.values()))


@small_cases
def test_counts_agree_with_every_path(seed, states, topology):
    bank, sequences, paths = small_case(seed, states, topology)
    owners, weights = np.array([0, 0, 1, 1]), np.array([1, 0.5, 2, 1])
    starts, moves, emitted = (
        np.zeros((2, states)),
        np.zeros((2, states, states)),
        np.zeros((2, 4, states)),
    )
    for sequence, owner, weight, row in zip(sequences, owners, weights, paths, strict=True):
        total = logsumexp(list(row[owner].values()))
        for path, score in row[owner].items():
            share = weight * np.exp(score - total)
            starts[owner, path[0]] += share
            np.add.at(emitted[owner], (sequence, path), share)
            for move in pairwise(path):
                moves[owner][move] += share
    found = e_step(bank, Sequences.joining(sequences), owners, weights=weights)
    np.testing.assert_allclose(found.counts.chains.start, starts, atol=1e-12)
    np.testing.assert_allclose(found.counts.chains.matrices(), moves, atol=1e-12)
    np.testing.assert_allclose(found.emitted, emitted, atol=1e-12)


@pytest.mark.parametrize("half", [30, 60, 100, 200, 1000])
@pytest.mark.parametrize("floor", [1e-6, 1e-30])
def test_a_lagging_state_recovers(half, floor):
    """The second state leads at first, but the best path never leaves the first."""
    emissions = np.array([[[1 - floor, floor], [floor, 1 - floor]]])
    bank = Bank(Linear.initial(1, 2, "left-right"), Discrete.from_matrices(emissions))
    symbols = np.repeat([1, 0], [half, 2 * half])
    chains = bank.structure.chains
    expected = log_forward(chains.start[0], chains.matrices()[0], np.log(emissions[0].T[symbols]))
    sequences = Sequences.joining([symbols])
    found = e_step(bank, sequences, np.array([0]))
    assert bank.score(sequences)[0, 0] == pytest.approx(expected, rel=1e-10)
    assert found.scores[0] == pytest.approx(expected, rel=1e-10)
    assert found.emitted[0, 1, 0] == pytest.approx(half, rel=1e-3)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_100_000_steps_do_not_underflow(topology):
    from hmmlearn.hmm import CategoricalHMM

    rng = np.random.default_rng(1)
    bank, symbols = random_discrete(rng, 1, 4, topology), rng.integers(4, size=100_000)
    peer = CategoricalHMM(4)
    peer.startprob_ = bank.structure.chains.start[0]
    peer.transmat_ = bank.structure.chains.matrices()[0]
    peer.emissionprob_ = bank.emissions.matrices(4)[0]
    expected, posteriors = peer.score_samples(symbols[:, None])
    sequences = Sequences.joining([symbols[:70], symbols])
    found = e_step(bank, sequences, np.array([0, 0]), weights=np.array([0.0, 1.0]))
    assert bank.score(sequences)[1, 0] == pytest.approx(expected, rel=1e-9)
    assert found.scores[1] == pytest.approx(expected, rel=1e-9)
    np.testing.assert_allclose(found.emitted[0].sum(0), posteriors.sum(0), rtol=1e-5)


@given(st.integers(0, 10_000), st.sampled_from(TOPOLOGIES), st.sampled_from([1, 1e-2, 1e-5]))
def test_narrow_gaussians_score_exactly(seed, topology, variance):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(3, 4, 1, 2))
    mixtures = Mixtures(np.ones((3, 4, 1)), means, np.full(means.shape, variance))
    bank = Bank(random_linear(rng, 3, 4, topology), Gaussian(mixtures))
    points, chains = rng.normal(size=(150, 2)), bank.structure.chains
    densities = mixtures.log_density(points).swapaxes(0, 1)
    expected = list(map(log_forward, chains.start, chains.matrices(), densities))
    np.testing.assert_allclose(bank.score(Sequences.joining([points]))[0], expected, rtol=1e-10)
    found = e_step(bank, Sequences.joining([points] * 3), np.arange(3))
    np.testing.assert_allclose(found.scores, expected, rtol=1e-10)
    np.testing.assert_allclose(found.emitted[..., 0].sum((1, 2)), 150, rtol=1e-6)


def test_an_impossible_sequence_scores_minus_infinity_and_teaches_nothing():
    chains = Chains.initial(1, 2, "left-right")
    bank = Bank(Linear(chains), Discrete.from_matrices(np.array([[[1.0, 0.0], [0.0, 1.0]]])))
    sequences = Sequences.joining([np.array([0, 1, 0])])
    assert bank.score(sequences)[0, 0] == -np.inf
    assert not e_step(bank, sequences, np.array([0])).emitted.any()


def test_a_wide_bank_scores_as_its_models_do_alone():
    rng = np.random.default_rng(0)
    bank = random_discrete(rng, 300, 7, "left-right", symbols=50)
    sequences = Sequences.joining(list(rng.integers(50, size=(5, 80))))
    alone = [take(bank, slice(model, model + 1)).score(sequences)[:, 0] for model in range(300)]
    np.testing.assert_allclose(bank.score(sequences).T, alone, rtol=1e-12)


@settings(max_examples=20)
@given(st.integers(0, 10_000), st.sampled_from(TOPOLOGIES), st.sampled_from([1, 30, 300, 3000]))
def test_posteriors_are_exact_however_far_apart_the_emissions_lie(seed, topology, spread):
    rng = np.random.default_rng(seed)
    chains = random_linear(rng, 1, 4, topology).chains
    table = spread * rng.normal(size=(10, 4)).repeat(rng.integers(1, 30, 10), axis=0)
    spans = Spans.between(np.array([0, len(table)]))
    scores, _, occupancy = forward_backward(chains, Table.of_logarithms(table), spans, np.ones(1))
    total = log_forward(chains.start[0], chains.matrices()[0], table)
    assert scores[0] == pytest.approx(total, rel=1e-10, abs=1e-8)
    for step in 0, 16, len(table) // 2:
        for state in range(4):
            forced = table.copy()
            forced[step, np.arange(4) != state] = -np.inf
            share = np.exp(log_forward(chains.start[0], chains.matrices()[0], forced) - total)
            assert occupancy[step, state] == pytest.approx(share, abs=1e-7)
