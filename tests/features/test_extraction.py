import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from hmmface_cli.config.loading import load_config
from hmmface_cli.features.quantization import Codebook, Levels
from hmmface_cli.features.svd import svd_features
from hmmface_cli.features.transforms import Haar
from hmmface_cli.features.windows import Axis, Windows


def for_each_window(images, windows, describe):
    return np.array(
        [
            [
                [describe(image[top:bottom, left:right]) for left, top, right, bottom in row]
                for row in windows.boxes()
            ]
            for image in images.astype(float)
        ]
    )


def svd_coefficients(block):
    left, values, right = np.linalg.svd(block)
    signs = np.where(left[0] < 0, -1, 1)
    return [*values[:3], *(left[:2, :2] * signs[:2]).ravel(), right[1, 2] * signs[1]]


@given(st.integers(0, 1000), st.integers(3, 12), st.integers(1, 3), st.sampled_from([9, 20]))
def test_svd_features_agree_with_numpy(seed, height, step, width):
    images = np.random.default_rng(seed).integers(256, size=(2, 80, 20)).astype(np.float32)
    windows = Windows(Axis(80, height, step), Axis(20, width, 5))
    names = ["sigma1", "sigma2", "sigma3", "u11", "u12", "u21", "u22", "v32"]
    expected = for_each_window(images, windows, svd_coefficients)
    np.testing.assert_allclose(svd_features(images, windows, names), expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("level", [0, 1, 77.7, 255])
def test_flat_and_black_blocks_agree_with_numpy(level):
    images = np.full((2, 20, 64), level, np.float32)
    images[1, :8] = 0
    windows = Windows(Axis(20, 5, 1), Axis(64, 64, 1))
    expected = for_each_window(images, windows, svd_coefficients)[..., [0, 1, 3]]
    features = svd_features(images, windows, ["sigma1", "sigma2", "u11"])
    np.testing.assert_allclose(features, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("features", "describe"),
    [
        ({"kind": "dct", "size": [2, 3]}, lambda w: dctn(w, norm="ortho")[:2, :3].ravel()),
        (
            {"kind": "dct", "count": 3, "mean": False},
            lambda w: dctn(w, norm="ortho")[[0, 1, 0], [1, 0, 2]],
        ),
        ({"kind": "grey"}, np.ravel),
        ({"kind": "gray", "size": 2}, lambda w: w.reshape(2, 2, 2, 3).mean(axis=(1, 3)).ravel()),
        (
            {"kind": "haar", "size": [2, 1]},
            lambda w: np.array([w.sum(), w[:2].sum() - w[2:].sum()]) / 24**0.5,
        ),
    ],
)
def test_transforms_agree_with_one_window_at_a_time(features, describe):
    blocks = {"height": 4, "overlap": 1, "width": 6, "side_overlap": 4}
    config = load_config(
        {"image": {"height": 15, "width": 17}, "blocks": blocks, "features": features}
    )
    images = np.random.default_rng(0).uniform(0, 255, (2, 15, 17)).astype(np.float32)
    expected = for_each_window(images, config.windows, describe)
    assert expected.shape[1:] == (*config.grid, len(config.feature_names))
    np.testing.assert_allclose(config.extractor(images), expected, atol=1e-3)


@given(st.integers(1, 20))
def test_haar_wavelets_are_orthonormal_at_any_length(length):
    basis = Haar.basis(length, length)
    np.testing.assert_allclose(basis @ basis.T, np.eye(length), atol=1e-12)


def test_levels_cover_the_training_range_and_clip_beyond_it():
    quantizer = Levels.fit(np.array([[0.0, 5, 0], [10, 5, 1]]), [5, 3, 2])
    points = np.array([[-9, 5, 0], [1.9, 99, 0.6], [2, 5, 0], [10, 5, 1], [1e9, -4, 7]])
    assert quantizer.encode(points).tolist() == [0, 1, 6, 25, 25]


def test_a_codebook_larger_than_its_data_still_spreads_whole_probabilities():
    points = np.array([[0.0, 1], [0, 1], [4, 1]])
    codebook = Codebook.fit(points, 8)
    first, twin, other = codebook.encode(points)
    assert first == twin != other
    np.testing.assert_allclose(codebook.spreads(0.5)[0].sum(axis=0), 1)
