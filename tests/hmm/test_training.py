import numpy as np
import pytest
from hmmlearn.hmm import GMMHMM, CategoricalHMM, GaussianHMM
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.core.arrays import leaves, take
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.embedded import Embedded
from hmmface_cli.hmm.inference import Linear
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training
from hmmface_cli.hmm.starts import discrete_start, gaussian_start
from hmmface_cli.hmm.training import adapt, corrective, mutual_information, refine, train
from tests.hmm.obvious import TOPOLOGIES, random_discrete, random_linear

OWNERS = np.array([0, 0, 0, 1, 1])
LENGTHS = [30, 75, 41, 60, 52]
EXACT = Training(iterations=4, tolerance=0, variance_floor=1e-12)


def drifting_points(rng):
    return Sequences.joining(
        [rng.normal(size=(n, 3)) + np.linspace(0, 4, n)[:, None] for n in LENGTHS]
    )


def second_model(peer, bank, sequences):
    """Give a peer the second model's chain, and return that model's data as the peer takes it."""
    peer.startprob_ = bank.structure.chains.start[1]
    peer.transmat_ = bank.structure.chains.matrices()[1]
    part = sequences.part(slice(3, 5))
    return part.observations.reshape(len(part.observations), -1), part.lengths


def assert_same_training(peer, trained):
    chains = trained.bank.structure.chains
    np.testing.assert_allclose(trained.history[:, 1], list(peer.monitor_.history), rtol=1e-6)
    np.testing.assert_allclose(chains.start[1], peer.startprob_, rtol=1e-6, atol=1e-12)
    np.testing.assert_allclose(chains.matrices()[1], peer.transmat_, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_discrete_baum_welch_agrees_with_hmmlearn(topology):
    rng = np.random.default_rng(0)
    bank = random_discrete(rng, 2, 4, topology, symbols=9)
    sequences = Sequences.joining([rng.integers(9, size=length) for length in LENGTHS])
    peer = CategoricalHMM(4, n_features=9, n_iter=4, tol=-np.inf, init_params="")
    peer.emissionprob_ = bank.emissions.matrices(9)[1]
    peer.fit(*second_model(peer, bank, sequences))
    trained = train(bank, sequences, OWNERS, EXACT)
    assert_same_training(peer, trained)
    np.testing.assert_allclose(
        trained.bank.emissions.matrices(9)[1], peer.emissionprob_, rtol=1e-6, atol=1e-12
    )


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("kind", ["diag", "full", "tied"])
def test_gaussian_baum_welch_agrees_with_hmmlearn(topology, kind):
    rng = np.random.default_rng(0)
    sequences, options = (
        drifting_points(rng),
        EXACT._replace(tied="states" if kind == "tied" else "none"),
    )
    bank = gaussian_start(
        random_linear(rng, 2, 3, topology), sequences, OWNERS, options._replace(full=kind != "diag")
    )
    _, means, covariances = take(bank.emissions.mixtures, (1, slice(None), 0))
    peer = GaussianHMM(3, kind, covars_prior=0, n_iter=4, tol=-np.inf, init_params="")
    if kind != "diag":  # This cancels the peer's prior on covariances.
        peer.covars_weight = 0
    peer.means_, peer.covars_ = means, covariances[0] if kind == "tied" else covariances
    peer.fit(*second_model(peer, bank, sequences))
    trained = train(bank, sequences, OWNERS, options)
    assert_same_training(peer, trained)
    _, means, covariances = take(trained.bank.emissions.mixtures, (1, slice(None), 0))
    np.testing.assert_allclose(means, peer.means_, rtol=1e-6)
    expected = np.diagonal(peer.covars_, 0, 1, 2) if kind == "diag" else peer.covars_
    np.testing.assert_allclose(covariances, expected, rtol=1e-6)


@pytest.mark.parametrize("full", [False, True])
def test_mixtures_score_as_in_hmmlearn_and_reestimate_as_in_the_textbook(full):
    from scipy.stats import multivariate_normal

    rng = np.random.default_rng(0)
    sequences = drifting_points(rng)
    bank = gaussian_start(
        random_linear(rng, 2, 3, "bakis"),
        sequences,
        OWNERS,
        EXACT._replace(components=2, full=full),
    )
    peer = GMMHMM(3, 2, covariance_type="full" if full else "diag")
    peer.weights_, peer.means_, peer.covars_ = before = take(bank.emissions.mixtures, 1)
    points, lengths = second_model(peer, bank, sequences)
    score, occupancy = peer.score_samples(points, lengths)
    assert bank.score(sequences)[3:, 1].sum() == pytest.approx(score, rel=1e-9)

    after = take(
        train(bank, sequences, OWNERS, EXACT._replace(iterations=1)).bank.emissions.mixtures, 1
    )
    for state in range(3):
        parts = zip(*take(before, state), strict=True)
        shares = np.array([w * multivariate_normal(m, c).pdf(points) for w, m, c in parts])
        shares *= occupancy[:, state] / shares.sum(0)
        covariances = np.array([np.cov(points.T, aweights=share, ddof=0) for share in shares])
        np.testing.assert_allclose(after.weights[state], shares.sum(1) / shares.sum())
        np.testing.assert_allclose(after.means[state], shares @ points / shares.sum(1)[:, None])
        expected = covariances if full else np.diagonal(covariances, 0, 1, 2)
        np.testing.assert_allclose(after.covariances[state], expected, rtol=1e-6)


def started(rng, shape, emissions, start, options, spread=1.0):
    """A bank of any kind with data for it: five grids, whose second model's differ a little."""
    grids = spread * (rng.normal(size=(5, 5, 6, 2)) + 0.3 * OWNERS[:, None, None, None])
    structure = (
        Embedded.initial(2, [2, 3, 1], 5, 6) if shape == "embedded" else Linear.initial(2, 4, shape)
    )
    if emissions == "discrete":
        sequences = Sequences.of_grids(np.digitize(grids[..., 0], np.linspace(-2, 2, 7)))
        return discrete_start(
            structure, sequences, OWNERS, options._replace(start=start, alphabet=8)
        ), sequences
    sequences = Sequences.of_grids(grids)
    bank = gaussian_start(
        structure,
        sequences,
        OWNERS,
        options._replace(start=start, components=2, full=emissions == "full"),
    )
    return bank, sequences


shapes = st.sampled_from([*TOPOLOGIES, "embedded"])
kinds = st.sampled_from(["discrete", "diagonal", "full"])
starts = st.sampled_from(["flat", "strips", "clusters"])


@given(
    st.integers(0, 10_000),
    shapes,
    kinds,
    starts,
    st.booleans(),
    st.sampled_from(["none", "components", "states"]),
)
def test_no_step_lowers_the_likelihood(seed, shape, emissions, start, best_path, tied):
    options = Training(iterations=8, tolerance=0, best_path=best_path, tied=tied)
    bank, sequences = started(np.random.default_rng(seed), shape, emissions, start, options)
    history = train(bank, sequences, OWNERS, options).history
    assert np.isfinite(history).all()
    assert (np.diff(history, axis=0) > -1e-7).all()


@given(shapes, kinds, starts, st.booleans())
def test_constant_data_leaves_no_broken_model(shape, emissions, start, best_path):
    options = Training(best_path=best_path)
    bank, sequences = started(np.random.default_rng(0), shape, emissions, start, options, spread=0)
    bank = train(bank, sequences, OWNERS, options).bank
    assert all(np.isfinite(array).all() for array in leaves(bank))
    assert np.isfinite(bank.score(sequences)).all()


def test_unvisited_states_and_unseen_symbols_stay_finite():
    sequences, owners = Sequences.joining([np.array([3, 3])]), np.array([0])
    bank = discrete_start(
        Linear.initial(1, 7, "left-right"), sequences, owners, Training(start="flat", alphabet=10)
    )
    structure, emissions = train(bank, sequences, owners, Training()).bank
    floored = emissions.floored(Training(emission_floor=1e-6, alphabet=10))
    np.testing.assert_allclose(floored.matrices(10).sum(-1), 1)
    np.testing.assert_allclose(structure.chains.matrices().sum(-1), 1)
    assert np.isfinite(Bank(structure, floored).score(Sequences.joining([np.arange(10)])))


@pytest.mark.parametrize("adapted", [False, True])
def test_each_model_stops_on_its_own(adapted):
    sequences, options = drifting_points(np.random.default_rng(3)), Training(50, tolerance=1e-3)
    prior = gaussian_start(Linear.initial(1, 3, "ergodic"), sequences, OWNERS * 0, options)

    def trained(sequences, owners):
        if adapted:
            return adapt(prior, sequences, owners, options)
        return train(take(prior, np.zeros(owners[-1] + 1, int)), sequences, owners, options)

    together = trained(sequences, OWNERS)
    assert np.isnan(together.history[-1]).sum() == 1
    for model, run in enumerate([slice(0, 3), slice(3, 5)]):
        alone = trained(sequences.part(run), OWNERS[run] * 0).bank
        for own, shared in zip(leaves(alone), leaves(together.bank), strict=True):
            np.testing.assert_allclose(own[0], shared[model], atol=1e-9)


def test_map_adaptation_weighs_the_prior_by_its_relevance():
    zeros, owners = Sequences.joining([np.zeros((4, 1))]), np.array([0])
    prior = gaussian_start(Linear.initial(1, 1, "left-right"), zeros, owners, Training())
    bank = adapt(
        prior, Sequences.joining([np.full((12, 1), 8.0)]), owners, Training(relevance=4)
    ).bank
    assert bank.emissions.mixtures.means.item() == pytest.approx(6)


@pytest.mark.parametrize("criterion", [mutual_information, corrective])
@pytest.mark.parametrize("emissions", ["discrete", "diagonal", "full"])
@pytest.mark.parametrize("shape", ["left-right", "embedded"])
def test_refinement_raises_its_objective(shape, emissions, criterion):
    options = Training(iterations=3)
    bank, sequences = started(np.random.default_rng(0), shape, emissions, "strips", options)
    if emissions == "discrete":
        dense = bank.emissions.floored(Training(emission_floor=1e-4, alphabet=8)).matrices(8)
        bank = bank._replace(emissions=Discrete.from_matrices(dense))
    name = "corrective" if criterion is corrective else "mmi"
    options = options._replace(refinement=name, refinement_steps=3, refinement_scale=1)
    refined, reached = refine(bank, sequences, OWNERS, options)
    assert len(reached) > 1
    assert (np.diff(reached) > 0).all()
    before, after = bank.score(sequences), refined.score(sequences)
    leads = [row[own] - np.delete(row, own).max() for row, own in zip(before, OWNERS, strict=True)]
    objectives = [criterion(one / np.median(np.abs(leads)), OWNERS)[0] for one in (before, after)]
    assert objectives == pytest.approx([reached[0], reached[-1]])
