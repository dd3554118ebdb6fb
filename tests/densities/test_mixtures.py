import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from hmmface_cli.densities.estimation import estimate, fit_mixture, refine_mixture, split, standard
from hmmface_cli.densities.kmeans import kmeans, nearest
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.kernels.mixtures import log_sum

seeds = st.integers(0, 10_000)


def random_mixture(rng, components, dimensions, full):
    roots = rng.normal(size=(components, dimensions, dimensions))
    covariances = roots @ roots.mT + np.eye(dimensions)
    return Mixtures(
        rng.dirichlet(np.ones(components)),
        rng.normal(size=(components, dimensions)),
        covariances if full else np.diagonal(covariances, 0, 1, 2),
    )


def joint_log_densities(mixture, points):
    parts = zip(*mixture, strict=True)
    return np.array([np.log(w) + multivariate_normal(m, c).logpdf(points) for w, m, c in parts])


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_log_sum_keeps_its_stated_error(dtype, error):
    gaps = np.append(np.linspace(0, 60, 6001), [1e9, np.inf])
    terms = np.array([np.zeros_like(gaps), -gaps], dtype)
    expected = np.logaddexp(*terms.astype(float))
    total = np.empty_like(terms[0])
    log_sum(terms, total)
    assert np.abs(total - expected).max() < error
    log_sum(np.full((3, len(total)), -np.inf, dtype), total)
    assert np.isneginf(total).all()


@given(seeds, st.integers(1, 4), st.integers(1, 5), st.booleans())
def test_log_density_agrees_with_scipy(seed, components, dimensions, full):
    rng = np.random.default_rng(seed)
    mixture = random_mixture(rng, components, dimensions, full)
    points = rng.normal(size=(20, dimensions)) * 10
    expected = logsumexp(joint_log_densities(mixture, points), axis=0)
    np.testing.assert_allclose(mixture.log_density(points), expected, rtol=1e-10)


@given(seeds, st.integers(1, 3), st.booleans())
def test_a_step_agrees_with_the_textbook(seed, components, full):
    rng = np.random.default_rng(seed)
    mixture, points = random_mixture(rng, components, 3, full), rng.normal(size=(200, 3)) * 2
    shares = softmax(joint_log_densities(mixture, points), axis=0)
    covariances = np.array([np.cov(points.T, aweights=share, ddof=0) for share in shares])
    stepped = refine_mixture(mixture, points, floor=1e-12)
    np.testing.assert_allclose(stepped.weights, shares.mean(axis=1))
    np.testing.assert_allclose(stepped.means, shares @ points / shares.sum(1)[:, None], atol=1e-10)
    expected = covariances if full else np.diagonal(covariances, 0, 1, 2)
    np.testing.assert_allclose(stepped.covariances, expected, atol=1e-9)


@pytest.mark.parametrize("full", [False, True])
def test_identical_points_give_a_floored_mixture(full):
    points = np.full((5, 3), 7.0)
    mixture = fit_mixture(points, 3, floor=0.25, full=full)
    np.testing.assert_allclose(mixture.log_density(points), -1.5 * np.log(2 * np.pi * 0.25))


def test_tied_covariances_are_the_pooled_one():
    sums = np.array([[2.0, 0.0, 2.0], [6.0, 60.0, 630.0]])  # Variances 1 and 5.
    mixture = estimate(sums, standard((2,), 1, full=False), floor=1e-9, tied=(0,))
    np.testing.assert_allclose(mixture.covariances, [[4], [4]])
    np.testing.assert_allclose(mixture.means, [[0], [10]])


def test_split_spreads_over_the_widest_dimensions():
    gaussian = Mixtures(np.ones(1), np.zeros((1, 3)), np.array([[2.0, 8.0, 1.0]]))
    np.testing.assert_allclose(split(gaussian, 2).means, [[1, 2, 0], [-1, -2, 0]])


def test_kmeans_finds_separate_clusters():
    truth = np.array([[0, 0], [10, 0], [0, 10], [30, 30]]) + 1e6
    points = np.repeat(truth, 50, axis=0) + np.random.default_rng(0).normal(0, 0.3, (200, 2))
    centres = kmeans(points, 4)
    np.testing.assert_allclose(centres[nearest(truth, centres)], truth, atol=0.2, rtol=0)


@pytest.mark.parametrize(("points", "dimensions", "components"), [(4, 1, 1), (7, 5, 3), (9, 4, 2)])
def test_many_mixtures_at_once_have_the_densities_that_each_has_alone(
    points, dimensions, components
):
    rng = np.random.default_rng(0)
    means = rng.normal(size=(401, components, dimensions))
    mixtures = Mixtures(rng.dirichlet(np.ones(components), 401), means, np.exp(means))
    at = rng.normal(size=(points, dimensions)).astype(np.float32)
    terms = (at[:, None, None] - means) ** 2 / np.exp(means) + means + np.log(2 * np.pi)
    expected = np.logaddexp.reduce(np.log(mixtures.weights) - terms.sum(-1) / 2, axis=-1)
    np.testing.assert_allclose(mixtures.log_density(at), expected, rtol=1e-4, atol=1e-4)
