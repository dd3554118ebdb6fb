import csv
import json
import subprocess
import sys

import pytest

from tests.evaluation.samples import noisy_people, saved, without_times

KILLED_AFTER_25 = """
import contextlib, os, signal
from hmmface_cli.cli import console, main

def progress(label):
    kill = getattr(signal, "SIGKILL", signal.SIGTERM)
    return contextlib.nullcontext(
        lambda done, total: label == "Trials" and done == 25 and os.kill(os.getpid(), kill)
    )

console.progress = progress
main.main()
"""


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return saved(noisy_people([6] * 6, noise=30), tmp_path_factory.mktemp("faces"))


def test_a_killed_sweep_resumes_and_equals_the_serial_result(hmmface, faces, tmp_path):
    command = ["sweep", "states", "--values", "3-6", "--vary", "symbols=24,182", "--db", faces]
    command += ["--split", "random:3x8", "--json"]
    serial = hmmface(*command, "--jobs", 1).json
    command += ["--jobs", "2", "--out", tmp_path]
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER_25, *command]).returncode != 0
    assert not (tmp_path / "results.json").exists()
    assert hmmface(*command, "--seed", 1).status == 2

    resumed = hmmface(*command).json
    assert resumed["resumed_trials"] == 25
    assert without_times(resumed) == without_times(serial)
    written = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    assert without_times(written) == without_times(serial)
    assert len((tmp_path / "trials.jsonl").read_text().splitlines()) == 1 + 64
    with (tmp_path / "results.csv").open(encoding="utf-8") as file:
        rates = [float(row["Rate"]) for row in csv.DictReader(file)]
    assert rates == [result["accuracy"] for result in serial["results"]]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("kind", "key", "values"),
    [
        ("states", ("model", "states"), range(1, 13)),
        ("block-height", ("blocks", "height"), range(2, 13)),
        ("overlap", ("blocks", "overlap"), range(5)),
    ],
)
def test_named_sweeps_vary_their_key(hmmface, faces, kind, key, values):
    results = hmmface("sweep", kind, "--db", faces, "--json").json["results"]
    assert [result["config"][key[0]][key[1]] for result in results] == list(values)


def test_train_size_keeps_the_kind_of_split(hmmface, faces):
    results = hmmface("sweep", "train-size", "--db", faces, "--split", "all:2", "--json").json
    assert [len(result["runs"]) for result in results["results"]] == [6, 15, 20, 15, 6]


def test_the_title_says_only_what_holds_for_every_row(hmmface, faces):
    options = "--values", "1,2", "--vary", "dataset.people=2,3", "--split", "random:3x2"
    title = " ".join(hmmface("sweep", "train-size", "--db", faces, *options).out.split())
    assert ", split random:nx2, seed 0" in title and "2 people" not in title


def test_symbols_covers_figure_9(hmmface, faces):
    results = hmmface("sweep", "symbols", "--db", faces, "--json").json["results"]
    levels = {r["setting"]["symbols"]: r["config"]["quantization"]["levels"] for r in results}
    assert {8, 24, 182, 630, 1260, 1800} <= levels.keys()
    assert levels[1260] == {"sigma1": 10, "sigma2": 7, "u11": 18}


def test_an_impossible_setting_is_reported_and_skipped(hmmface, faces):
    outcome = hmmface("sweep", "states", "--values", "3,5,99", "--db", faces)
    assert outcome.status == 0
    assert "states=99" in outcome.out.partition("Skipped")[2] and "Nested rate" in outcome.out
    assert max(map(len, outcome.out.splitlines())) <= 80


def test_a_sweep_leaves_other_results_alone(hmmface, faces, tmp_path):
    (tmp_path / "results.json").write_text("{}")
    outcome = hmmface("sweep", "states", "--db", faces, "--out", tmp_path)
    assert (outcome.status, [path.name for path in tmp_path.iterdir()]) == (2, ["results.json"])


def test_a_key_is_tried_once_where_it_has_no_effect(hmmface):
    command = ("sweep", "grid", "--db=demo", "--set=dataset.people=3", "-j1")
    command += ("--vary", "training.relevance=2,8")
    results = hmmface(*command, "--vary", "training.adaptation=none,map", "--json").json["results"]
    tried = [each["config"]["training"] for each in results]
    settings = sorted((each["adaptation"], each["relevance"]) for each in tried)
    assert settings == [("map", 2), ("map", 8), ("none", 4)]
    assert "has no effect unless" in hmmface(*command).err


def test_a_setting_may_take_effect_only_through_what_is_varied(hmmface):
    command = ("sweep", "grid", "--db=demo", "--set=dataset.people=3", "-j1", "--json")
    command += ("--set=model.components=2", "--vary=model.emissions=discrete,gaussian")
    tried = [each["config"]["model"] for each in hmmface(*command).json["results"]]
    assert [model["components"] for model in tried] == [1, 2]
