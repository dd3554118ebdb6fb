"""RAP3DF, depth maps and face shape."""

import json

import numpy as np
import PIL.Image
import pytest

from hmmface_cli import load_config, load_dataset, save_model, train
from hmmface_cli.core.errors import InputError
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.preprocessing.depth import filled, shaded
from hmmface_cli.preprocessing.faces import with_faces
from hmmface_cli.reports.synthesis import ply_mesh


@pytest.fixture
def files(tmp_path):
    """Four people in two poses, laid out as RAP3DF is."""
    index = {"_faces": ["a", "b", "c", "d"]}
    for level, person in enumerate("abcd"):
        (tmp_path / person).mkdir()
        index[person] = {"down": None}
        for pose in ("front", "left"):
            names = f"rgb_{pose}.bmp", f"ir_bgRm_{pose}.data", f"depth_bgRm_{pose}.data"
            PIL.Image.new("RGB", (119, 149), "tan").save(tmp_path / person / names[0])
            for name, base in zip(names[1:], (50, 150), strict=True):
                np.full((149, 119), base + level, "<u2").tofile(tmp_path / person / name)
            keys = "rgb", "ir_data_with_bg", "depth_data_with_bg"
            index[person][pose] = [dict(zip(keys, (f"x/{person}/{n}" for n in names), strict=True))]
    (tmp_path / "database.json").write_text(json.dumps(index))
    return tmp_path


def test_only_frontal_pictures_are_enrolled_and_every_pose_is_a_probe(files):
    dataset = load_dataset(files, probe="Depth")
    assert dataset.modality_names == ("visible", "depth") and dataset.faces_only
    assert (dataset.images[-1] == 153).all()
    for split in (dataset.protocol, *make_splits("kfold:2", dataset)):
        poses = [[dataset.conditions[index] for index in role] for role in split]
        assert poses == [["front", "left"] * 4, ["front"] * 2, ["front", "left"] * 2]


def test_bad_files_and_modalities_are_named(files):
    with pytest.raises(InputError, match="no thermal"):
        load_dataset(files, probe="thermal")
    (files / "b" / "ir_bgRm_left.data").write_bytes(b"short")
    with pytest.raises(InputError, match=r"ir_bgRm_left\.data: damaged"):
        load_dataset(files)
    (files / "b" / "ir_bgRm_left.data").unlink()
    with pytest.raises(InputError, match="which is missing"):
        load_dataset(files)


def test_holes_unit_and_distance_hardly_change_a_shaded_surface():
    y, x = np.mgrid[-1:1:60j, -1:1:60j]
    dome = (100 - 20 * np.exp(-3 * (x * x + y * y))).astype(np.float32)
    holed = dome.copy()
    holed[5::9, 5::9] = 0
    assert np.abs(filled(holed) - dome).max() < 0.2
    assert np.abs(shaded(holed / 50 + (holed > 0)) - shaded(dome).astype(int)).mean() < 2
    assert not shaded(0 * dome).any() and not filled(0 * dome).any()


def test_a_mesh_faces_the_viewer():
    inside = np.array([[1, 1, 0], [1, 1, 1]], bool)
    lines = ply_mesh(np.zeros((2, 3)), inside, np.zeros((2, 3))).decode().splitlines()
    assert "element vertex 5" in lines and "element face 3" in lines
    points = np.loadtxt(lines[-8:-3])[:, :3]
    for a, b, c in points[np.loadtxt(lines[-3:], int)[:, 1:]]:
        assert np.cross(b - a, c - a)[2] > 0


def test_shape_of_strangers_beats_the_mean_face(hmmface, data, tmp_path):
    config = load_config("cross-shape", {"dataset.people": 12})
    pictures = load_dataset("rap3df", people=12, gallery="depth")
    model = train(pictures, config, split="first:11", closed_set=True)
    recognizer, shared = model.gallery.model.recognizer, model.gallery.model.shared
    stranger = pictures.take(np.flatnonzero(pictures.labels == 11))
    maps, faces = np.split(recognizer.prepare(with_faces(stranger, config.image).images), 2)
    guesses = recognizer.synthesize(shared, faces), shared.shapes.mean.reshape(maps[0].shape)
    ours, mean = ((maps - guess)[:, recognizer.face].std(axis=1).mean() for guess in guesses)
    assert ours < 0.85 * mean

    save_model(model, tmp_path / "m.hmmface")
    PIL.Image.fromarray(stranger.images[stranger.conditions.index("front", 6)]).save(
        tmp_path / "a.png"
    )
    PIL.Image.new("L", (90, 90)).save(tmp_path / "wall.png")
    inputs = (tmp_path / name for name in ("m.hmmface", "a.png", "wall.png"))
    command = "synthesize", *inputs, "--out", tmp_path / "out", "--shaded", "--json"
    face, wall = hmmface(*command).json["results"]
    assert wall["picture"] is None and face.keys() == {"file", "picture", "mesh", "shaded"}
    depth = np.asarray(PIL.Image.open(face["picture"])) / 257
    assert depth[0, 0] == 0 and 100 < depth[30, 24] < depth[30, 8] < 200
