import csv
import json
import os
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

from hmmface_cli.cli.main import main
from hmmface_cli.core.errors import InputError
from hmmface_cli.io.video import read_frames
from hmmface_cli.segmentation.drawing import SKIN_TONES, photograph
from hmmface_cli.segmentation.templates import Ellipse

EDGES = "left", "top", "right", "bottom", "corners"


@pytest.fixture(autouse=True)
def pictures(talk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [PIL.Image.fromarray(frame.image) for frame in talk[:11]]
    frames[0].save("photo.png", compress_level=0)
    PIL.Image.new("RGB", (90, 70), "navy").save("wall.png")
    return frames


def save_clip(name, pictures, rate=25):
    if name.endswith((".mp4", ".mkv", ".avi")):
        av = pytest.importorskip("av")
        index_first = {"movflags": "faststart"} if name.endswith(".mp4") else {}
        with av.open(name, "w", options=index_first) as container:
            container.metadata["title"] = "Renee talks"
            stream = container.add_stream("mpeg4", rate, bit_rate=4_000_000)
            stream.codec_context.width, stream.codec_context.height = pictures[0].size
            for picture in pictures:
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
            container.mux(stream.encode())
    elif "." in name:
        pictures[0].save(name, save_all=True, append_images=pictures[1:], duration=40)
    else:
        Path(name).mkdir()
        Path(name, "notes.txt").write_text("not a frame")
        for index, picture in enumerate(pictures):
            picture.save(f"{name}/frame{index}.bmp")


def test_heads_in_order_and_null_where_there_is_none(hmmface, talk):
    found, none = hmmface("segment", "head", "./photo.png", "wall.png", "--json").json["results"]
    assert found["file"] == "./photo.png"
    for name in ("center_x", "center_y", "radius_x", "radius_y"):
        assert found[name] == pytest.approx(getattr(talk[0].face, name), abs=5)
        assert none[name] is None
    text = hmmface("segment", "head", "photo.png", "wall.png")
    assert text.status == 0 and "no head" in text.out and "1 of 2" in text.out


def test_each_head_of_a_group_has_a_row_and_is_in_the_mask(hmmface, talk):
    PIL.Image.fromarray(np.hstack([talk[0].image, talk[5].image])).save("two.png")
    results = hmmface("segment", "head", "two.png", "--json", "--out", "out").json["results"]
    centres = sorted(each["center_x"] for each in results)
    assert centres == pytest.approx([talk[0].face.center_x, 240 + talk[5].face.center_x], abs=6)
    assert np.asarray(PIL.Image.open("out/two-mask.png"))[95, np.int_(centres)].all()
    assert "1 of 1" in hmmface("segment", "head", "two.png").out


def test_json_into_a_closed_pipe(monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        with pytest.raises(SystemExit) as stop:
            main(["segment", "head", "photo.png", "--json"])
    assert not stop.value.code


def test_an_oval_without_features_is_marked(hmmface):
    oval = Ellipse.around(80, 100, 35, 50).mask((180, 240))[..., None]
    PIL.Image.fromarray(photograph(np.where(oval, SKIN_TONES[2], (60, 90, 160)))).save("egg.png")
    results = hmmface("segment", "head", "egg.png", "photo.png", "wall.png", "--json").json
    assert [each["features"] for each in results["results"]] == [False, True, None]
    assert "unsure" in hmmface("segment", "head", "egg.png").out


def test_a_large_photo_is_reported_in_its_own_pixels(hmmface, pictures, talk):
    pictures[0].resize((2400, 2000)).save("large.jpg")
    [head] = hmmface("segment", "head", "large.jpg", "--json", "--out", "out").json["results"]
    assert head["center_x"] == pytest.approx(10 * talk[0].face.center_x, abs=30)
    mask = np.asarray(PIL.Image.open("out/large-mask.png"))
    assert mask.shape == (2000, 2400)
    area = np.pi * head["radius_x"] * head["radius_y"]
    assert np.count_nonzero(mask) == pytest.approx(area, rel=0.01)


@pytest.mark.parametrize("source", ["talk.mp4", "talk.gif", "talk.tif", "frames"])
def test_lips_and_head_from_every_kind_of_clip(hmmface, pictures, talk, source):
    save_clip(source, pictures)
    results = hmmface("segment", "lips", source, "--json").json["results"]
    heads = hmmface("segment", "head", source, "--follow", "--json").json["results"]
    assert [each["frame"] for each in results] == [each["frame"] for each in heads] == [*range(11)]
    for lips, head, frame in zip(results, heads, talk, strict=False):
        assert [lips[name] for name in EDGES] == pytest.approx(frame.outer.parameters, abs=4)
        assert head["center_x"] == pytest.approx(frame.face.center_x, abs=4)
    assert results[6]["open"] and results[6]["top"] < results[6]["inner_top"]


def test_a_title_that_is_not_utf8(pictures):
    save_clip("old.mp4", pictures[:2])
    Path("old.mp4").write_bytes(Path("old.mp4").read_bytes().replace(b"Renee", b"Ren\xe9e"))
    assert len(list(read_frames("old.mp4"))) == 2


@pytest.mark.parametrize("box", ["96,115,145,138", "96 115 145 138", "(96.0, 115, 145, 138)"])
def test_lips_of_one_image_from_a_box(hmmface, talk, box):
    [lips] = hmmface("segment", "lips", "photo.png", "--box", box, "--json").json["results"]
    assert [lips[name] for name in EDGES] == pytest.approx(talk[0].outer.parameters, abs=2.5)


def test_a_long_table_says_where_the_rest_is(hmmface, pictures):
    mouth = pictures[0].crop((80, 105, 160, 150))
    save_clip("long.tif", [mouth] * 201)
    shown = hmmface("segment", "lips", "long.tif", "--box", "16,10,65,33").out
    assert "Found in 201 of 201" in shown and "first 200" in shown


def test_no_lips_is_a_result(hmmface):
    outcome = hmmface("segment", "lips", "wall.png", "--out", "out")
    assert outcome.status == 0 and "no lips" in outcome.out


def test_every_file_of_a_clip(hmmface, pictures):
    save_clip("talk.tif", pictures)
    printed = hmmface("segment", "lips", "talk.tif", "--out", "out", "--json").json["results"]
    assert json.loads(Path("out/results.json").read_text())["results"] == printed
    rows = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    assert [float(row["corners"]) for row in rows] == [each["corners"] for each in printed]
    animation = list(read_frames("out/talk-overlay.gif"))
    assert [frame.seconds for frame in animation] == [0.04] * 11
    assert np.abs(animation[9].image - np.asarray(pictures[9], float)).mean() < 8
    assert set(np.unique(PIL.Image.open("out/talk-masks/000006.png"))) == {0, 128, 255}
    for kind in ("overlay", "probability", "sheet"):
        PIL.Image.open(f"out/talk-{kind}.png").verify()


def test_results_are_replaced_only_by_force_and_only_on_success(hmmface, pictures):
    save_clip("talk.tif", pictures[:2])
    hmmface("segment", "lips", "talk.tif", "--out", "out")
    Path("out/mine.txt").write_text("keep")
    before = sorted(Path("out").rglob("*"))
    assert "--force" in hmmface("segment", "head", "photo.png", "--out", "out").err
    assert (
        hmmface("segment", "head", "photo.png", "gone.png", "--out", "out", "--force").status == 2
    )
    assert sorted(Path("out").rglob("*")) == before
    assert (
        hmmface("segment", "head", "wall.png", "./wall.png", "--out", "out", "--force").status == 0
    )
    pictured = [f"wall{copy}-{kind}.png" for copy in ("", "-2") for kind in ("mask", "overlay")]
    left = {path.name for path in Path("out").iterdir()}
    assert left == {"mine.txt", "results.csv", "results.json", *pictured}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lips", "gone.mp4"], "gone.mp4: No such file"),
        (["lips", "notes.txt"], "notes.txt: not an image"),
        (["head", "notes.txt"], "notes.txt: not an image"),
        (["head", "empty.mp4"], "empty.mp4: the file is empty"),
        (["lips", "photo.png", "--box", "1,2,3"], "LEFT,TOP,RIGHT,BOTTOM"),
        (["lips", "photo.png", "--box", "1,2,nan,9"], "LEFT,TOP,RIGHT,BOTTOM"),
        (["lips", "photo.png", "--box", "96,115,49,23"], "edges, not sizes"),
        (["lips", "photo.png", "--box", "300,10,340,30"], "240×200"),
        (["lips", "photo.png", "--colour-space", "cmyk"], "colour_space"),
        (["head", "photo.png", "--set", "component=3"], "did you mean components"),
    ],
)
def test_bad_input(hmmface, arguments, message):
    Path("notes.txt").write_text("A shopping list.\n" * 400)
    Path("empty.mp4").touch()
    outcome = hmmface("segment", *arguments, "--json")
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err


def test_a_cut_off_animation_names_the_frame(hmmface, pictures):
    save_clip("talk.gif", pictures[:3])
    Path("cut.gif").write_bytes(Path("talk.gif").read_bytes()[:-3000])
    assert "cut.gif: damaged at frame 2" in hmmface("segment", "lips", "cut.gif").err


@pytest.mark.parametrize("name", ["talk.mp4", "talk.mkv", "talk.avi"])
def test_half_a_video_is_refused(pictures, name):
    save_clip(name, pictures, rate=2)
    assert len(list(read_frames(name))) == 11
    os.truncate(name, Path(name).stat().st_size // 2)
    with pytest.raises(InputError, match=f"{name}: (cut short|damaged at frame)"):
        list(read_frames(name))


@pytest.mark.parametrize("subject", ["head", "lips"])
def test_earlier_pictures_in_a_folder_are_no_input(hmmface, pictures, subject):
    save_clip("frames", pictures[:2])
    first = hmmface("segment", subject, "frames", "--out", "frames/out", "--json").json["results"]
    assert hmmface("segment", subject, "frames", "--json").json["results"] == first


def test_video_without_the_extra(hmmface, monkeypatch):
    Path("talk.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    monkeypatch.setitem(sys.modules, "av", None)
    assert 'pip install ".[video]"' in hmmface("segment", "lips", "talk.mp4").err
