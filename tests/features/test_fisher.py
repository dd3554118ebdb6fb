import numpy as np
import pytest

from hmmface_cli.features.fisher import FisherConfig, FisherVectors
from hmmface_cli.kernels.pixels import interpolate, join_cells, root_histograms
from hmmface_cli.preprocessing.warps import Grid, mirrored, pixel_centres, turned, unwarped

PICTURES = np.random.default_rng(0).integers(256, size=(3, 20, 24)).astype(np.float32)


def test_interpolation_is_bilinear_and_repeats_the_edges():
    points = np.random.default_rng(1).uniform(-1.3, 1.3, (3, 2, 50))
    for picture, (x, y), ours in zip(PICTURES, points, interpolate(PICTURES, points), strict=True):
        across = np.array([np.interp(12 * x + 11.5, range(24), row) for row in picture])
        slow = [np.interp(10 * y[n] + 9.5, range(20), across[:, n]) for n in range(50)]
        assert ours == pytest.approx(slow, abs=1e-2)
    assert np.isfinite(interpolate(PICTURES, np.nan * points)).all()


def test_histograms_match_their_definition():
    picture, weights = PICTURES[0], np.array([0.25, 0.5, 0.25])
    dy, dx = 2 * np.array(np.gradient(picture))[..., None]
    angles = np.arange(8) * np.pi / 4
    votes = np.maximum(dx * np.cos(angles) + dy * np.sin(angles) - np.hypot(dx, dy) / 2**0.5, 0)
    ours = root_histograms(picture, weights[None])[0]
    for y, x in [(2, 2), (9, 14), (17, 21)]:
        slow = np.einsum("i,j,ijd->d", weights, weights, votes[y - 1 : y + 2, x - 1 : x + 2])
        assert ours[y, x] ** 2 == pytest.approx(slow, abs=1e-2)


def test_cells_are_joined_within_the_picture_only():
    histograms, offsets = PICTURES.reshape(-1, 8), np.array([[0, 5]])
    slow = histograms[[3, 8]].ravel()
    ours = join_cells(histograms, np.array([[3]]), offsets, 2)[0, 0]
    assert ours == pytest.approx(slow / (np.linalg.norm(slow) + 2), abs=1e-5)
    with pytest.raises(ValueError, match="outside"):
        join_cells(histograms, np.array([[len(histograms) - 5]]), offsets, 2)


def test_a_mirrored_warp_shows_the_mirror_image():
    grid = Grid(pixel_centres(9, 7))
    warps = unwarped(3) + 0.1 * np.random.default_rng(2).normal(size=(3, 12)).view(complex)
    flipped = grid.sample(PICTURES[..., ::-1], mirrored(warps))
    assert flipped == pytest.approx(grid.sample(PICTURES, warps)[..., ::-1], abs=1e-2)


def test_a_turn_keeps_the_proportions_of_the_original():
    ((_, z, conjugate, *_),) = turned(np.array([90]), 2)
    assert (z + conjugate, 1j * z - 1j * conjugate) == pytest.approx((0.5j, -2))


def test_a_face_and_its_mirror_image_have_one_vector():
    config = FisherConfig(cells=(2,), rows=2, columns=1, gaussians=4, components=6, samples=200)
    fisher, warps = FisherVectors(config, (20, 24), 1 + 1j), unwarped(3)
    vocabulary = fisher.fit(PICTURES, warps)
    plain, flipped = (fisher.vectors(vocabulary, p, warps) for p in (PICTURES, PICTURES[..., ::-1]))
    assert flipped == pytest.approx(plain, abs=1e-3)
    assert np.abs(plain[0] - plain[1]).max() > 0.1
