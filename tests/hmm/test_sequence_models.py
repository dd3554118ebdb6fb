"""`HiddenMarkovModels` against hmmlearn, against every path, and against its own samples."""

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

from hmmface_cli import ConvergenceWarning, HiddenMarkovModels, InputError, Mixtures
from tests.hmm.obvious import every_path

seeds = st.integers(0, 10_000)
kinds = st.sampled_from(["discrete", "diagonal", "full"])
quick = settings(max_examples=12)


def random_parameters(rng, kind, states=3, components=1, spread=1.0):
    start, matrix = rng.dirichlet(np.ones(states), 1), rng.dirichlet(np.ones(states), (1, states))
    if kind == "discrete":
        return start, matrix, rng.dirichlet(np.ones(4), (1, states))
    means = spread * rng.normal(size=(1, states, components, 3))
    factors = rng.normal(size=(*means.shape, 3)) / 2
    covariances = factors @ factors.mT + np.eye(3) / 2
    if kind == "diagonal":
        covariances = np.diagonal(covariances, 0, -2, -1)
    weights = rng.dirichlet(np.full(components, 5), (1, states))
    return start, matrix, Mixtures(weights, means, covariances)


def peer_of(parameters, **keywords):
    start, matrix, emissions = parameters
    keywords |= {"n_components": len(start[0]), "init_params": "", "tol": -np.inf}
    if isinstance(emissions, Mixtures):
        kind = "full" if emissions.full else "diag"
        peer = GaussianHMM(covariance_type=kind, covars_prior=0, covars_weight=0, **keywords)
        peer.means_, peer.covars_ = emissions.means[0, :, 0], emissions.covariances[0, :, 0]
    else:
        peer = CategoricalHMM(n_features=4, **keywords)
        peer.emissionprob_ = emissions[0]
    peer.startprob_, peer.transmat_ = start[0], matrix[0]
    return peer


@quick
@given(seeds, kinds, st.sampled_from([2, 5, 14]))
def test_inference_agrees_with_hmmlearn(seed, kind, states):
    parameters = random_parameters(np.random.default_rng(seed), kind, states)
    models, peer = HiddenMarkovModels.from_parameters(*parameters), peer_of(parameters)
    data, lengths = models.sample(200, random_state=seed)[0].reshape(200, -1), [1, 130, 69]
    found = np.concatenate(models.posteriors(data, lengths=lengths))
    np.testing.assert_allclose(found, peer.predict_proba(data, lengths), atol=1e-9)
    path = np.concatenate(models.decode(data, lengths=lengths))
    np.testing.assert_array_equal(path, peer.predict(data, lengths))
    assert models.aic(data, lengths=lengths) == pytest.approx(peer.aic(data, lengths))
    assert models.bic(data, lengths=lengths) == pytest.approx(peer.bic(data, lengths))


@quick
@given(seeds, kinds, st.sampled_from(["", "s", "t", "st", "c", "emc"]))
def test_continued_training_agrees_with_hmmlearn(seed, kind, held):
    rng = np.random.default_rng(seed)
    start, matrix, emissions = random_parameters(rng, kind)
    matrix = matrix * [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    parameters = start, matrix / matrix.sum(axis=-1, keepdims=True), emissions
    names = {"s": "start", "t": "transitions", "m": "means", "c": "covariances", "e": "emissions"}
    keywords = {"max_iterations": 4, "tolerance": 0, "fixed": [names[part] for part in held]}
    models = HiddenMarkovModels.from_parameters(*parameters, **keywords)
    data, lengths = models.sample(400, random_state=seed)[0].reshape(400, -1), [150, 250]
    free = "".join(set("ste" if kind == "discrete" else "stmc") - set(held))
    peer = peer_of(parameters, n_iter=4, params=free).fit(data, lengths)
    start, matrix, _ = models.fit(data, lengths=lengths).parameters()
    np.testing.assert_allclose(start[0], peer.startprob_, atol=1e-8)
    np.testing.assert_allclose(matrix[0], peer.transmat_, atol=1e-8)
    assert (matrix[parameters[1] == 0] == 0).all()
    assert models.log_likelihood(data, lengths=lengths) == pytest.approx(peer.score(data, lengths))


@pytest.mark.parametrize("kind", ["diagonal", "full"])
def test_with_fixed_means_the_spread_is_about_them(kind):
    """hmmlearn is no oracle here: its likelihood falls."""
    rng = np.random.default_rng(0)
    parameters, data = random_parameters(rng, kind, states=1), rng.normal(size=(50, 3))
    models = HiddenMarkovModels.from_parameters(*parameters, fixed="means").fit(data)
    _, means, covariances = models.parameters()[2]
    np.testing.assert_allclose(means, parameters[2].means)
    spread = (data - means.ravel()).T @ (data - means.ravel()) / 50
    np.testing.assert_allclose(
        covariances[0, 0, 0], spread if kind == "full" else spread.diagonal()
    )


def log_emissions(emissions, step):
    """Each state's log-probability of the values that are present."""
    present = ~np.isnan(step)
    if not present.any():
        return np.zeros(3)
    if not isinstance(emissions, Mixtures):
        return np.log(emissions[0, :, int(step[0])])

    def density(weight, mean, covariance):
        matrix = covariance if emissions.full else np.diag(covariance)
        marginal = multivariate_normal(mean[present], matrix[present][:, present])
        return weight * marginal.pdf(step[present])

    return np.log(
        [sum(map(density, *(part[0, state] for part in emissions))) for state in range(3)]
    )


def with_gaps(rng, data, share=0.3):
    return np.where(rng.random(data.shape) < share, np.nan, data)


@quick
@given(seeds, kinds)
def test_missing_values_and_known_states_agree_with_every_path(seed, kind):
    rng = np.random.default_rng(seed)
    start, matrix, emissions = parameters = random_parameters(rng, kind, components=2)
    models = HiddenMarkovModels.from_parameters(*parameters, max_iterations=1, tolerance=0)
    data = with_gaps(rng, models.sample(5, random_state=rng)[0].reshape(5, -1))
    data[1], known = np.nan, np.where(rng.random(5) < 0.3, rng.integers(3, size=5), -1)
    table = np.array([log_emissions(emissions, step) for step in data])
    paths = every_path(start[0], matrix[0], table)
    paths = {path: score for path, score in paths.items() if ((known == path) | (known < 0)).all()}
    total = logsumexp(list(paths.values()))
    occupancy, moves = np.zeros((5, 3)), np.zeros((3, 3))
    for path, score in paths.items():
        occupancy[range(5), path] += np.exp(score - total)
        np.add.at(moves, (path[:-1], path[1:]), np.exp(score - total))

    assert models.score([data], known_states=[known]).item() == pytest.approx(total)
    (best,) = models.decode([data], known_states=[known])
    assert paths[tuple(best)] == pytest.approx(max(paths.values()))
    (found,) = models.posteriors([data], known_states=[known])
    np.testing.assert_allclose(found, occupancy, atol=1e-12)
    trained, left = models.fit([data], known_states=[known]).parameters()[1][0], moves.any(axis=1)
    np.testing.assert_allclose(trained[left], moves[left] / moves[left].sum(1)[:, None], atol=1e-9)


@quick
@given(seeds, kinds, st.sampled_from(["baum-welch", "viterbi"]))
def test_training_with_gaps_never_lowers_the_likelihood(seed, kind, algorithm):
    rng = np.random.default_rng(seed)
    source = HiddenMarkovModels.from_parameters(*random_parameters(rng, kind))
    data = [with_gaps(rng, source.sample(40, random_state=rng)[0]) for _ in range(4)]
    own = {"emissions": "discrete"} if kind == "discrete" else {"covariance": kind, "components": 2}
    models = HiddenMarkovModels(states=2, algorithm=algorithm, max_iterations=6, tolerance=0, **own)
    assert (np.diff(models.fit(data, list("abab")).history_, axis=0) > -1e-7).all()


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("kind", ["discrete", "diagonal", "full"])
def test_parameters_are_recovered_from_a_sample(kind, gaps):
    rng = np.random.default_rng(0)
    start, matrix, emissions = random_parameters(rng, kind, spread=3)
    matrix = 0.8 * np.eye(3) + 0.2 * matrix
    if kind == "discrete":
        emissions = 0.7 * np.eye(3, 4) + 0.3 * emissions
    data, states = HiddenMarkovModels.from_parameters(start, matrix, emissions).sample(
        8000, random_state=1
    )
    own = {"symbols": 4} if kind == "discrete" else {"covariance": kind}
    models = HiddenMarkovModels(states=3, topology="ergodic", restarts=2, **own)
    _, found_matrix, found = models.fit(with_gaps(rng, data, gaps)).parameters()
    order = (np.eye(3)[states].T @ models.posteriors(data)[0]).argmax(axis=1)
    assert models.converged_
    np.testing.assert_allclose(found_matrix[0][order][:, order], matrix[0], atol=0.03)
    if kind == "discrete":
        np.testing.assert_allclose(found[0, order], emissions[0], atol=0.04)
    else:
        for ours, true in zip(found, emissions, strict=True):
            np.testing.assert_allclose(ours[0, order], true[0], atol=0.1, rtol=0.1)


def test_a_few_known_states_name_the_clusters():
    states = np.tile(np.repeat([2, 0, 1], 20), 5)
    data = 5 * states + np.random.default_rng(0).normal(size=300)
    known = np.where(np.arange(300) % 37 == 0, states, -1)
    models = HiddenMarkovModels(states=3, topology="ergodic").fit(data, known_states=known)
    assert (models.decode(data)[0] == states).mean() > 0.98


def test_a_pattern_of_transitions_holds_and_is_counted():
    ring = np.eye(3) + np.roll(np.eye(3), 1, axis=1)
    data = np.tile(np.repeat([0, 1, 2], 4), 10)
    models = HiddenMarkovModels(states=3, topology=ring).fit(data)
    assert (models.parameters()[1][0][ring == 0] == 0).all()
    free = 2 + 3 + 3 * 2
    assert models.aic(data) == pytest.approx(2 * free - 2 * models.log_likelihood(data))


def test_restarts_keep_each_models_best_and_repeat_with_a_seed():
    data, labels = list(np.random.default_rng(0).integers(6, size=(6, 40))), list("aabbcc")

    def reached(**keywords):
        models = HiddenMarkovModels(states=3, topology="ergodic", **keywords).fit(data, labels)
        own = models.score(data)[range(6), np.repeat(range(3), 2)].reshape(3, 2).sum(axis=1)
        np.testing.assert_allclose(own, np.nanmax(models.history_, axis=0), atol=0.02)
        return np.nanmax(models.history_, axis=0)

    once, often = reached(random_state=1), reached(random_state=1, restarts=4)
    assert (often >= once).all() and (often > once + 0.1).any()
    assert (reached(random_state=1) == once).all() and (reached(random_state=2) != once).any()


def test_stopping_early_warns():
    data = np.random.default_rng(0).normal(size=200)
    with pytest.warns(ConvergenceWarning, match="2 iterations"):
        assert not HiddenMarkovModels(states=3, max_iterations=2).fit(data).converged_


def test_a_matrix_is_read_by_its_shape_and_labels_or_refused():
    rng, model = np.random.default_rng(0), HiddenMarkovModels(states=2, tolerance=1)
    steps = rng.normal(size=(2000, 2))
    assert model.fit(steps).parameters()[2].means.shape[-1] == 2
    assert model.score(steps).shape == (1, 1)
    assert model.fit(steps, np.arange(2000) % 2).score(steps).shape == (2000, 2)
    assert model.fit(rng.integers(3, size=(30, 20))).parameters()[2].shape == (1, 2, 3)
    for doubtful in rng.normal(size=(30, 20)), rng.integers(3, size=(2000, 2)):
        with pytest.raises(InputError, match=r"\[X\] for the first"):
            model.fit(doubtful)


def test_one_sequence_may_be_spelt_in_many_ways():
    models = HiddenMarkovModels(states=2).fit([0, 0, 1, 2])
    masked = np.ma.masked_equal([0, 9, 2], 9)
    spellings = [0, np.nan, 2], np.array([[0], [np.nan], [2]]), masked, [masked], iter([masked])
    assert len({models.bic(one) for one in spellings}) == 1


def two_classes():
    labels = np.repeat([0, 1], 9)
    return [
        np.random.default_rng(n).normal(y, 1, (20 + n, 2)) for n, y in enumerate(labels)
    ], labels


def test_scikit_learn_clones_validates_and_searches():
    (data, labels), model = two_classes(), HiddenMarkovModels(states=2, tolerance=1)
    assert cross_val_score(model, data, labels, cv=3).min() > 0.8
    search = GridSearchCV(model, {"states": [1, 2]}, cv=3, scoring="accuracy").fit(data, labels)
    assert search.score(data, labels) == 1
    steps = np.concatenate(data[::-1] + data)
    assert cross_val_score(model, steps, cv=2).max() < 0
    assert cross_val_score(model, data, cv=2, scoring=HiddenMarkovModels.log_likelihood).max() < 0
    given = HiddenMarkovModels.from_parameters(*model.fit(data).parameters(), tolerance=1)
    np.testing.assert_array_equal(clone(given).fit(data).history_, given.fit(data).history_)


@pytest.mark.parametrize("symbols", [False, True])
@pytest.mark.parametrize(
    "keywords",
    [
        {"adaptation": "map"},
        {"refinement": "mmi"},
        {"refinement": "corrective"},
        {"tied": "states"},
    ],
)
def test_the_training_of_configs_is_within_reach(keywords, symbols):
    data, labels = two_classes()
    if symbols:
        data = [np.digitize(one.sum(axis=1), [0, 1, 2]) for one in data]
    plain = HiddenMarkovModels(states=2).fit(data, labels)
    models = HiddenMarkovModels(states=2, **keywords).fit(data, labels)
    assert models.score(data, labels) == 1
    assert np.allclose(models.score(data), plain.score(data)) == (symbols and "tied" in keywords)


@pytest.mark.parametrize(
    ("keywords", "arguments", "message"),
    [
        ({}, {"lengths": [2, 3]}, "add up to 5, but there are 4"),
        ({}, {"lengths": [4, 0]}, "lengths"),
        ({}, {"labels": [2, 2]}, "pass lengths="),
        ({}, {"labels": [4]}, "pass lengths="),
        ({}, {"known_states": [0, 1]}, "one for each step"),
        ({}, {"known_states": [0, 1, 2, 1]}, "0 to 1"),
        ({}, {"known_states": [0, 1, 0, 1]}, "impossible"),
        ({"topology": [[1, 1], [0, 0]]}, {}, "a transition in every row"),
        ({"fixed": "mean"}, {}, "fixed"),
        ({"random_state": "x"}, {}, "random_state"),
        ({"initial": ([[1, 0, 0]], None, None)}, {}, "have 3"),
        ({"initial": (None, None, [[[1, 0], [1, 0]]])}, {}, "impossible"),
    ],
)
def test_bad_arguments_are_named(keywords, arguments, message):
    with pytest.raises(InputError, match=message):
        HiddenMarkovModels(states=2, **keywords).fit(np.array([0, 1, 1, 0]), **arguments)
