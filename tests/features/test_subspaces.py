import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag, eigh
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from hmmface_cli.features.subspaces import discriminants, principal_components
from hmmface_cli.recognizers.cross.paired import (
    Patches,
    PatchesConfig,
    canonical_correlation,
    eigentransformation,
)

SHAPES = pytest.mark.parametrize(("count", "values"), [(200, 8), (12, 40)], ids=["tall", "wide"])


def views(count, values):
    random = np.random.default_rng(0)
    causes = random.normal(size=(count, 3)) * [3, 1.5, 0.7]
    return [
        (causes @ random.normal(size=(3, size)) + random.normal(5, 1, (count, size))).astype("f4")
        for size in (values, values + 2)
    ]


def assert_same_but_for_signs(rows, expected, tolerance):
    signs = np.sign(np.vecdot(rows, expected))[:, None]
    assert rows * signs == pytest.approx(expected, abs=tolerance * abs(expected).max())


@SHAPES
def test_principal_components_are_those_of_scikit_learn(count, values):
    vectors = views(count, values)[0]
    expected = PCA(5).fit_transform(vectors.astype(float))
    ours = principal_components(vectors, 5).subspace().project(vectors)
    assert_same_but_for_signs(ours.T, expected.T, 1e-5)
    assert len(principal_components(vectors).lengths) == min(count - 1, values)


def test_discriminants_solve_fishers_eigenproblem():
    labels = np.arange(4).repeat([9, 20, 14, 7])
    points = np.random.default_rng(0).normal(size=(50, 6)) + np.eye(4, 6)[labels] * 3
    points -= points.mean(axis=0)
    means = np.array([points[labels == label].mean(axis=0) for label in labels])
    expected = eigh(means.T @ means, (points - means).T @ (points - means))[1].T[:-4:-1]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert_same_but_for_signs(discriminants(points, labels).T, expected, 1e-6)


@SHAPES
@pytest.mark.parametrize("regularization", [0.003, 0.3])
def test_cca_solves_the_generalised_eigenproblem(count, values, regularization):
    first, second = views(count, values)
    x, y = (view - view.mean(axis=0, dtype=float) for view in (first, second))
    within = [v.T @ v + regularization * np.square(v).sum() * np.eye(v.shape[1]) for v in (x, y)]
    across = np.hstack([x, y]).T @ np.hstack([x, y]) - block_diag(x.T @ x, y.T @ y)
    correlations, weights = eigh(across, block_diag(*within))
    ours = canonical_correlation(
        first[None], second[None], regularization=regularization, components=3
    )
    assert ours.correlations[0] == pytest.approx(correlations[:-4:-1], abs=1e-5)
    joined = np.hstack([ours.first.axes[0], ours.second.axes[0]])
    assert_same_but_for_signs(joined, np.sqrt(2) * weights.T[:-4:-1], 1e-4)


def test_cca_without_regularisation_is_that_of_scikit_learn():
    first, second = views(200, 8)
    variates = CCA(3, tol=1e-12, max_iter=5000).fit_transform(first.astype(float), second)
    expected = np.corrcoef(*variates, rowvar=False).diagonal(3)
    ours = canonical_correlation(first[None], second[None], regularization=0, components=3)
    assert ours.correlations[0] == pytest.approx(expected, abs=1e-5)


@SHAPES
def test_eigentransformation_is_ridge_regression(count, values):
    source, target = views(count, values)
    ridge = Ridge(0.01 * count * source.var(axis=0).sum()).fit(source.astype(float), target)
    onto, back = eigentransformation(source[None], target[None], regularization=0.01)
    new = source[::-1, ::-1]
    assert back.reconstruct(onto.project(new))[0] == pytest.approx(ridge.predict(new), abs=1e-3)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(0, 25), st.integers(1, 25))
def test_patches_cover_an_image(rows, columns, size, step):
    images = np.random.default_rng(0).random((2, rows, columns), np.float32)
    patches = Patches(PatchesConfig(size=size, step=min(step, size or 1)), rows, columns)
    assert patches.paste(patches.cut(images)) == pytest.approx(images, abs=1e-5)
    assert (
        patches.cut(images)[0] == images[:, : size or None, : size or None].reshape(2, -1)
    ).all()
