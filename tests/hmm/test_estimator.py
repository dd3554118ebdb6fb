import numpy as np
import pytest

from hmmface_cli.core.errors import InputError
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm.estimator import HiddenMarkovModels
from hmmface_cli.hmm.training import e_step


def sticky_states(rng, steps):
    return np.cumsum(rng.random(steps) < 0.05) % 2


def test_an_ergodic_gaussian_model_recovers_its_source_far_from_zero():
    rng = np.random.default_rng(0)
    states = sticky_states(rng, 3000)
    values = 1e9 + 6 * states + rng.normal(size=3000)
    models = HiddenMarkovModels(states=2, topology="ergodic").fit([values])
    _, transitions, mixtures = models.parameters()
    np.testing.assert_allclose(np.sort(mixtures.means.ravel()) - 1e9, [0, 6], atol=0.1)
    np.testing.assert_allclose(mixtures.covariances, 1, atol=0.1)
    np.testing.assert_allclose(transitions[0].diagonal(), 0.95, atol=0.02)
    assert abs(np.corrcoef(models.decode([values])[0], states)[0, 1]) > 0.99


def test_labels_may_come_in_any_order_and_symbols_may_be_new():
    models = HiddenMarkovModels(states=2).fit([[2, 2, 3], [0, 1], [2, 3, 3, 3], [0]], list("baba"))
    assert models.predict([[0, 0, 1], [2, 9, 3]]).tolist() == ["a", "b"]
    assert np.isfinite(models.score([[9]])).all()


@pytest.mark.parametrize("dtype", [int, float])
def test_parameters_go_out_and_come_back(dtype):
    sequences = np.random.default_rng(0).integers(5, size=(4, 20)).astype(dtype)
    models = HiddenMarkovModels(states=3, topology="bakis").fit(sequences, [0, 0, 1, 1])
    copy = HiddenMarkovModels.from_parameters(*models.parameters())
    np.testing.assert_allclose(copy.score(sequences), models.score(sequences))


@pytest.mark.parametrize(
    ("settings", "sequences", "message"),
    [
        ({}, [], "one or more"),
        ({}, [[1], 2], "one or more"),
        ({}, [[1], []], "number 1 is empty"),
        ({}, [[-1]], "symbols must be from 0"),
        ({}, [[10**12]], "symbols must be from 0"),
        ({}, [[1.0, np.nan]], "emissions: whole numbers and NaN"),
        ({}, [["a"]], "must be a number"),
        ({"symbols": 2}, [[5]], "at least 6"),
        ({"states": 0}, [[1]], "states"),
        ({"topology": "ring"}, [[1]], "topology"),
    ],
)
def test_bad_input_is_named(settings, sequences, message):
    with pytest.raises(InputError, match=message):
        HiddenMarkovModels(**settings).fit(sequences)


def two_gaussians(start, transitions, distance):
    means = np.array([0.0, distance]).reshape(1, 2, 1, 1)
    mixtures = Mixtures(np.ones((1, 2, 1)), means, np.ones_like(means))
    return HiddenMarkovModels.from_parameters([start], [transitions], mixtures)


def test_an_emission_too_small_to_hold_still_counts():
    models, steps = two_gaussians([0.5, 0.5], [[1, 0], [0.5, 0.5]], 40), [[0.0, 35, 35]]
    exact = models.score(steps, best_path=True)[0]  # One path outweighs all the others.
    assert models.score(steps)[0] == pytest.approx(exact)
    found = e_step(models._model.bank, models._encoded(steps, None, None), np.zeros(1, int))
    assert found.scores == pytest.approx(exact)
    assert found.emitted[..., 0].ravel() == pytest.approx([0, 3])


@pytest.mark.parametrize("outlier", [63, 64, 65])
def test_an_outlier_where_the_lattice_is_rescaled_loses_no_counts(outlier):
    models, steps = two_gaussians([1, 0], [[0.9, 0.1], [0, 1]], 15), np.repeat([0.0, 15], [60, 20])
    steps[outlier] = 0
    found = e_step(models._model.bank, models._encoded([steps], None, None), np.zeros(1, int))
    assert found.emitted[..., 0].ravel() == pytest.approx([60, 20])


def test_a_constant_feature_does_not_drown_the_others():
    def steps(mean, constant):
        return np.column_stack([rng.normal(mean, 1, 50), np.full(50, constant)])

    rng = np.random.default_rng(0)
    models = HiddenMarkovModels(states=2).fit([steps(m, 0.1) for m in (0, 0, 3, 3)], [0, 0, 1, 1])
    assert models.predict([steps(mean, 0.1 + 1e-6) for mean in (3, 0)]).tolist() == [1, 0]


def test_a_component_without_weight_adds_nothing():
    means = np.array([0.0, 50]).reshape(1, 1, 2, 1)
    mixtures = Mixtures(np.array([[[1.0, 0]]]), means, np.ones_like(means))
    score = HiddenMarkovModels.from_parameters([[1]], [[[1]]], mixtures).score([[50.0]])
    assert score.item() == pytest.approx(-(50**2 + np.log(2 * np.pi)) / 2)


def test_gaussians_take_whole_numbers_as_measurements():
    models = HiddenMarkovModels(states=1, components=2).fit([[1, 2, -3]])
    assert models.score([[1, -2]]) == models.score([[1.0, -2.0]])
