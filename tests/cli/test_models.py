"""train, identify, verify, enroll, forget and explain, from the command line."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import PIL.Image
import pytest

from hmmface_cli import InputError, load_model, train
from tests.models.make import faces

ODD_NAMES = ("=1+1", "<b>x", "[red]", "a_b%", "$x^$", "李:smile:")


def save_faces(folder, dataset):
    for index, (image, label) in enumerate(zip(dataset.images, dataset.labels, strict=True)):
        path = Path(folder, dataset.people[label], f"{index % 3 + 1}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(image).save(path)


@pytest.fixture(scope="module")
def people():
    return faces(12, 3), faces(1, 3, seed=1)


@pytest.fixture
def model(hmmface, people, tmp_path, monkeypatch):
    """A model of the folder `known`, beside the folder `new` of a stranger."""
    monkeypatch.chdir(tmp_path)
    save_faces("known", people[0])
    save_faces("new", people[1])
    assert hmmface("train", "--db", "known", "-o", "model", "-c", "paper").status == 0
    return Path("model")


def test_a_path_trains_on_every_image_and_a_name_on_its_split(hmmface, model):
    def images(*arguments):
        return hmmface("train", "-o", model, "--json", *arguments).json["images"]

    assert images("--db", "known") == 36
    assert images("--db", "known", "--split", "images:1,3") == 24
    assert images("--db", "known", "--split", "first:3") == 36
    assert images("--db", "demo", "--set", "dataset.people=3") == 15
    refusal = hmmface("train", "--db", "known", "-o", model, "--split", "all:2")
    assert (refusal.status, "a model takes one" in refusal.err) == (2, True)


def test_a_gallery_folder_is_trained_on_without_its_probes(hmmface, model, people):
    save_faces("two/gallery", people[0])
    save_faces("two/probes", people[1])
    assert hmmface("train", "--db", "two", "-o", model, "--json").json["images"] == 36


def test_identify_takes_files_and_folders_and_rejects_strangers(hmmface, model):
    results = hmmface("identify", model, "./known/p2/1.png", "new", "-k", 3, "--json").json
    assert [(result["file"], result["person"]) for result in results["results"]] == [
        ("./known/p2/1.png", "p2"),
        *((str(Path(f"new/p1/{number}.png")), None) for number in (1, 2, 3)),
    ]
    scores = [candidate["score"] for candidate in results["results"][0]["candidates"]]
    assert scores == sorted(scores, reverse=True) and len(scores) == 3
    assert scores[0] == results["results"][0]["score"]
    for option in (["--closed-set"], ["--threshold", "-1000"]):
        assert hmmface("identify", model, "new", "--json", *option).json["results"][0]["person"]
    table = hmmface("identify", model, "new", "known/p3", "--top", 2).out
    assert "Named 3 of 6 faces" in table and table.count("(stranger)") == 3


def test_verify_answers_with_its_exit_status(hmmface, model):
    assert hmmface("verify", model, "p2", "known/p2/1.png", "--json").json["accepted"]
    rejection = hmmface("verify", model, "p3", "known/p2/1.png", "--far", 0.001)
    assert (rejection.status, rejection.out[:8]) == (1, "Rejected")
    assert hmmface("verify", model, "nobody", "known/p2/1.png").status == 2


@pytest.mark.parametrize("name", ODD_NAMES)
def test_enroll_and_forget_keep_a_name_as_it_is(hmmface, model, name):
    assert f"3 images of the new person {name}." in hmmface("enroll", model, name, "new").out
    assert "0 images" in hmmface("enroll", model, name, "new").out
    assert hmmface("identify", model, "new/p1/1.png").out.count(name) == 2
    assert f"as {name}," in hmmface("verify", model, name, "new/p1/1.png").out
    assert f"Forgot {name}." in hmmface("forget", model, name).out
    assert hmmface("identify", model, "new", "--json").json["results"][0]["person"] is None


def test_forget_says_when_something_stays(hmmface, model):
    assert hmmface("forget", model, "p1").err == ""
    shutil.copy(Path(__file__).parents[1] / "models/format-1/paper.hmmface", model)
    assert "format 1" in hmmface("forget", model, "p1").err


def test_info_shows_the_people_the_preset_and_the_thresholds(hmmface, model):
    hmmface("enroll", model, "[ada]", "new")
    info = hmmface("info", model, "--json").json
    match = hmmface("identify", model, "new/p1/1.png", "--json").json["results"][0]
    newcomer = {"name": "[ada]", "images": 3, "newcomer": True, "threshold": match["threshold"]}
    assert (info["preset"], len(info["people"]), info["gallery"][-1]) == ("paper", 13, newcomer)
    assert all(text in hmmface("info", model).out for text in ("[ada]", "paper", "Threshold"))


def test_a_path_is_trained_with_best_and_a_name_with_paper(hmmface, model):
    assert hmmface("train", "--db", "new", "-o", model, "--json").json["preset"] == "best"
    demo = "--db", "demo", "--set", "dataset.people=2"
    assert hmmface("train", *demo, "-o", model, "--json").json["preset"] == "paper"


def test_train_refuses_what_enroll_would(hmmface, model):
    shutil.copy("known/p1/1.png", "known/p2/copy.png")
    status, _, err = hmmface("train", "--db", "known", "-o", model)
    assert (status, "p1/1.png" in err and "p2/copy.png" in err) == (2, True)
    with pytest.raises(InputError, match="Ada and ada differ only in letter case"):
        train(replace(faces(2, 2), people=("Ada", "ada"), named=False))


def test_a_training_picture_saved_again_is_not_tested_as_unseen(hmmface, model):
    for file in Path("known").glob("*/*.png"):
        PIL.Image.open(file).save(file.with_suffix(".jpg"), quality=90)
        file.unlink()
    status, _, err = hmmface("eval", "--db", "known", "--model", model)
    assert (status, "no probe is left" in err) == (2, True)


def test_a_broken_image_is_named_and_changes_nothing(hmmface, model):
    before = model.read_bytes()
    Path("new/p1/2.png").write_bytes(Path("new/p1/2.png").read_bytes()[:300])
    for command in (["enroll", model, "ada", "new"], ["identify", model, "new", "--json"]):
        status, out, err = hmmface(*command)
        assert (status, out, "2.png" in err) == (2, "", True)
    assert model.read_bytes() == before


def test_enroll_notices_a_missing_name_and_another_persons_image(hmmface, model):
    for arguments, message in [
        (["new/p1/1.png", "new/p1/2.png"], "put the person's name before"),
        (["ada", "new", "known/p2/3.png"], "known/p2/3.png is already enrolled as p2"),
    ]:
        status, _, err = hmmface("enroll", model, *arguments)
        assert (status, message in err) == (2, True)
    assert load_model(model).changes == 0


def test_a_blank_image_is_called_so(hmmface, model):
    PIL.Image.new("RGB", (64, 48), "white").save("wall.jpg")
    assert "(no face)" in hmmface("identify", model, "wall.jpg").out
    assert hmmface("verify", model, "p1", "wall.jpg")[:2] == (
        1,
        "Rejected: wall.jpg shows no face.\n",
    )


def test_a_place_that_cannot_be_written_to_is_refused_before_training(hmmface, model):
    status, _, err = hmmface("train", "--db", "missing", "-o", "model/inside")
    assert (status, "is not a folder" in err) == (2, True)


def test_train_loses_no_enrolment_and_no_other_file(hmmface, model):
    hmmface("enroll", model, "ada", "new")
    for target in (model, "known/p1/1.png"):
        status, _, err = hmmface("train", "--db", "known", "-o", target)
        assert (status, "--force" in err) == (2, True)
    assert "ada" in load_model(model).people
    assert hmmface("train", "--db", "known", "-o", "known", "--force").status == 2
    assert hmmface("train", "--db", "known", "-o", model, "--force").status == 0
    assert "ada" not in load_model(model).people


def test_a_closed_set_model_says_that_it_has_no_threshold(hmmface, model):
    training = hmmface("train", "--db", "known", "-o", model, "--closed-set")
    assert (training.status, "--closed-set" in training.err) == (0, True)
    refusal = hmmface("identify", model, "new")
    assert (refusal.status, "--threshold" in refusal.err) == (2, True)


def test_a_model_of_drawn_faces_says_so_everywhere(hmmface, model):
    assert "Synthetic" not in hmmface("identify", model, "new").out
    for command in [
        ["train", "--db", "demo", "--set", "dataset.people=6", "-o", model],
        ["identify", model, "new"],
        ["verify", model, "p1", "new/p1/1.png"],
        ["enroll", model, "ada", "new"],
    ]:
        assert json.loads(hmmface(*command, "--json").out)["synthetic"]
        assert "Synthetic" in hmmface(*command).out
    assert "Synthetic" in hmmface("explain", model, "new/p1/1.png", "-o", "why.svg").out
    assert "Synthetic" in Path("why.svg").read_text(encoding="utf-8")
    assert "Synthetic" in hmmface("forget", model, "ada").out


def test_explain_keeps_names_as_text(hmmface, model):
    for number, name in enumerate(ODD_NAMES, 1):
        hmmface("forget", model, f"p{number}")
        hmmface("enroll", model, name, f"known/p{number}")
    result = hmmface("explain", model, "known/p1/1.png", "-o", "why.svg", "-k", 12, "--json").json
    assert result["person"] == ODD_NAMES[0]
    picture = Path("why.svg").read_text(encoding="utf-8")
    for name in ODD_NAMES:
        assert ">" + name.replace("<", "&lt;").replace(">", "&gt;") + "<" in picture


@pytest.mark.parametrize(("preset", "picture"), [("best", "why.PNG"), ("lbph", "why.pdf")])
def test_explain_replaces_only_its_own_pictures(hmmface, model, preset, picture):
    hmmface("train", "--db", "new", "-o", model, "-c", preset)
    for _ in range(2):
        assert hmmface("explain", model, "new/p1/1.png", "-o", picture).status == 0
    assert Path(picture).read_bytes()[1:4].decode() == picture[-3:].upper()
    photograph = Path("new/p1/2.png").read_bytes()
    for target in ("new/p1/2.png", "why.doc"):
        assert hmmface("explain", model, "new/p1/1.png", "-o", target).status == 2
    assert Path("new/p1/2.png").read_bytes() == photograph
