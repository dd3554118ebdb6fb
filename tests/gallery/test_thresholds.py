from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli import InputError, dataset_from_arrays, load_config, train
from hmmface_cli.gallery.thresholds import RATES, Calibration, tail_curve, thresholds_for
from tests.models.make import faces
from tools.benchmarks.strangers import one_draw


def calibration_of(scores, probes=150, people=30):
    curve = tail_curve(scores, probes, people)
    return Calibration(RATES, curve, curve + 1, np.array(1.0), np.array(5.0))


def threshold(calibration, people, rate):
    return thresholds_for(calibration, np.ones(people), np.zeros(people, bool), rate)[0]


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


def test_newcomers_have_their_own_threshold_and_every_template_counts():
    calibration = calibration_of(np.random.default_rng(0).normal(size=3600))
    thresholds = thresholds_for(calibration, np.array([3, 1]), np.array([False, True]), 0.01)
    assert thresholds == pytest.approx(threshold(calibration, 4, 0.01) + np.array([0, 1]))


@pytest.mark.parametrize(("preset", "enrolled_later"), [("paper", 0.4), ("fisherfaces", 0.01)])
def test_the_default_rate_holds_on_orl(orl, preset, enrolled_later):
    config = load_config(preset, {"image.height": 32, "image.width": 32})
    draws = [one_draw(orl, config, 20, 5, seed) for seed in range(5)]
    rates = {measure: np.mean([draw[measure] for draw in draws]) for measure in draws[0]}
    assert rates["Known: correct"] > 0.4 and rates["Enrolled later: correct"] > enrolled_later
    assert all(rate < 0.03 for measure, rate in rates.items() if "correct" not in measure), rates


def test_best_names_known_people_and_no_strangers(orl):
    draw = one_draw(orl, "best", 30, 5, 0)
    assert np.mean(draw["Known: correct"]) > 0.9
    assert np.mean(draw["Strangers named"]) < 0.1


def test_calibration_learns_nothing_from_probes():
    dataset = faces(6, 4)
    blanked = [image * (index % 4 < 2) for index, image in enumerate(dataset.images)]
    first = train(dataset, split="first:2")
    second = train(replace(dataset, images=blanked), split="first:2", jobs=2)
    np.testing.assert_equal(first.calibration, second.calibration)


@pytest.mark.parametrize(("people", "images"), [(4, 5), (9, 1)])
def test_too_few_images_ask_for_a_threshold(people, images):
    dataset = faces(people, images)
    model, image = train(dataset), dataset.images[0]
    with pytest.raises(InputError, match=r"too few images.*--threshold.*--closed-set"):
        model.identify(image)
    assert model.identify(image, closed_set=True)[0].person == "p1"
    assert model.identify(image, threshold=1e9)[0].person is None


def test_scores_with_no_spread_still_give_a_threshold():
    same, other = faces(2, 1).images
    model = train(dataset_from_arrays([same] * 10, np.arange(10) // 2), "nearest-pixel")
    (match,) = model.identify(other)
    assert (match.person, match.threshold) == (None, pytest.approx(0, abs=0.01))
