import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve, top_k_accuracy_score

from hmmface_cli.evaluation import metrics

SEEDS = st.integers(0, 1000)


def score_matrix(seed, *, ties=False, strangers=0):
    random = np.random.default_rng(seed)
    truth = np.arange(120) % 12
    scores = random.normal(size=(120, 12)) + 1.5 * np.eye(12)[truth]
    scores = scores.round(1) if ties else scores
    return scores[:, : 12 - strangers], np.where(truth < 12 - strangers, truth, -1)


def best_true_rates(false_rates, true_rates):
    return [true_rates[false_rates <= rate].max() for rate in metrics.FALSE_RATES]


@given(SEEDS, st.integers(1, 11))
def test_ranks_agree_with_scikit_learn(seed, rank):
    scores, truth = score_matrix(seed)
    ranks = metrics.ranks_of(scores, truth, scores.argmax(axis=1))
    assert np.mean(ranks <= rank) == pytest.approx(top_k_accuracy_score(truth, scores, k=rank))


def test_equal_scores_are_no_better_than_chance():
    scores = np.zeros((4, 4))
    assert list(metrics.ranks_of(scores, np.arange(4), scores.argmax(axis=1))) == [1, 2, 3, 4]
    assert metrics.verification(scores, np.arange(4)).equal_error_rate == 0.5


@given(SEEDS, st.booleans(), st.integers(0, 2))
def test_verification_agrees_with_scikit_learn(seed, ties, strangers):
    scores, truth = score_matrix(seed, ties=ties, strangers=strangers)
    genuine = (np.arange(scores.shape[1]) == truth[:, None]).ravel()
    false, true, _ = roc_curve(genuine, scores.ravel(), drop_intermediate=False)
    curve = metrics.verification(scores, truth)
    np.testing.assert_allclose(curve.accepted, best_true_rates(false, true))
    assert curve.area == pytest.approx(roc_auc_score(genuine, scores.ravel()))
    assert curve.equal_error_rate == pytest.approx(np.interp(1, false + true, false))
    if not ties:
        assert curve.equal_error_rate == pytest.approx(np.maximum(false, 1 - true).min())
    assert curve.at(0.01) == true[false <= 0.01].max()
    assert curve.at(0.0001) is None


def test_chunks_change_nothing(monkeypatch):
    scores, truth = score_matrix(0, ties=True)
    answers = scores.argmax(axis=1)
    whole = metrics.verification(scores, truth), metrics.ranks_of(scores, truth, answers)
    monkeypatch.setattr(metrics, "_SCORES_AT_ONCE", 50)
    cut = metrics.verification(scores, truth), metrics.ranks_of(scores, truth, answers)
    np.testing.assert_equal(cut, whole)


@given(SEEDS, st.booleans())
def test_open_set_agrees_with_scikit_learn(seed, ties):
    scores, truth = score_matrix(seed, ties=ties, strangers=4)
    named, strangers = scores.argmax(axis=1) == truth, truth < 0
    counted = named | strangers
    false, true, _ = roc_curve(named[counted], scores.max(axis=1)[counted], drop_intermediate=False)
    expected = best_true_rates(false, true * named.sum() / np.sum(~strangers))
    np.testing.assert_allclose(metrics.open_set(scores, truth).accepted, expected)


@given(st.integers(0, 200))
def test_the_interval_agrees_with_scipy(correct):
    expected = stats.binomtest(correct, 200).proportion_ci(method="wilson")
    assert metrics.wilson_interval(correct / 200, 200) == pytest.approx(tuple(expected), abs=1e-7)
