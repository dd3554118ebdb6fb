import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from hmmface_cli.features import gabor
from hmmface_cli.features.gabor import gabor_textures, mirrored_orientations
from hmmface_cli.features.windows import Axis, Windows

SEEDS = st.integers(0, 2**32 - 1)
WINDOWS = Windows(Axis(18, 6, 3), Axis(14, 4, 2))


def gabor_magnitudes(*arguments):
    return gabor_textures(*arguments).magnitudes


def noise(seed, count=1):
    return np.random.default_rng(seed).random((count, 18, 14), np.float32)


def blur(image, sigma):
    def spread(values):
        return gaussian_filter(values.astype(float), sigma, mode="constant", truncate=6)

    return spread(image) / spread(np.ones_like(image))


def slow_magnitudes(image, wavelength, orientations):
    detail = image - blur(image, gabor.SHADING * wavelength)
    y, x = np.indices(image.shape)
    magnitudes = np.empty((*WINDOWS.shape, orientations))
    for cell in np.ndindex(magnitudes.shape):
        left, top, right, bottom = WINDOWS.boxes()[cell[:2]]
        dx, dy = x - (left + right - 1) / 2, y - (top + bottom - 1) / 2
        angle = np.pi * cell[2] / orientations
        envelope = np.exp(-(dx**2 + dy**2) / (2 * (gabor.ENVELOPE * wavelength) ** 2))
        wave = np.exp(2j * np.pi * (dx * np.cos(angle) + dy * np.sin(angle)) / wavelength)
        magnitudes[cell] = abs((detail * envelope * wave).sum()) / envelope.sum()
    contrast = blur(np.linalg.norm(magnitudes, axis=-1), 1)
    return magnitudes / (contrast + gabor.FAINT * contrast.mean() + 1e-3)[..., None]


@given(SEEDS, st.floats(2.5, 9), st.integers(1, 8))
def test_magnitudes_equal_a_sum_over_the_two_dimensional_filter(seed, wavelength, orientations):
    images = noise(seed)
    ours = gabor_magnitudes(images, WINDOWS, [4, wavelength], orientations)[0, :, :, 1]
    assert ours == pytest.approx(slow_magnitudes(images[0], wavelength, orientations), abs=5e-3)


@given(SEEDS, st.integers(1, 8))
def test_a_mirror_image_has_the_mirrored_orientations(seed, orientations):
    images = noise(seed)
    plain, mirrored = gabor_magnitudes(
        np.concatenate([images, images[..., ::-1]]), WINDOWS, [3, 5], orientations
    )
    assert mirrored == pytest.approx(
        plain[:, ::-1][..., mirrored_orientations(orientations)], abs=1e-4
    )


def test_brightness_and_polarity_change_nothing():
    plain = gabor_magnitudes(noise(0), WINDOWS, [3, 5], 6)
    assert gabor_magnitudes(4 - noise(0), WINDOWS, [3, 5], 6) == pytest.approx(plain, abs=1e-4)


def test_an_image_is_described_alike_alone_and_among_others():
    images = noise(0, 5)
    together = gabor_magnitudes(images, WINDOWS, [3, 5], 6)
    np.testing.assert_array_equal(together[3:4], gabor_magnitudes(images[3:4], WINDOWS, [3, 5], 6))
