import io
import json
import os
import zipfile
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmface_cli import InputError, load_config, load_model, save_model, train, update_model
from hmmface_cli.core.stored_trees import read_tree, write_tree
from hmmface_cli.gallery.model_file import MANIFEST, _seal
from tests.models.make import CONFIGS, faces


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "faces.hmmface"
    save_model(train(faces(5, 2), CONFIGS["paper"]), path)
    return path


def rewritten(saved, path, change, compression=zipfile.ZIP_STORED):
    """A well-formed copy, with `change` applied to its dictionary of members."""
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w", compression) as new:
        members = {name: old.read(name) for name in old.namelist()}
        for name, content in (members | change(members)).items():
            new.writestr(name, content)
        new.comment = old.comment
    return path


def with_manifest(**fields):
    return lambda members: {MANIFEST: json.dumps(json.loads(members[MANIFEST]) | fields)}


@pytest.mark.parametrize("axes", list(permutations(range(3))))
def test_arrays_keep_their_order_in_memory(axes):
    tree = (np.arange(24.0).reshape(2, 3, 4).transpose(axes), None, (np.array(3), np.empty((0, 2))))
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        read = read_tree(archive, json.loads(json.dumps(write_tree(archive, "tree", tree))))
    np.testing.assert_equal(read, tree)
    assert read[0].strides == tree[0].strides
    assert read[0].flags.writeable


def test_the_same_training_gives_the_same_bytes(saved, tmp_path):
    save_model(train(faces(5, 2), CONFIGS["paper"], jobs=2), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_numpy_reads_every_array_without_pickle(saved):
    with np.load(saved, allow_pickle=False) as members:
        assert members["owners"].tolist() == [0, 1, 2, 3, 4]
        assert all(members[name].dtype.kind in "biufU" for name in members if name != MANIFEST)


@given(st.floats(0, 1, exclude_max=True))
def test_a_truncated_file_is_refused(saved, share):
    content, path = saved.read_bytes(), saved.with_name("cut")
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=r"cut: .*(truncated|not a model)"):
        load_model(path)


@settings(max_examples=200)
@given(st.randoms(use_true_random=False))
def test_a_changed_bit_is_refused_or_harmless(saved, random):
    content, path = bytearray(saved.read_bytes()), saved.with_name("flipped")
    content[random.randrange(len(content))] ^= 1 << random.randrange(8)
    path.write_bytes(content)
    try:
        model = load_model(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        save_model(model, path)
        assert path.read_bytes() == saved.read_bytes()


ALTERATIONS = [
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: array[..., :0],
    lambda array: np.concatenate([array, array], axis=-1),
    lambda array: array.ravel(),
    lambda array: array[None],
    lambda array: array.astype(np.float64),
    lambda array: array.astype(np.int8),
    lambda array: np.full_like(array, 0),
    lambda array: np.full(array.shape, -(10**6)).astype(array.dtype),
    lambda array: np.full(array.shape, 10**9).astype(array.dtype),
    lambda array: np.full(array.shape, np.nan).astype(array.dtype),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=int(os.environ.get("EXAMPLES", 150)))
@given(st.randoms(use_true_random=False))
def test_an_altered_array_gives_an_answer_or_one_error(saved, random):
    stored = sorted(Path(__file__).parents[1].glob("models/format-*/*.hmmface"))
    path, probes = saved.with_name("altered"), faces(1, 2, seed=1).images
    with zipfile.ZipFile(random.choice(stored)) as old, zipfile.ZipFile(path, "w") as new:
        chosen = random.choice([name for name in old.namelist() if name != MANIFEST])
        for name in old.namelist():
            content = io.BytesIO(old.read(name))
            with suppress(IndexError, ValueError):
                if name == chosen:
                    altered = random.choice(ALTERATIONS)(np.load(content))
                    np.save(content := io.BytesIO(), altered)
            new.writestr(name, content.getvalue())
        new.comment = _seal(new)
    with suppress(InputError):
        assert len(load_model(path).identify(probes)) == 2
        changed = update_model(path, lambda model: model.enroll("ada", probes).forget("p1"))
        assert "ada" in changed.people


def test_a_damaged_array_header_is_never_parsed(saved, tmp_path):
    content = saved.read_bytes()
    header = content.index(b"{'descr'", content.index(b"templates/emissions/probabilities.npy"))
    (tmp_path / "model").write_bytes(content[:header] + content[header:].replace(b"}", b"(", 1))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model")


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    with pytest.raises(InputError, match=r"format 3 is newer.*upgrade"):
        load_model(rewritten(saved, tmp_path / "new", with_manifest(version=3, trees="anything")))


def test_an_edited_or_compressed_file_is_refused(saved, tmp_path):
    assert load_model(rewritten(saved, tmp_path / "copy", lambda members: {})).synthetic
    edited = rewritten(saved, tmp_path / "edited", with_manifest(config={"method": "lbph"}))
    packed = rewritten(saved, tmp_path / "packed", lambda members: {}, zipfile.ZIP_DEFLATED)
    for path in (edited, packed):
        with pytest.raises(InputError, match="damaged"):
            load_model(path)


def test_foreign_files_are_named(tmp_path):
    np.savez(tmp_path / "arrays.npz", x=np.ones(3))
    (tmp_path / "text").write_text("method: hmm")
    for name, message in [
        ("arrays.npz", "not a model file"),
        ("text", "not a model file"),
        ("missing", "No such file"),
        ("", "directory"),
    ]:
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            load_model(tmp_path / name)


def test_a_forgotten_name_leaves_the_file(saved, tmp_path):
    model = load_model(saved).enroll("Ada Lovelace", faces(1, 1, seed=1).images)
    save_model(model.forget("Ada Lovelace"), tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert b"Ada" not in content and "Ada".encode("utf-32-le") not in content
    assert model.enrolled_images["Ada Lovelace"][0].encode() not in content


def test_a_forgotten_name_leaves_the_config_too(tmp_path):
    config = load_config(CONFIGS["paper"], {"dataset.people": "p1,p2,p3"})
    save_model(train(faces(3, 2), config).forget("p2"), tmp_path / "model")
    assert b'"p2"' not in (tmp_path / "model").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_new_file_is_private_and_an_old_one_keeps_its_permissions(saved, tmp_path):
    model, path = load_model(saved), tmp_path / "model"
    save_model(model, path)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o664)
    (tmp_path / "link").symlink_to(path)
    save_model(model.forget("p1"), tmp_path / "link")
    assert path.stat().st_mode & 0o777 == 0o664
    assert "p1" not in load_model(path).people
