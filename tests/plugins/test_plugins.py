"""The manual's plug-ins get every command, and a faulty one is named."""

import re
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import hmmface_cli
from hmmface_cli.core import registry

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
EXAMPLES = {name: code for code, name in re.findall(r"```python\n(# (\S+)\n.*?)```", PAGE, re.S)}
SMALL = "--db", "demo", "--set", "dataset.people=4"


@pytest.fixture(autouse=True)
def _own_registry_and_folder(monkeypatch, tmp_path):
    registry.entries()
    monkeypatch.setattr(registry, "_entries", dict(registry._entries))
    monkeypatch.setattr(registry, "_files", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.chdir(tmp_path)


def plugin(body, options=""):
    header = f'import numpy as np, hmmface_cli\n@hmmface_cli.embedding("mine", {options})\n'
    Path("mine.py").write_text(f"{header}def mine(image):\n    {body}\n")
    return "eval", "--plugin", "mine.py", "-c", "mine", *SMALL


@pytest.mark.parametrize(
    ("file", "name", "varied"),
    [
        ("gradients.py", "gradients", "power=0.01,1"),
        ("rows.py", "rows", "features.options.step=64,8"),
        ("mean_face.py", "mean-face", "components=1,10"),
    ],
)
def test_an_example_gets_every_command(hmmface, file, name, varied):
    Path(file).write_text(EXAMPLES[file])
    chosen = "--plugin", file, "-c", name, *SMALL, "--json"
    assert hmmface("eval", *chosen).json["accuracy"] > 0.7
    assert len(hmmface("compare", *chosen, "-c", "lbph").json["results"]) == 2
    swept = hmmface("sweep", "grid", *chosen, "--vary", varied).json["results"]
    key, values = varied.split("=")
    apart = [
        hmmface("eval", *chosen, "--set", f"{key}={value}").json for value in values.split(",")
    ]
    assert [row["accuracy"] for row in swept] == [each["accuracy"] for each in apart]
    assert hmmface("train", *chosen, "-o", "model").json["calibrated"]
    PIL.Image.fromarray(hmmface_cli.load_dataset("demo", people=2).images[10]).save("probe.png")
    named = hmmface("identify", "--plugin", file, "model", "probe.png", "--closed-set", "--json")
    assert named.json["results"][0]["person"] == "p2"
    assert hmmface("forget", "--plugin", file, "model", "p2").status == 0


def test_a_model_never_loads_its_plugin(hmmface):
    hmmface("train", *plugin("return image.ravel()")[1:], "-o", "model")
    del registry._entries["mine"]
    status, _, err = hmmface("info", "model")
    assert (status, "--plugin" in err) == (2, True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return None", "None"),
        ("return 'face'", "not an array of numbers"),
        ("return np.full(3, np.nan)", "NaN"),
        ("return np.ones(image[0, 0] % 5 + 1)", "unequal lengths"),
    ],
)
def test_a_wrong_result_is_named(hmmface, body, message):
    status, _, err = hmmface(*plugin(body))
    assert status == 2 and "the plug-in mine" in err and message in err


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("axis=2)", "axis=2).T", r"score returned the shape"),
        ("axis=2)", "axis=2) * np.nan", "score returned NaN"),
        ("range(gallery.people)", "range(2)", "enroll returned"),
        ("return self.prepare(images)", "return None and self.prepare(images)", "extract returned"),
    ],
)
def test_a_recognisers_wrong_result_is_named(hmmface, right, wrong, message):
    Path("faulty.py").write_text(EXAMPLES["mean_face.py"].replace(right, wrong))
    status, _, err = hmmface("eval", "--plugin", "faulty.py", "-c", "mean-face", *SMALL)
    assert status == 2 and message in err


@pytest.mark.parametrize(("people", "split"), [(4, "loo"), (70, "first:1")])
def test_a_recogniser_enrols_the_whole_gallery_at_once(people, split):
    sizes = set()

    @hmmface_cli.recognizer("whole")
    class Whole(hmmface_cli.Recognizer):
        def enroll(self, shared, gallery):
            sizes.add(gallery.people)
            return np.zeros(gallery.people)

        def score(self, shared, templates, probes):
            return np.zeros((len(probes), len(templates)))

    faces = hmmface_cli.load_dataset("demo", people=people, images=2)
    hmmface_cli.evaluate(faces, "whole", split=split)
    assert sizes == {people}


def test_an_exception_shows_the_plugins_own_line(hmmface):
    status, _, err = hmmface(*plugin("raise ValueError('oops')"))
    assert status == 1 and 'mine.py", line 4' in err and "oops" in err


def test_colour_and_batches_come_as_asked(hmmface):
    body = "assert all(i.shape == (64, 56, 3) and i.dtype == np.uint8 for i in image); return image"
    assert hmmface(*plugin(body, "colour=True, batch=True"), "--json").json["accuracy"] > 0.7


def test_vectors_are_cached_until_the_source_or_the_weights_change(hmmface):
    def calls(*command):
        Path("calls").write_text("")
        return hmmface(*command, "--json").json["accuracy"], len(Path("calls").read_text())

    body = "with open('calls', 'a') as file: file.write('.')\n    return image[: np.load('w.npy')]"
    np.save("w.npy", 64)
    accuracy, count = calls(*plugin(body))
    assert (count, calls(*plugin(body))) == (40, (accuracy, 1))
    assert calls(*plugin(body + " # changed"))[1] == 40
    np.save("w.npy", 1)
    assert calls(*plugin(body + " # changed"))[1] == 41


@pytest.fixture
def vectors():
    faces = hmmface_cli.load_dataset("demo", people=4)
    return list(faces.files), np.reshape(faces.images, (40, -1))[:, ::97].astype(float)


def from_file(hmmface, method, file, *options):
    Path("file.yaml").write_text(f"method: {method}\nfile: {file}\n")
    return hmmface("eval", "-c", "file.yaml", *SMALL, "--json", *options)


def test_vectors_from_a_file_score_as_the_same_plugin_does(hmmface, vectors):
    files, values = vectors
    expected = hmmface(*plugin("return image.ravel()[::97]"), "--json").json["accuracy"]
    np.savez("v.npz", files=[f"data/{file}.PNG" for file in files[::-1]], vectors=values[::-1])
    rows = [[file, *map(str, row)] for file, row in zip(files, values, strict=True)]
    Path("plain.csv").write_text("\n".join(map(",".join, rows)))
    header = ["file", *map(str, range(values.shape[1]))]
    german = "\n".join(map(";".join, [header, *rows])).replace(".", ",")
    Path("german.csv").write_text(f"Vectors\n{german}", "utf-8-sig")
    for file in ("v.npz", "plain.csv", "german.csv"):
        assert from_file(hmmface, "embeddings", file).json["accuracy"] == expected
    status, _, err = hmmface("train", "-c", "file.yaml", *SMALL, "-o", "model")
    assert (status, "plug-in" in err) == (2, True)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("file,label,a,b\n-,-,mm,mm", "{file},{label},{vector}"),
        ("a,b,Person,Image", "{vector},p{label},{file}"),
        (",file,0,1,split", "{label},{file},{vector},train"),
        (",class,0,1", "{file},{label},{vector}"),
        ("", "{file},{label},{vector}"),
        ("file,a,b,y", "{file},{vector},{label}"),
    ],
)
def test_a_column_of_labels_is_never_part_of_the_vectors(hmmface, vectors, header, row):
    files, noise = vectors[0], np.random.default_rng(0).normal(size=(40, 2))
    np.savez("v.npz", files=files, vectors=noise)
    rows = [
        row.format(file=file, label=n // 10 * 9, vector="{},{}".format(*noise[n]))
        for n, file in enumerate(files)
    ]
    Path("v.csv").write_text("\n".join([header, *rows]))
    clean, labelled = (from_file(hmmface, "embeddings", file) for file in ("v.npz", "v.csv"))
    if header in ("", "file,a,b,y"):
        assert labelled.status == 2 and "its person's label" in labelled.err
    else:
        assert labelled.json["accuracy"] == clean.json["accuracy"] < 0.5


def test_faulty_vectors_are_named(hmmface, vectors):
    files, values = vectors
    np.savez("short.npz", files=files[:-1], vectors=values[:-1])
    np.savez("nan.npz", files=files, vectors=np.where(np.arange(40)[:, None] == 3, np.nan, values))
    np.savez("twice.npz", files=[*files, files[0]], vectors=[*values, values[0]])
    Path("ragged.csv").write_text("p1/1,1,2\np1/2,1\n")
    for file, message in [
        ("short.npz", "no row for the image p4/10"),
        ("nan.npz", "p1/4 holds NaN"),
        ("twice.npz", "two rows are for p1/1"),
        ("ragged.csv", "line 2"),
    ]:
        status, _, err = from_file(hmmface, "embeddings", file)
        assert status == 2 and file in err and message in err


def test_written_scores_can_be_read_again(hmmface):
    first = hmmface("eval", "-c", "paper", *SMALL, "--split", "first:1", "--out", "out", "--json")
    again = from_file(hmmface, "scores", "out/scores.csv", "--split", "first:1")
    assert again.json["accuracy"] == first.json["accuracy"] < 1
    other = from_file(hmmface, "scores", "out/scores.csv", "--split", "images:2")
    assert (other.status, "no row for the image p1/1" in other.err) == (2, True)
