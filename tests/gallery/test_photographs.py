"""Photographs, groups and clips, with no option but the database and the model."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from hmmface_cli import InputError, load_config, load_dataset, load_model, save_model, train
from hmmface_cli.preprocessing import detection
from tests.conftest import DATA

pytestmark = pytest.mark.usefixtures("data")
FAMILY = ["1", "2", "3"]


@cache
def head(person, number):
    return PIL.Image.open(DATA / f"imm/0{person}_0{number}.jpg").crop((200, 20, 600, 560))


def photograph(path, room, *heads, size=(900, 600)):
    """Save a room with heads: (person, number, left, top, width) and perhaps a tilt."""
    patches = np.random.default_rng(room).integers(256, size=(9, 12, 3), dtype=np.uint8)
    picture = PIL.Image.fromarray(patches).resize(size, PIL.Image.NEAREST)
    for person, number, left, top, width, *tilt in heads:
        face = head(person, number).convert("RGBA").resize((width, width * 27 // 20))
        face = face.rotate(sum(tilt), PIL.Image.BICUBIC, expand=True)
        picture.paste(face, (left, top), face)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, quality=90)
    return path


@pytest.fixture(scope="module")
def album(data, tmp_path_factory):
    """Three people with four pictures each, everybody in a room of their own, and their model."""
    folder = tmp_path_factory.mktemp("album")
    for person in (1, 2, 3):
        for n in range(1, 5):
            photograph(
                folder / f"db/{person}/{n}.jpg", person, (person, n, 100 * n, 90, 140 + 30 * n)
            )
    save_model(train(folder / "db"), folder / "model")
    return folder


@pytest.fixture
def model(album, tmp_path, monkeypatch):
    shutil.copytree(album, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return load_model("model")


def test_it_knows_the_face_and_not_the_room_or_the_tilt(model):
    files = [
        photograph(f"{person}.jpg", person % 3 + 1, (person, 7, 300, 100, 200, 25 - 10 * person))
        for person in range(1, 7)
    ]
    assert [match.person for match in model.identify(files)] == [*FAMILY, None, None, None]


def test_a_small_face_is_cut_from_the_original(model):
    file = photograph("phone.jpg", 9, (2, 8, 2500, 1800, 200), size=(4000, 3000))
    (match,) = model.identify(file)
    left, top, right, bottom = match.box
    assert match.person == "2" and 2500 < left < right < 2700 and 1800 < top < bottom < 2070


def test_every_face_is_reported_and_can_be_annotated(hmmface, model):
    photograph("new/group.jpg", 7, (3, 6, 20, 50, 220), (5, 6, 330, 90, 240), (1, 6, 640, 70, 200))
    photograph("new/landscape.jpg", 8)
    *faces, empty = hmmface("identify", "model", "new", "--json", "--out", "named").json["results"]
    assert [face["person"] for face in sorted(faces, key=lambda face: face["box"])] == [
        "3",
        None,
        "1",
    ]
    assert (empty["person"], empty["box"], empty["file"]) == (
        None,
        None,
        str(Path("new/landscape.jpg")),
    )
    assert PIL.Image.open("named/group.jpg").size == (900, 600)
    assert hmmface("identify", "model", "new", "--out", "named").status == 2
    assert "(no face)" in hmmface("identify", "model", "new").out
    assert [hmmface("verify", "model", person, "new/group.jpg").status for person in FAMILY] == [
        0,
        1,
        0,
    ]
    alone = model.verify("1", "db/1/1.jpg")
    assert model.verify("1", "new/group.jpg").threshold >= alone.threshold


def test_no_face_is_enrolled_without_a_clear_owner(model, caplog):
    refused = {
        "shows no face": photograph("landscape.jpg", 8),
        "shows 2 faces": photograph("pair.jpg", 7, (4, 1, 90, 90, 240), (5, 1, 500, 90, 260)),
        "not clear which": photograph("behind.jpg", 7, (1, 7, 250, 30, 380), (4, 1, 730, 90, 110)),
    }
    for message, file in refused.items():
        with pytest.raises(InputError, match=message):
            model.enroll("ada", file)
    passer_by = photograph("street.jpg", 7, (4, 2, 250, 30, 380), (5, 1, 730, 90, 110))
    grown = model.enroll("ada", [passer_by, photograph("ada.jpg", 6, (4, 3, 300, 90, 250))])
    assert "street.jpg shows 2 faces" in caplog.text
    assert [match.person for match in grown.identify("pair.jpg")].count("ada") == 1


def test_training_says_what_it_leaves_out(hmmface, model):
    photograph("db/1/landscape.jpg", 8)
    photograph("db/2/pair.jpg", 7, (2, 5, 90, 90, 240), (5, 1, 500, 90, 260))
    outcome = hmmface("train", "--db", "db", "-o", "model", "--json")
    assert (outcome.json["images"], outcome.json["preset"], outcome.json["crop"]) == (
        12,
        "best",
        "face",
    )
    assert "1/landscape.jpg" in outcome.err and "2/pair.jpg" in outcome.err
    photograph("db/4/landscape.jpg", 9)
    status, _, err = hmmface("train", "--db", "db", "-o", "model")
    assert (status, "no picture of 4" in err) == (2, True)


def test_pictures_saved_again_are_not_tested_as_unseen(hmmface, model):
    for file in Path("db").glob("*/*.jpg"):
        PIL.Image.open(file).resize((720, 480)).save(file, quality=70)
    for person in (1, 2, 3):
        photograph(f"db/{person}/5.jpg", person, (person, 5, 400, 90, 260))
    result = hmmface("eval", "--db", "db", "--model", "model", "--json").json
    assert (result["accuracy"], result["runs"][0]["probes"]) == (1, 3)


def test_a_clip_is_enrolled_and_named_as_one_track(hmmface, model, data):
    pytest.importorskip("av")
    first, second = data / "grid/bbaf2n.mpg", data / "grid/brbk7n.mpg"
    assert hmmface("enroll", "model", "speaker", first).status == 0
    tracks = hmmface("identify", "model", first, second, "--json").json["results"]
    assert [(track["person"], track["frames"]) for track in tracks] == [
        ("speaker", [0, 74]),
        (None, [0, 74]),
    ]


def test_without_the_detector_only_photographs_fail(hmmface, model, monkeypatch, tmp_path):
    monkeypatch.setenv("HMMFACE_DATA", str(tmp_path))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr(detection, "_networks", type(detection._networks)())
    monkeypatch.setattr(detection, "_model_file", detection._model_file.__wrapped__)
    status, _, err = hmmface("train", "--db", "db", "-o", "other")
    assert (status, "image.crop=head" in err) == (2, True)
    cropped = train(DATA / "orl", load_config("best", {"dataset.people": 3}))
    assert cropped.identify(load_dataset(DATA / "orl", people=2).images[10])[0].person == "s2"
