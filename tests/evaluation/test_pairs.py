import csv
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from hmmface_cli import InputError, compare, evaluate, load_config, sweep
from hmmface_cli.recognizers.eigenfaces import Eigenfaces
from hmmface_cli.recognizers.nearest_pixel import NearestPixel
from tests.evaluation.samples import evaluation, noisy_people, saved

SMALL = {"image.height": 6, "image.width": 6}
PIXELS, EIGENFACES = (load_config(name, SMALL) for name in ("nearest-pixel", "eigenfaces"))
PEOPLE = noisy_people([4] * 40, noise=30)


def listed(path, *, folds=4, size=60, shuffled=False, people=40):
    """Pairs in folds, each of its own people."""
    random, rows = np.random.default_rng(0), []
    for fold, own in enumerate(np.split(np.arange(people), folds)):
        for number in range(size):
            one, other = random.choice(own, 2, replace=False)
            images = 4 * np.array([one, other if number % 2 else one]) + random.permutation(4)[:2]
            same = random.integers(2) if shuffled else 1 - number % 2
            rows.append([*(PEOPLE.files[image] for image in images), same, fold])
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["first", "second", "same", "fold"], *rows])
    return path


@pytest.fixture
def pairs(tmp_path):
    return listed(tmp_path / "pairs.csv")


@pytest.fixture
def fitted(monkeypatch):
    """The images and labels that each call of `fit` was given."""
    calls, fit = [], Eigenfaces.fit
    number = {image.astype("f").tobytes(): index for index, image in enumerate(PEOPLE.images)}

    def watched(self, background):
        calls.append(([number[each.tobytes()] for each in background.features], background.labels))
        return fit(self, background)

    monkeypatch.setattr(Eigenfaces, "fit", watched)
    return calls


def test_accuracy_and_auc_agree_with_the_obvious_version(pairs):
    result = evaluation(PIXELS, PEOPLE, pairs=pairs, jobs=2)
    first, second, same, folds = result.pairs.folds.pairs
    pixels = np.reshape(PEOPLE.images, (160, -1)).astype(float)
    scores = -np.linalg.norm(pixels[first] - pixels[second], axis=1)
    rates = []
    for own in (folds == fold for fold in range(4)):
        values = np.unique(scores[~own])
        candidates = (values[1:] + values[:-1]) / 2
        best = max(candidates, key=lambda at: np.mean(same[~own] == (scores[~own] >= at)))
        rates.append(accuracy_score(same[own], scores[own] >= best))
    assert result.rates == pytest.approx(rates) and 0.7 < result.accuracy < 1
    assert result.standard_error == pytest.approx(np.std(rates, ddof=1) / 2)
    assert result.verification.area == pytest.approx(roc_auc_score(same, scores))


def test_shuffled_labels_get_chance(tmp_path):
    pairs = listed(tmp_path / "pairs.csv", size=400, shuffled=True)
    assert evaluate(PEOPLE, EIGENFACES, pairs=pairs).accuracy == pytest.approx(0.5, abs=0.04)


def test_a_fold_learns_from_none_of_its_people_or_pictures(pairs, fitted):
    images = list(PEOPLE.images)
    images[159] = images[0]
    evaluate(replace(PEOPLE, images=images), EIGENFACES, pairs=pairs)
    assert fitted[0][0] == list(range(40, 159))
    assert not set(fitted[1][0]) & set(range(40, 80))


def test_restricted_learns_from_pairs_without_names(pairs, fitted):
    result = evaluation(EIGENFACES, PEOPLE, pairs=pairs, restricted=True)
    first, second, same, folds = result.pairs.folds.pairs
    images, labels = fitted[0]
    assert images[:180] == np.c_[first, second][same & (folds > 0)].ravel().tolist()
    assert np.bincount(labels).tolist() == [2] * 90 + [1] * (len(images) - 180)


def test_each_image_is_described_once(pairs, monkeypatch):
    counts, extract = [], NearestPixel.extract
    monkeypatch.setattr(NearestPixel, "extract", lambda *a: counts.append(len(a[1])) or extract(*a))
    monkeypatch.setattr(NearestPixel, "memory_budget", 1000)
    first, second, *_ = evaluation(PIXELS, PEOPLE, pairs=pairs).pairs.folds.pairs
    assert sum(counts) == len(np.union1d(first, second))


def test_a_list_without_folds_says_what_was_done(tmp_path, fitted):
    pairs = listed(tmp_path / "pairs.csv", folds=1, people=20, size=200)
    text = " ".join(repr(evaluate(PEOPLE, EIGENFACES, pairs=pairs)).split())
    assert "has no folds" in text and "in no pair" in text and fitted[0][0] == [*range(80, 160)]
    with pytest.raises(InputError, match="has none"):
        evaluate(PEOPLE, EIGENFACES, pairs=pairs, restricted=True)
    everybody = listed(tmp_path / "all.csv", folds=1, size=400)
    with pytest.raises(InputError, match="give --background"):
        evaluate(PEOPLE, EIGENFACES, pairs=everybody)
    assert evaluate(PEOPLE, PIXELS, pairs=everybody).accuracy > 0.7


def test_compare_and_sweep_take_pairs(pairs, tmp_path):
    weak = load_config(EIGENFACES, {"components": 1})
    (test,) = compare(PEOPLE, [PIXELS, weak], pairs=pairs).document["tests"]
    assert test["difference"] > 0.1 and test["p_value"] < 0.01
    for resumed in (0, 8):
        swept = sweep(PEOPLE, {"components": [1, 20]}, EIGENFACES, pairs=pairs, checkpoint=tmp_path)
        assert swept.document["resumed_trials"] == resumed
        assert swept.rows[0]["accuracy"] == evaluate(PEOPLE, weak, pairs=pairs).accuracy
    assert swept.document["winners"][0]["nested_choices"] == [{"components": 20}] * 4


@pytest.mark.parametrize("config", ["paper", "fusion", "smoothed training.refinement=mmi"])
def test_the_command_writes_each_pair(hmmface, tmp_path, config, no_drawing):
    pairs = listed(tmp_path / "pairs.csv", folds=2, size=8, people=8)
    faces, out = saved(PEOPLE.take(range(32)), tmp_path / "faces"), tmp_path / "out"
    command = "eval", "--db", faces, "-c", config, "--json", "--pairs"
    document = hmmface(*command, pairs, "--out", out).json
    assert len(document["runs"]) == 2 and 0 <= document["auc"] <= 1
    assert hmmface(*command, out / "pair-scores.csv").json["runs"] == document["runs"]
    assert hmmface(*command, pairs, "--split", "first:1").status == 2
