from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from hmmface_cli.api.session import Session
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.evaluation.experiments import Workers
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.sweeps.grids import checked_grid, config_at, read_grid
from hmmface_cli.sweeps.journal import open_journal
from hmmface_cli.sweeps.search import run_sweep
from tests.evaluation.samples import evaluation, noisy_people

EIGENFACES = load_config("eigenfaces", {"image.height": 6, "image.width": 6})
PEOPLE = noisy_people([8] * 10, noise=50)


def make_grid(file, vary):
    return checked_grid(read_grid(file, [], vary), EIGENFACES, PEOPLE)


def swept(*vary, dataset=PEOPLE, jobs=1, split="first:5", **options):
    session, bases = Session(Workers(jobs)), {"e": (load_config(EIGENFACES, {"split": split}), {})}
    experiment_for = partial(session.experiment, dataset)
    return run_sweep(bases, make_grid(None, vary), experiment_for, session.workers, **options)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3-5, 9,4", [3, 4, 5, 9]),
        ("[2..10:4]", [2, 6, 10]),
        ("1e-3,0.5,-1", [0.001, 0.5, -1]),
        ("[10,7,18],[5,5,5]", [[10, 7, 18], [5, 5, 5]]),
        ("first:1,'images:1,2',null", ["first:1", "images:1,2", None]),
    ],
)
def test_values(text, values):
    assert make_grid(None, [f"Some-Key={text}"]) == {"some_key": values}


def test_a_grid_file(tmp_path):
    (tmp_path / "grid.yaml").write_text("model:\n  states: 3-4\nblocks.height: [5, 8]\nsymbols: 24")
    grid = make_grid(tmp_path / "grid.yaml", [])
    assert grid == {"model.states": [3, 4], "blocks.height": [5, 8], "symbols": [24]}


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ([], "nothing to vary"),
        (["a"], "expected KEY=VALUES"),
        (["a="], "no values"),
        (["a=5-3"], "empty"),
        (["a=1", "a=2"], "twice"),
        (["model.states=3", "states=4"], "twice, as states"),
        (["symbols=24", "quantization.levels.u11=4"], "twice, as symbols"),
        (["a=1-999999999"], "limit"),
        (["a=1-200", "b=1-200"], "limit"),
        (["componets=1,2"], "did you mean components"),
        (["states=3"], "has no states"),
    ],
)
def test_refusals(vary, message):
    with pytest.raises(InputError, match=message):
        swept(*vary)


def test_shorthands():
    point = {"block_height": 8, "states": 4, "symbols": 630, "train_size": 2}
    config = config_at(load_config("paper", {"split": "random:5x3"}), point)
    assert (config.blocks.height, config.blocks.overlap, config.model.states) == (8, 7, 4)
    assert (config.alphabet, config.split) == (630, "random:2x3")
    assert set(config_at(load_config("embedded"), {"states": 2}).model.states) == {2}


@pytest.mark.parametrize("overlap", ["overlap", "blocks.overlap"])
@pytest.mark.parametrize("height", ["block_height", "blocks.height"])
def test_keys_that_must_fit_each_other_change_together(height, overlap):
    point = {height: 60, overlap: 58, "states": 3}
    for ordered in (point, dict(reversed(point.items()))):
        config = config_at(load_config("paper"), ordered)
        assert (config.blocks.height, config.blocks.overlap, config.model.states) == (60, 58, 3)


def test_a_sweep_equals_its_evaluations_and_extracts_shared_features_once(monkeypatch):
    made, cache = [], FeatureCache.of
    monkeypatch.setattr(FeatureCache, "of", lambda *a, **k: made.append(1) or cache(*a, **k))
    vary = "components=0,2,9", "image.width=3,4,6"
    swept(*vary, split="random:4x3")
    assert len(made) == 3
    found = swept(*vary, split="random:4x3", jobs=3)
    assert [each.point["components"] for each in found.skipped] == [0, 0, 0]
    assert len(found.tried) == 6
    for _, point, result in found.tried:
        alone = evaluation(load_config(EIGENFACES, point), PEOPLE, split="random:4x3")
        assert (result.rates, result.interval) == (alone.rates, alone.interval)


def test_nested_validation_chooses_on_training_images_alone():
    options = {"split": "first:4", "inner_folds": 4}
    found = swept("components=1-12", **options)
    training = make_splits("first:4", PEOPLE)[0].gallery
    images, labels = [PEOPLE.images[index] for index in training], PEOPLE.labels[training]
    inner = replace(PEOPLE, images=images, labels=labels)
    rates = [
        evaluation(each.evaluation.config, inner, split="kfold:4").accuracy for each in found.tried
    ]
    chosen, (contest,) = found.tried[np.argmax(np.round(rates, 9))], found.contests
    assert (contest.chosen, contest.nested.rates) == ([chosen.point], chosen.evaluation.rates)
    assert contest.winner.evaluation.accuracy == max(
        each.evaluation.accuracy for each in found.tried
    )

    others = noisy_people([8] * 10, seed=1).images
    images = [PEOPLE.images[i] if i in training else other for i, other in enumerate(others)]
    changed = swept("components=1-12", dataset=replace(PEOPLE, images=images), **options)
    assert changed.contests[0].chosen == contest.chosen


def test_settings_compete_only_on_the_same_splits():
    assert swept("train-size=1-3", inner_folds=2).contests == []
    contests = swept("train-size=1,4", "components=2,5", inner_folds=2).contests
    assert [contest.nested is None for contest in contests] == [True, False]


def test_a_journal_is_never_mixed_with_another_sweeps(tmp_path):
    first = swept("components=2,3", folder=tmp_path)
    assert (first.resumed, swept("components=2,3", folder=tmp_path).resumed) == (0, 2)
    journal = (tmp_path / "trials.jsonl").read_bytes()
    for values, options in [
        ("2,4", {}),
        ("2,3", {"split": "first:2"}),
        ("2,3", {"dataset": noisy_people([8] * 10, seed=1)}),
    ]:
        with pytest.raises(InputError, match="other settings, data"):
            swept(f"components={values}", folder=tmp_path, **options)
    assert (tmp_path / "trials.jsonl").read_bytes() == journal
    assert swept("components=2,4", folder=tmp_path, force=True).resumed == 0


def test_a_torn_line_is_done_again(tmp_path):
    whole = swept("components=2-5", folder=tmp_path)
    journal = tmp_path / "trials.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])
    again = swept("components=2-5", folder=tmp_path, force=True)
    assert [each.evaluation.rates for each in again.tried] == [
        e.evaluation.rates for e in whole.tried
    ]
    assert (again.resumed, swept("components=2-5", folder=tmp_path).resumed) == (3, 4)


def test_force_keeps_trials_until_they_have_been_reported(tmp_path):
    swept("components=2-5", folder=tmp_path)
    assert swept("components=2-5", folder=tmp_path, force=True).resumed == 4
    (tmp_path / "results.json").touch()
    assert swept("components=2-5", folder=tmp_path, force=True).resumed == 0


def test_one_sweep_at_a_time_writes_to_a_folder(tmp_path):
    with (
        open_journal(tmp_path, "", 1, force=False),
        pytest.raises(InputError, match="another sweep"),
    ):
        swept("components=2", folder=tmp_path, force=True)
