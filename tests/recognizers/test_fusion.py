import numpy as np
import pytest

from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.recognizers.fusion import (
    FoldScores,
    learnt_weights,
    normalization,
    validation_folds,
)
from hmmface_cli.recognizers.samples import Samples
from tests.recognizers.bench import Bench, dataset_of

IMAGES = np.arange(80)
GALLERY, PROBES = IMAGES[IMAGES % 10 < 4], IMAGES[IMAGES % 10 >= 4]
PARTS = ["paper", "nearest-pixel"]  # A template for each person, and one for each image.


@pytest.fixture(scope="module")
def faces(orl):
    return dataset_of(orl.images[:80], orl.labels[:80])


@pytest.mark.parametrize("weights", [(3, 1), (0, 2)])
def test_a_score_is_the_weighted_sum_of_the_parts_own(faces, weights):
    fusion = Bench("fusion", faces, {"parts": PARTS, "weights": weights})
    model = fusion.train(GALLERY)
    _, means, spreads, _ = model.shared
    alone = [Bench(part, faces) for part in PARTS]
    scores = np.stack([bench.score(bench.train(GALLERY), PROBES) for bench in alone], axis=2)
    expected = (scores - means) / spreads @ weights / sum(weights)
    assert fusion.score(model, PROBES) == pytest.approx(expected, abs=1e-4)


def test_a_useless_part_gets_little_weight(faces):
    one_pixel = {"extends": "nearest-pixel", "image": {"height": 1, "width": 1}}
    weights = Bench("fusion", faces, {"parts": [one_pixel, "lbph"]}).train(GALLERY).shared.weights
    assert weights[1] > 2 * weights[0]


def test_weights_follow_the_evidence_whatever_the_scale():
    truth = np.arange(600) % 30
    noise = np.random.default_rng(0).normal(size=(4, 600, 30))
    scores = noise + np.multiply.outer([2, 2, 1, -2], np.eye(30)[truth])
    outcomes = [FoldScores(scores * np.reshape([1, 1000, 1e-3, 1], (4, 1, 1)) - 50, truth)]
    weights = learnt_weights(outcomes, normalization(outcomes)[1])
    assert weights == pytest.approx([0.4, 0.4, 0.2, 0], abs=0.05)


@pytest.mark.parametrize("modalities", [None, np.arange(36) % 2], ids=["ordinary", "paired"])
def test_a_validation_fold_learns_nothing_from_its_probes(modalities):
    labels = np.arange(36) // 4
    trials = list(validation_folds(Samples(None, labels, modalities), 3))
    assert len(trials) == 3
    for fitted, gallery, probes in trials:
        assert not (probes & (fitted | gallery)).any()
        assert modalities is None or not set(labels[fitted]) & set(labels[probes])


def test_a_box_applies_to_every_part(faces):
    fusion = Bench("fusion", faces, {"image.box": "0,0,1,0.5"}).recognizer
    assert [part.config.image.box for part in fusion.parts] == [(0, 0, 1, 0.5)] * 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weights": "1,2"}, "weights: expected 3"),
        ({"weights": "0,0,0"}, "not all 0"),
        ({"image.height": 32}, r"parts\.0\.image\.height"),
        ({"parts": []}, "parts"),
        ({"parts.1.grid": 0}, "grid"),
    ],
)
def test_impossible_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        load_config("fusion", settings)
