import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.kernels.distances import chi_square_distances, nearest_tuple_distances
from hmmface_cli.preprocessing.preparation import prepare
from hmmface_cli.recognizers import eigenfaces
from hmmface_cli.recognizers.lbph import binary_patterns, in_cells
from tests.recognizers.bench import Bench, dataset_of

METHODS = ["nearest-pixel", "eigenfaces", "fisherfaces", "lbph", "n-tuple", "hog", "fusion"]
PEERS = {
    "eigenfaces": cv2.face.EigenFaceRecognizer_create,
    "fisherfaces": cv2.face.FisherFaceRecognizer_create,
    "lbph": cv2.face.LBPHFaceRecognizer_create,
}
SEEDS = st.integers(0, 2**32 - 1)


def noisy_copies(people, each, side=16):
    """A random picture for each person, a little different every time."""
    random = np.random.default_rng(0)
    faces = random.integers(20, 230, (people, 1, side, side))
    images = faces + random.integers(-5, 6, (people, each, side, side))
    return dataset_of(
        images.reshape(-1, side, side).astype(np.uint8), np.arange(people).repeat(each)
    )


@pytest.mark.parametrize("method", PEERS)
def test_rates_are_those_of_opencv(orl, method):
    pixels = prepare(orl.images, load_config(method).image).round().astype(np.uint8)
    bench, split = Bench(method, dataset_of(pixels, orl.labels)), make_splits("first:5", orl)[0]
    ours = 100 * bench.rate(bench.train(split.gallery), split.probes)
    peer = PEERS[method]()
    peer.train(list(pixels[split.gallery]), orl.labels[split.gallery].astype(np.int32))
    answers = [peer.predict(probe)[0] for probe in pixels[split.probes]]
    theirs = 100 * np.mean(answers == orl.labels[split.probes])
    assert theirs > 75
    assert abs(ours - theirs) <= 1.5 + 1e-9


@pytest.mark.parametrize(("radius", "neighbours", "grid"), [(1, 8, 8), (2, 8, 3), (3, 5, 4)])
@pytest.mark.parametrize("levels", [(0, 256), (0, 3), (101, 103)], ids=["any", "dark", "flat"])
def test_lbph_distances_are_those_of_opencv(radius, neighbours, grid, levels):
    images = np.random.default_rng(1).integers(*levels, (2, 45, 37), np.uint8)
    peer = cv2.face.LBPHFaceRecognizer_create(radius, neighbours, grid, grid)
    peer.train([images[0]], np.array([0]))
    cells = in_cells(binary_patterns(images.astype(np.float32), radius, neighbours), grid)
    ours = chi_square_distances(cells[1:], cells[:1])
    assert ours.item() == pytest.approx(peer.predict(images[1])[1], rel=1e-5)


@given(SEEDS, st.integers(1, 300), st.integers(1, 40))
def test_chi_square_kernel_equals_the_formula(seed, count, pixels):
    patterns = np.random.default_rng(seed).integers(240, 256, (count + 2, 3, pixels), np.uint8)
    histograms = (patterns[..., None] == np.arange(240, 256)).mean(axis=2)
    p, t = histograms[:2, None], histograms[2:]
    expected = 2 * ((p - t) ** 2 / np.maximum(p + t, 1e-12)).sum(axis=(2, 3))
    assert chi_square_distances(patterns[:2], patterns[2:]) == pytest.approx(expected, abs=1e-4)


@given(SEEDS, st.lists(st.integers(1, 4), min_size=1, max_size=5), st.integers(1, 40))
def test_tuple_kernel_equals_the_formula(seed, counts, tuples):
    groups = np.arange(len(counts)).repeat(counts)
    values = np.random.default_rng(seed).uniform(0, 255, (len(groups) + 2, 3, tuples))
    gaps = abs(values[:2, None] - values[2:]).sum(axis=2)
    expected = np.transpose([gaps[:, groups == g].min(axis=1).mean(axis=1) for g in set(groups)])
    distances = nearest_tuple_distances(values[:2], values[2:], groups)
    assert distances == pytest.approx(expected, abs=1e-3)


def test_each_tuple_finds_its_own_nearest_image():
    halves = np.array([[0, 200], [200, 0], [120, 120], [200, 200]], np.uint8)[:, None]
    settings = {"image.height": 1, "image.width": 2, "size": 1}
    bench = Bench("n-tuple", dataset_of(halves, [0, 0, 1, 1]), settings)
    assert bench.score(bench.train([0, 1, 2]), [3]).tolist() == [[0, -80]]


@pytest.mark.parametrize(
    ("method", "least"), [*zip(METHODS, [88, 88, 80, 88, 90, 85, 92], strict=True)]
)
def test_recognises_real_faces(orl, method, least):
    bench, split = Bench(method, orl), make_splits("first:5", orl)[0]
    assert 100 * bench.rate(bench.train(split.gallery), split.probes) >= least


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("gallery", [[0, 3, 6, 9], [0, 1, 3, 6, 9], [0, 1, 3, 4, 6, 7, 9, 10]])
def test_needs_only_one_image_of_a_person(method, gallery):
    bench = Bench(method, noisy_copies(4, 3))
    assert bench.rate(bench.train(gallery), [2, 5, 8, 11]) == 1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("first", [[0], [0, 1, 2, 3], range(0, 50, 2)])
def test_people_enrolled_later_are_found_and_change_no_score(method, first):
    bench, probes = Bench(method, noisy_copies(12, 5)), [54, 59]
    before = bench.train(first)
    after = bench.enroll(before, np.array([50, 51, 55]))
    assert bench.rate(after, probes) == 1
    assert bench.score(after, probes)[:, :-2] == pytest.approx(bench.score(before, probes), 1e-5)
    fewer = bench.score(after.without("0"), probes)
    assert fewer == pytest.approx(bench.score(after, probes)[:, 1:], 1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("levels", [[0] * 4, [77] * 4, [0, 0, 255, 255], [1, 2, 3, 4]])
def test_flat_images_give_finite_scores(method, levels):
    images = [np.full((9, 9), level, np.uint8) for level in levels]
    bench = Bench(method, dataset_of(images, [0, 0, 1, 1]))
    assert np.isfinite(bench.score(bench.train(range(4)), range(4))).all()


@pytest.mark.parametrize("method", METHODS[:-1])
def test_thousands_of_people(method, monkeypatch):
    monkeypatch.setattr(eigenfaces, "MAX_IMAGES", 400)
    bench = Bench(method, noisy_copies(2000, 3, 12), {"image.height": 12, "image.width": 12})
    images = np.arange(6000)
    assert bench.rate(bench.train(images[images % 3 > 0]), images[::90]) == 1


def test_correlation_ignores_brightness_and_contrast():
    image = np.random.default_rng(0).integers(0, 100, (64, 64), np.uint8)
    bench = Bench(
        "nearest-pixel", dataset_of([image, 2 * image + 9], [0, 0]), {"distance": "cosine"}
    )
    assert bench.score(bench.train([0]), [1]) == pytest.approx(1, abs=1e-5)


def test_lbph_refuses_cells_without_pixels():
    with pytest.raises(InputError, match=r"grid: 8 cells .* at least 10"):
        load_config("lbph", {"image.height": 9})
