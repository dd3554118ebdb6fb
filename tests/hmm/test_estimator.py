import numpy as np
import pytest

from hmmface_cli.errors import InputError
from hmmface_cli.hmm.estimator import HiddenMarkovModels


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
        ({}, [1, 2, 3], "one or more"),
        ({}, [[1], []], "number 1 is empty"),
        ({}, [[-1]], "symbols must be from 0"),
        ({}, [[10**12]], "symbols must be from 0"),
        ({}, [[1.0, np.nan]], "NaN"),
        ({}, [["a"]], "must be a number"),
        ({"symbols": 2}, [[5]], "at least 6"),
        ({"states": 0}, [[1]], "states"),
        ({"topology": "ring"}, [[1]], "topology"),
    ],
)
def test_bad_input_is_named(settings, sequences, message):
    with pytest.raises(InputError, match=message):
        HiddenMarkovModels(**settings).fit(sequences)
