import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.features.orientations import OrientationsConfig, orientation_histograms


@pytest.mark.parametrize("degrees", range(0, 360, 30))
def test_a_slope_votes_for_its_own_bin(degrees):
    down, right = np.mgrid[-10:10, -10:10]
    slope = 128 + 5 * (down * np.sin(np.radians(degrees)) + right * np.cos(np.radians(degrees)))
    middle = orientation_histograms(slope[None].astype("f4"), OrientationsConfig())[0, 2, 2]
    assert middle / middle.max() == pytest.approx(np.eye(6)[degrees // 30 % 6], abs=0.01)


@given(st.integers(1, 30), st.integers(1, 30), st.integers(2, 18), st.integers(1, 9))
def test_inverted_contrast_changes_nothing(rows, columns, bins, cell):
    image = np.random.default_rng(0).integers(0, 256, (1, rows, columns)).astype("f4")
    config = OrientationsConfig(bins=bins, cell=cell)
    histograms = orientation_histograms(image, config)
    assert orientation_histograms(255 - image, config) == pytest.approx(histograms, abs=0.01)
