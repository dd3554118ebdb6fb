import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

from hmmface_cli import FaceClassifier, save_model
from tests.datasets.making import noise
from tests.evaluation.samples import noisy_people, saved, without_times

PIXELS = ("-c", "nearest-pixel")


@pytest.fixture
def faces(tmp_path):
    return saved(noisy_people([6] * 6, noise=45), tmp_path / "faces")


def test_json_records_the_run(hmmface, faces, tmp_path):
    document = hmmface("eval", "--db", faces, "--split", "random:3x4", "--seed", 7, "--json").json
    assert [run["probes"] for run in document["runs"]] == [18] * 4
    assert document["accuracy"] == pytest.approx(sum(r["correct"] for r in document["runs"]) / 72)
    assert document["worst"] <= document["accuracy"] == pytest.approx(document["cmc"][0])
    assert sum(mistake["times"] for mistake in document["mistakes"]) == document["errors"]
    assert document["timing"]["train_ms_per_image"] > 0 < document["timing"]["reading_seconds"]
    assert (document["dataset"]["people"], document["dataset"]["images"]) == (6, 36)
    assert (document["seed"], "numba" in document["versions"]) == (7, True)

    import yaml

    (tmp_path / "again.yaml").write_text(yaml.safe_dump(document["config"]))
    again = hmmface("eval", "--db", faces, "-c", tmp_path / "again.yaml", "--seed", 7, "--json")
    assert without_times(again.json) == without_times(document)


def test_the_table_fits_and_says_when_data_is_synthetic(hmmface):
    options = "--set", "dataset.people=5", "--split", "random:2x3", "--metrics"
    outcome = hmmface("eval", "--db", "demo", *PIXELS, *options)
    assert (outcome.status, outcome.err, "\x1b" in outcome.out) == (0, "", False)
    assert max(map(len, outcome.out.splitlines())) <= 80
    for words in ("95% interval", "Worst split", "EER", "Open set", "Synthetic"):
        assert words in outcome.out


def test_yale_is_also_rated_without_twins(hmmface, data):
    document = hmmface("eval", "--db", "yale", *PIXELS, "--split", "loo", "--json").json
    assert document["twin_probes"] == 18
    assert document["accuracy_without_twins"] < document["accuracy"]
    assert [each["probes"] for each in document["per_condition"]] == [15] * 11


def test_a_model_is_tested_only_on_images_new_to_it(hmmface, faces, tmp_path):
    model = tmp_path / "faces.model"
    assert hmmface("train", "--db", faces, *PIXELS, "--split", "first:4", "-o", model).status == 0
    direct = hmmface("eval", "--db", faces, *PIXELS, "--split", "first:4", "--json").json
    (faces / "p1" / "renamed.png").write_bytes((faces / "p1" / "1.png").read_bytes())
    for split in ((), ("--split", "first:1")):
        tested = hmmface("eval", "--db", faces, "--model", model, *split, "--json").json
        assert (tested["runs"], tested["mistakes"]) == (direct["runs"], direct["mistakes"])

    saved(noisy_people([12], seed=1, names=["stranger"]), faces)
    tested = hmmface("eval", "--db", faces, "--model", model, "--metrics", "--json").json
    assert (tested["runs"], tested["open_set"]["strangers"]) == (direct["runs"], 1)

    assert hmmface("eval", "--db", faces, "--model", model, *PIXELS).status == 2
    assert hmmface("train", "--db", faces, *PIXELS, "-o", tmp_path / "all.model").status == 0
    outcome = hmmface("eval", "--db", faces, "--model", tmp_path / "all.model")
    assert (outcome.status, "trained on them all" in outcome.err) == (2, True)


@pytest.mark.parametrize("options", [("--split", "first:6"), ("--strangers", 5)])
def test_bad_input_gets_one_line(hmmface, faces, options):
    outcome = hmmface("eval", "--db", faces, *PIXELS, *options)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_a_plain_run_imports_nothing_for_reports(faces):
    command = [sys.executable, "-X", "importtime", "-m", "hmmface_cli", "eval", "--db", faces]
    imports = subprocess.run([*command, *PIXELS], capture_output=True, text=True, check=True).stderr
    assert not [name for name in ("matplotlib", "jinja2", "distributed") if name in imports]


def test_a_model_knows_large_jpegs_that_it_learnt_as_arrays(hmmface, tmp_path):
    files = [tmp_path / person / f"{number}.jpg" for person in "ab" for number in (1, 2)]
    for seed, file in enumerate(files):
        file.parent.mkdir(exist_ok=True)
        PIL.Image.fromarray(noise(seed)).resize((700, 900)).convert("RGB").save(file)
    arrays = [np.asarray(PIL.Image.open(file)) for file in files[::2]]
    save_model(FaceClassifier().fit(arrays, ["a", "b"]).model_, model := tmp_path / "m.hmmface")
    assert hmmface("eval", "--db", tmp_path, "--model", model, "--json").json["probes"] == 2


def test_too_many_parameters_in_all_are_refused(hmmface):
    settings = "dataset.people=50", "quantization.levels=65", "model.smoothing=1"
    status, _, err = hmmface("eval", "--db", "demo", *(f"--set={each}" for each in settings))
    assert status == 2
    assert "80,000,000 in all" in err


def test_an_error_names_the_dataset_keys_that_a_model_brought(hmmface, faces, tmp_path):
    model = tmp_path / "m.hmmface"
    assert hmmface("train", "--db", faces, "--set=dataset.images=4", "-o", model).status == 0
    test = ("eval", "--db", faces, "--model", model)
    assert "the model's own dataset.images" in hmmface(*test).err
    assert hmmface(*test, "--set=dataset.images=null", "--json").json["probes"] == 12
