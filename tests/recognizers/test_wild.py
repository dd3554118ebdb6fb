import numpy as np
import pytest

from hmmface_cli import load_dataset
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.arrays import leaves, take
from hmmface_cli.core.errors import InputError
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.preprocessing.warps import Grid, pixel_centres, unwarped
from hmmface_cli.recognizers.aligner import Aligner, AlignerConfig
from hmmface_cli.recognizers.wild.backend import discriminant_space, leading_components
from tests.recognizers.bench import Bench, dataset_of

SMALL = {
    "image": {"height": 48, "width": 48, "box": [0, 0, 1, 1]},
    "aligner": {"height": 24, "width": 24, "super_states": 5, "states": 5, "generations": 1},
    "gradients": {"cells": [2], "gaussians": 8, "components": 16, "rows": 3, "samples": 500},
    "scoring": {"components": 24},
}
IMAGES = np.arange(80).reshape(20, 4)


@pytest.fixture(scope="module")
def bench():
    return Bench("wild", load_dataset("demo", people=20, images=4), SMALL)


@pytest.fixture(scope="module")
def model(bench):
    return bench.train(IMAGES[:12].ravel())


def test_a_background_serves_people_enrolled_later(bench, model):
    everybody = bench.enroll(model, IMAGES[12:, :2].ravel())
    assert bench.rate(everybody, IMAGES[12:, 2:].ravel()) >= 0.85


def test_a_pair_scores_alike_in_either_order(bench, model):
    one, other = IMAGES[15, :1], IMAGES[16, :1]
    forth = bench.score(bench.enroll(model, one), other)[0, -1]
    assert bench.score(bench.enroll(model, other), one)[0, -1] == pytest.approx(forth, abs=1e-4)


def test_the_evidence_lies_on_the_aligned_face_and_adds_up_to_the_score(bench, model):
    probe, template = bench.cache.take(np.array([70])), take(model.templates, slice(2, 3))
    found = bench.recognizer.align(model.shared, template, probe)
    assert found.boxes[-1, -1, 2:].tolist() == list(found.face.shape[::-1])
    assert found.evidence.sum() == pytest.approx(bench.score(model, [70])[0, 2], abs=1e-4)


@pytest.mark.parametrize("labels", [[0], [0, 0, 1]])
def test_a_few_blank_images_leave_a_sound_model(labels):
    bench = Bench("wild", dataset_of([np.zeros((3, 2), np.uint8)] * len(labels), labels), SMALL)
    trained = bench.train(range(len(labels)))
    assert all(np.isfinite(array).all() for array in leaves((trained.shared, trained.templates)))


def test_the_aligner_undoes_most_of_a_shift_and_a_turn():
    faces = resize(np.array(load_dataset("demo", people=30, images=1).images), 64, 64)
    config = AlignerConfig(height=32, width=32, super_states=7, states=7, generations=1)
    aligner = Aligner(config, 0.8 + 0.8j)
    model = aligner.fit(faces[:20])
    shift, turn, warps = 0.08 - 0.06j, np.exp(0.15j), unwarped(10)
    warps[:, :2] = shift, turn
    moved = Grid(pixel_centres(64, 64)).sample(faces[20:], warps)
    plain, found = aligner.warps(model, faces[20:]), aligner.warps(model, moved)
    assert np.abs(shift + turn * found[:, 0] - plain[:, 0]).mean() < abs(shift) / 2
    assert np.abs(turn * found[:, 1] - plain[:, 1]).mean() < 0.15 / 2


def test_leading_components_span_the_exact_ones():
    vectors = np.float32(np.random.default_rng(0).normal(size=(200, 40)) * 0.7 ** np.arange(40))
    exact = np.linalg.svd(vectors - vectors.mean(axis=0)).Vh[:6]
    cosines = np.linalg.svdvals(leading_components(vectors, 6).axes @ exact.T)
    assert cosines == pytest.approx(1, abs=1e-2)


def test_discriminants_ignore_how_one_person_varies():
    random, labels = np.random.default_rng(0), np.arange(400) // 4
    vectors = random.normal(size=(100, 2))[labels] + random.normal(size=(400, 2)) * [0.1, 5]
    ((identity, nuisance),) = np.abs(discriminant_space(vectors, labels, 1, 1e-3).axes)
    assert identity > 100 * nuisance


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"aligner.states": 40}, "do not fit"),
        ({"gradients.gaussians": 256}, "gradients: 163,840 values"),
        ({"scoring.components": 1024}, "scoring.components"),
    ],
)
def test_impossible_settings_name_their_key(overrides, message):
    with pytest.raises(InputError, match=message):
        load_config("wild", overrides)
