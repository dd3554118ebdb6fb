import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from hmmface_cli.preprocessing.lighting import blurred, normalize_lighting

SURFACE = np.random.default_rng(0).uniform(100, 250, (1, 40, 32)).astype(np.float32)


def test_blur_agrees_with_scipy_away_from_the_edges():
    expected = gaussian_filter(SURFACE[0], 1.5)
    assert blurred(SURFACE, 1.5)[0, 6:-6, 6:-6] == pytest.approx(expected[6:-6, 6:-6], abs=0.05)


def test_light_from_one_side_is_removed():
    lit = SURFACE * np.geomspace(0.25, 1, 32, dtype=np.float32)
    assert np.corrcoef(lit.ravel(), SURFACE.ravel())[0, 1] < 0.6
    normalized = normalize_lighting(np.concatenate([SURFACE, lit])).reshape(2, -1)
    assert np.corrcoef(normalized)[0, 1] > 0.95


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_image_becomes_mid_grey(level):
    blank = np.full((1, 9, 7), level, np.float32)
    assert normalize_lighting(blank) == pytest.approx(127.5, abs=0.2)
