from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli import InputError, dataset_from_arrays, load_dataset, train
from hmmface_cli.gallery.thresholds import RATES, Calibration, tail_curve, thresholds_for
from tests.models.make import CONFIGS, faces


def calibration_of(scores, probes=150, people=30):
    curve = tail_curve(scores, probes, people)
    return Calibration(RATES, curve, curve + 1, np.array(1.0), np.array(5.0))


def threshold(calibration, people, rate):
    return thresholds_for(calibration, people, np.array([False]), np.array([np.nan]), rate)[0]


@pytest.mark.parametrize("people", [1, 30, 3000])
@pytest.mark.parametrize("rate", [0.001, 0.02, 0.2])
def test_the_rate_holds_where_the_true_tail_is_known(people, rate):
    samples = np.random.default_rng(0).exponential(size=(100, 3600))
    thresholds = np.array([threshold(calibration_of(scores), people, rate) for scores in samples])
    true_rates = 1 - (1 - np.exp(-thresholds)) ** people
    assert rate / 3 < true_rates.mean() < 1.2 * rate


@given(st.lists(st.floats(-1e6, 1e6), min_size=8, max_size=300), st.floats(1e-5, 0.5))
def test_a_lower_rate_or_more_people_never_lower_the_threshold(scores, rate):
    calibration = calibration_of(np.array(scores))
    least = threshold(calibration, 3, rate) - 1e-6
    assert threshold(calibration, 3, rate / 2) >= least <= threshold(calibration, 4, rate)


def test_a_floor_holds_at_the_default_rate_and_moves_with_any_other():
    calibration = calibration_of(np.random.default_rng(0).normal(size=3600))
    newcomers, floors = np.array([False, True, False]), np.array([-9, np.nan, 9])
    usual, strict = (thresholds_for(calibration, 4, newcomers, floors, r) for r in (0.02, 0.001))
    assert usual == pytest.approx([threshold(calibration, 4, 0.02), usual[0] + 1, 9])
    assert strict - usual == pytest.approx([threshold(calibration, 4, 0.001) - usual[0]] * 3)


def named(model, images):
    return np.array([match.person for match in model.identify(images)])


def by_person(dataset, seed=0):
    random = np.random.default_rng(seed)
    owns = [np.flatnonzero(dataset.labels == n) for n in random.permutation(len(dataset.people))]
    return [[dataset.images[i] for i in random.permutation(own)[:10]] for own in owns]


def trained_on(people, each, config):
    images = [image for own in people for image in own[:each]]
    return train(dataset_from_arrays(images, np.arange(len(images)) // each), config)


def rates(model, known, strangers, each, first=0):
    right = [named(model, own[each:]) == str(n) for n, own in enumerate(known, first)]
    return np.mean(right), np.mean([named(model, own).astype(bool) for own in strangers])


@pytest.mark.parametrize(
    ("preset", "least_trained", "least_later"),
    [("paper", 0.45, 0.4), ("fisherfaces", 0.5, 0.1), ("best", 0.9, 0.9)],
)
def test_the_default_rate_holds_before_and_after_enrolment(orl, preset, least_trained, least_later):
    people = by_person(orl)
    model = trained_on(people[:20], 5, preset)
    right, wrong = rates(model, people[:20], people[20:], 5)
    assert right > least_trained and wrong < 0.04
    for number in range(20, 30):
        model = model.enroll(str(number), people[number][:5])
    right, wrong = rates(model, people[20:30], people[30:], 5, first=20)
    assert right > least_later and wrong < 0.04


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_family_has_a_threshold(orl, size):
    draws = [by_person(orl, seed) for seed in range(3)]
    found = [rates(trained_on(own[:size], 4, "best"), own[:size], own[-6:], 4) for own in draws]
    right, wrong = np.mean(found, axis=0)
    assert right > 0.2 and wrong < 0.05


@pytest.mark.parametrize("preset", ["eigenfaces", "fisherfaces"])
def test_two_people_in_a_tiny_subspace_let_few_strangers_in(orl, preset):
    model = train(orl.take(range(10, 30)), preset, split="first:4")
    assert named(model, orl.images[300:]).astype(bool).mean() < 0.06


@pytest.mark.parametrize("preset", ["paper", "eigenfaces", "best"])
def test_darkened_strangers_and_patterns_are_nobody(orl, preset):
    people, random = by_person(orl), np.random.default_rng(0)
    model, (down, across) = trained_on(people[:20], 5, preset), np.mgrid[:112, :92]
    waves = [down * np.sin(turn) + across * np.cos(turn) for turn in range(8)]
    for probes in [
        [image // 4 for own in people[20:] for image in own[:5]],
        [np.uint8(128 + 100 * np.sin(wave / period)) for wave in waves for period in (1, 2, 5)],
        list(random.integers(256, size=(20, 112, 92), dtype=np.uint8)),
    ]:
        assert named(model, probes).astype(bool).mean() <= 0.05


def test_a_newcomer_from_another_camera_lets_no_strangers_in(orl, data):
    model = trained_on(by_person(orl)[:20], 5, "best")
    photographs = sorted((data / "imm").glob("*.jpg"))
    grown = model.enroll("ada", photographs[:5])
    assert named(grown, photographs[5::3]).tolist() == ["ada"] * 2 + [None] * 17
    tight = load_dataset("yale-b", people=1).images[::13]
    with pytest.raises(InputError, match=r"differ too much.*train again"):
        model.enroll("bo", tight)


def test_a_background_serves_a_gallery_of_other_people(orl, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    people = [list(orl.images[first : first + 10]) for first in range(250, 400, 10)]
    family = dataset_from_arrays([i for own in people[:3] for i in own[:4]], np.arange(12) // 4)
    model, again = (train(family, "best", background=orl.take(range(250))) for _ in range(2))
    right, wrong = rates(model, people[:3], people[3:], 4)
    assert right > 0.8 and wrong < 0.05
    np.testing.assert_array_equal(model.score(people[5]), again.score(people[5]))
    assert len(model.gallery.faces.people) == 12 and len(list(tmp_path.rglob("*.zip"))) == 1


def test_a_background_that_holds_the_gallery_is_refused():
    """Its other pictures would pass for unseen, and `forget` could not remove its people."""
    with pytest.raises(InputError, match="holds 12 of the images that are enrolled"):
        train(faces(6, 4), "eigenfaces", split="first:2", background=faces(6, 4))


def test_calibration_learns_nothing_from_probes():
    dataset = faces(6, 4)
    blanked = [image * (index % 4 < 2) for index, image in enumerate(dataset.images)]
    first = train(dataset, split="first:2")
    second = train(replace(dataset, images=blanked), split="first:2", jobs=2)
    np.testing.assert_equal(first.gallery.background, second.gallery.background)


def test_a_closed_set_model_asks_for_a_threshold():
    dataset = faces(3, 2)
    model, image = train(dataset, closed_set=True), dataset.images[0]
    with pytest.raises(InputError, match=r"no threshold.*--threshold.*--closed-set"):
        model.identify(image)
    assert model.identify(image, closed_set=True)[0].person == "p1"
    assert model.identify(image, threshold=1e9)[0].person is None


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("size", [(1, 1), (1, 2), (2, 1)])
def test_the_smallest_galleries_have_finite_thresholds(name, size):
    paired = CONFIGS[name].dataset.paired
    model = train(faces(size[0] + paired, size[1], paired=paired), CONFIGS[name])
    assert np.isfinite(model.gallery.thresholds()).all()


def test_scores_with_no_spread_still_give_a_threshold():
    same, other = faces(2, 1).images
    images = [np.float32(same) / 2 + 2 + number / 1e3 for number in range(10)]
    (match,) = train(dataset_from_arrays(images, np.arange(10) // 2), "nearest-pixel").identify(
        other
    )
    assert (match.person, match.threshold) == (None, pytest.approx(0, abs=0.5))
