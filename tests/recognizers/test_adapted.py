import numpy as np
import pytest

from hmmface_cli import evaluate
from hmmface_cli.config.degrade import DegradeConfig
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.arrays import leaves, take
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.preprocessing.degradation import degrade
from hmmface_cli.recognizers.adapted import recognizer as adapted
from hmmface_cli.recognizers.recognizer import recognizer_for
from tests.recognizers.bench import Bench, dataset_of

IMAGES = np.arange(400).reshape(40, 10)
"""ORL's, by person."""


@pytest.fixture(scope="module")
def bench(orl):
    return Bench("best", orl)


@pytest.fixture(scope="module")
def model(bench):
    """Thirty people, from five images each."""
    return bench.train(IMAGES[:30, :5].ravel())


def test_a_config_that_does_not_name_the_later_steps_has_none_of_them():
    config = load_config({"method": "adapted"})
    scoring = config.scoring
    assert not any([config.tilt, config.training.mirror])
    assert not any([scoring.gradients, scoring.detail, scoring.lighting])


@pytest.mark.parametrize(("each", "least"), [(1, 0.88), (2, 0.95), (5, 0.995)])
def test_rates_on_orl(bench, each, least):
    trained = bench.train(IMAGES[:, :each].ravel())
    assert bench.rate(trained, IMAGES[:, each:].ravel()) >= least


@pytest.mark.parametrize(
    ("database", "split", "least"),
    [("yale", "random:1x2", 0.93), ("yale-original", "random:5x1", 0.97)],
)
def test_rates_on_yale(data, database, split, least):
    assert evaluate(load_dataset(database), load_config("best"), split=split).accuracy >= least


def test_one_threshold_parts_known_people_from_strangers(bench, model):
    known = bench.score(model, IMAGES[:30, 5:].ravel()).max(axis=1)
    strangers = bench.score(model, IMAGES[30:].ravel()).max(axis=1)
    assert np.mean(known > np.quantile(strangers, 0.97)) >= 0.95


def test_people_enrolled_later_neither_gain_nor_lose(bench):
    everybody = bench.enroll(bench.train(IMAGES[:20, :3].ravel()), IMAGES[20:, :3].ravel())
    assert bench.rate(everybody, IMAGES[:20, 3:].ravel()) >= 0.95
    assert bench.rate(everybody, IMAGES[20:, 3:].ravel()) >= 0.95


def test_a_model_can_grow_from_one_person(bench):
    grown = bench.enroll(bench.train(IMAGES[0, :3]), IMAGES[1:6, :3].ravel())
    assert bench.rate(grown, IMAGES[0, 3:]) >= 0.7
    assert bench.rate(grown, IMAGES[1:6, 3:].ravel()) >= 0.9


def test_enrolling_again_gives_the_template_of_training(bench, model):
    again = bench.enroll(model.without("s1"), IMAGES[0, :5])
    probes = IMAGES[:, 9]
    assert bench.score(again, probes)[:, -1] == pytest.approx(
        bench.score(model, probes)[:, 0], abs=1e-4
    )


def test_no_probe_affects_another(bench, model, orl):
    alone = bench.recognizer.extract([orl.images[17]])
    scores = bench.recognizer.score(model.shared, model.templates, alone)
    assert scores[0] == pytest.approx(bench.score(model, range(10, 30))[7], abs=1e-4)


def test_alignment_undoes_a_shift(bench, model, orl):
    moved = [np.pad(orl.images[i], [(0, 0), (12, 0)], "edge")[:, :-12] for i in IMAGES[:30, 7]]
    scores = bench.recognizer.score(model.shared, model.templates, bench.recognizer.extract(moved))
    assert np.mean(scores.argmax(axis=1) == np.arange(30)) >= 0.9


@pytest.mark.parametrize(
    "change", [{"rotation": 30}, {"rotation": -30}, {"resolution": 12}, {"occlusion": 0.17}]
)
def test_degraded_probes_are_recognised(bench, model, orl, change):
    config, random = DegradeConfig(**change), np.random.default_rng(0)
    probes = bench.recognizer.extract(
        [degrade(orl.images[i], config, random) for i in IMAGES[:30, 7]]
    )
    scores = bench.recognizer.score(model.shared, model.templates, probes)
    assert np.mean(scores.argmax(axis=1) == np.arange(30)) >= 0.85


def test_an_alignment_visits_every_state_and_accounts_for_the_score(bench, model):
    probe, template = bench.cache.take(np.array([28])), take(model.templates, slice(2, 3))
    boxes, bands, states, evidence, _ = bench.recognizer.align(model.shared, template, probe)
    assert boxes.shape == (*states.shape, 4)
    assert set(np.diff(bands)) | set(np.diff(states).ravel()) == {0, 1}
    assert (bands[-1] + 1, states[0, -1] + 1) == bench.recognizer.config.shape
    assert evidence.sum() == pytest.approx(bench.score(model, [28])[0, 2], abs=1e-4)


def test_the_shared_part_stops_growing(orl, monkeypatch):
    monkeypatch.setattr(adapted, "MAX_BACKGROUND", 24)
    few = dataset_of([orl.images[i] for i in range(100)], orl.labels[:100])
    bench = Bench("best", few, {"scoring.cohort": 4, "scoring.nuisance_axes": 5})
    trained = bench.train(IMAGES[:10, :5].ravel())
    assert (len(trained.shared.cohort.members), len(trained.shared.nuisance)) == (4, 5)
    assert bench.rate(trained, IMAGES[:10, 5:].ravel()) >= 0.95


@pytest.mark.parametrize("levels", [(0, 0, 0, 0), (0, 255, 9, 9)])
def test_blank_images_leave_a_sound_model(levels):
    images = [np.full((3, 2), level, np.uint8) for level in levels]
    bench = Bench("best", dataset_of(images, [0, 0, 1, 1]))
    trained = bench.train(range(4))
    assert all(np.isfinite(array).all() for array in leaves((trained.shared, trained.templates)))
    assert np.abs(bench.score(trained, range(4))).max() <= 1.001


def test_textures_without_a_logarithm_ignore_inverted_contrast(orl):
    recognizer = recognizer_for(load_config("best", {"logarithm": False, "alignment": "textures"}))
    for plain, inverted in recognizer.extract([orl.images[0], 255 - orl.images[0]])[:2]:
        assert inverted == pytest.approx(plain, abs=1e-2)


def test_textures_without_a_logarithm_ignore_a_narrow_range_of_levels(orl):
    recognizer = recognizer_for(load_config("best", {"logarithm": False}))
    face = orl.images[0].astype(np.float32)
    wide, narrow = recognizer.extract([face, 100 + face / 500]).textures
    assert narrow == pytest.approx(wide, abs=1e-2)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model.states": 29}, "model.states: 29 do not fit 19 windows"),
        ({"image.height": 32}, "model.super_states: 12 do not fit 8 windows"),
        ({"image.width": 128, "model.states": 32, "model.super_states": 18}, "limit of 512"),
        (
            {"image.height": 512, "image.width": 384, "gabor.orientations": 16, "features.size": 2},
            "gabor: ",
        ),
        ({"margin": 32}, "margin: 32"),
        ({"gabor.wavelengths": [1]}, "gabor.wavelengths"),
    ],
)
def test_impossible_settings_name_their_key(overrides, message):
    with pytest.raises(InputError, match=message):
        load_config("best", overrides)
