import os
import shutil
import tarfile
import zipfile
from itertools import cycle

import numpy as np
import pytest

from hmmface_cli import evaluate
from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io.folders import image_files
from tests.datasets.making import LOSSLESS, LOSSY, noise, owners, pgm, write_files

NAMES = ["s2/1.pgm", "s2/2.PGM", "s2/10", "s10/a.b.pgm", "Zoë/x.pgm", "李/一.pgm"]
LITTER = {
    ".DS_Store": b"\0\0\0\1Bud1",
    "README": b"Faces",
    "s2/Thumbs.db": b"\xd0\xcf\x11\xe0",
    "s2/._1.pgm": b"\0\5\26\7",
    "s2/notes.txt": b"Taken indoors",
    "__MACOSX/s2/._1.pgm": b"\0\5\26\7",
}


@pytest.fixture
def folder(tmp_path):
    return write_files(write_files(tmp_path / "faces", NAMES), LITTER)


def test_people_are_subfolders_in_natural_order(folder):
    dataset = load_dataset(folder)
    assert dataset.people == ("s2", "s10", "Zoë", "李")
    assert list(dataset.files) == NAMES
    assert dataset.labels.tolist() == [0, 0, 0, 1, 2, 3]
    np.testing.assert_array_equal(dataset.images, [noise(seed) for seed in range(6)])
    assert load_dataset(folder, jobs=3).digest == dataset.digest


@pytest.mark.parametrize("wrapper", [".", "faces"])
@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_is_its_folder(folder, tmp_path, kind, wrapper):
    root = folder if wrapper == "." else tmp_path
    archive = shutil.make_archive(tmp_path / "packed" / "all", kind, root, wrapper)
    for source in (archive, tmp_path / "packed"):
        dataset = load_dataset(source, jobs=2)
        assert (list(dataset.files), dataset.digest) == (NAMES, load_dataset(folder).digest)


def test_a_zip_from_macos_keeps_its_names(tmp_path):
    name = "Zoe\N{COMBINING DIAERESIS}".encode()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("XXXXX/1.pgm", pgm(noise(0)))
        archive.writestr("al\\1.pgm", pgm(noise(1)))
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes().replace(b"XXXXX", name))
    assert load_dataset(tmp_path / "a.zip").people == ("al", "Zoë")


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_cut_archive_is_refused(folder, tmp_path, kind):
    archive = tmp_path / shutil.make_archive(tmp_path / "all", kind, folder)
    content = archive.read_bytes().rstrip(b"\0")
    for end in {*range(0, len(content) - 512, 512), len(content) // 2}:
        archive.write_bytes(content[:end])
        with pytest.raises(InputError, match=archive.name):
            load_dataset(archive)


def test_an_archive_cannot_reach_outside_itself(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "up.zip", "w") as archive:
        archive.writestr("../outside/1.pgm", pgm(noise(0)))
    with pytest.raises(InputError, match="points outside"):
        load_dataset(tmp_path / "up.zip")
    assert not (tmp_path.parent / "outside").exists()
    (folder / "s2/link.pgm").symlink_to(folder / "s2/1.pgm")
    with tarfile.open(tmp_path / "link.tar", "w") as archive:
        archive.add(folder, "faces")
    with pytest.raises(InputError, match=r"link\.pgm: a link"):
        load_dataset(tmp_path / "link.tar")


def test_links_are_followed_but_not_round_in_circles(folder):
    (folder / "s2/up").symlink_to(folder)
    (folder / "s10/linked.pgm").symlink_to(folder / "s2/1.pgm")
    os.mkfifo(folder / "s10/pipe")
    assert len(load_dataset(folder).images) == len(NAMES) + 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s2/3.jpg", b""),
        ("s2/3.png", b"<html>"),
        ("s2/3", pgm(noise(0))[:-5]),
        ("s2/3", bytes(99)),
        ("s2/3.HEIC", b"\0\0\0\30ftypheic"),
        ("loose.pgm", pgm(noise(0))),
    ],
    ids=["empty", "text", "cut", "zeroed", "unsupported", "loose"],
)
def test_no_image_is_dropped_in_silence(folder, name, content):
    write_files(folder, {name: content})
    with pytest.raises(InputError, match=f"faces/{name}: "):
        load_dataset(folder)


@pytest.mark.parametrize(
    ("pattern", "people"),
    [
        (None, {"01_02.jpg": "01", "al_b-3.png": "al_b", "bo (2).jpg": "bo", "bo.jpg": "bo"}),
        (None, {"subject01.happy": "subject01", "subject02.sad.gif": "subject02"}),
        (None, {"al1.jpg": "al", "al12.jpg": "al", "s1_1.jpg": "s1", "7-1.jpg": "7"}),
        (None, {"Al Li.jpg": "Al Li", "f001.jpg": "f001", "f002.jpg": "f002"}),
        (None, {"al/subject01.happy": "al", "bo/subject02.sad": "bo"}),
        (r"-(?P<person>[a-z]+)", {"1-al.jpg": "al", "2-bo.jpg": "bo"}),
        (r"/(\w+)/", {"day1/al/1.jpg": "al", "day2/al/1.jpg": "al"}),
    ],
)
def test_names_that_carry_the_person(tmp_path, pattern, people):
    dataset = load_dataset(write_files(tmp_path, list(people)), DatasetConfig(pattern=pattern))
    assert owners(dataset) == people


@pytest.mark.parametrize(
    "names",
    [["IMG_1.jpg", "IMG_2.jpg"], ["1.jpg", "2.jpg"], ["al_1.jpg", "al_sad.jpg", "bo_1.jpg"]],
)
def test_names_that_tell_nothing_ask_for_a_pattern(tmp_path, names):
    with pytest.raises(InputError, match=r"dataset\.pattern"):
        load_dataset(write_files(tmp_path, names))


def test_a_lone_subfolder_is_one_person(tmp_path):
    assert load_dataset(write_files(tmp_path, ["al/1.jpg", "al/2.jpg"])).people == ("al",)


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ({"people": 2}, NAMES[:4]),
        ({"people": "2-3"}, NAMES[3:5]),
        ({"people": "李, 2"}, [NAMES[3], NAMES[5]]),
        ({"people": ["s2"], "images": 2}, NAMES[:2]),
    ],
)
def test_keeping_some(folder, settings, files):
    assert list(load_dataset(folder, DatasetConfig(**settings)).files) == files


@pytest.mark.parametrize("people", ["5", "0", "3-2", "Zoe"])
def test_keeping_people_who_are_not_there(folder, people):
    with pytest.raises(InputError, match=r"dataset\.people"):
        load_dataset(folder, DatasetConfig(people=people))


def test_folders_expand_into_their_images(folder):
    found = image_files(["given.png", folder / "s2"])
    assert found == ["given.png", *(f"{folder}/{name}" for name in NAMES[:3])]


def saved_again(dataset, forms, folder):
    """With the images taking the forms in turn."""
    files = zip(dataset.files, dataset.images, cycle(forms.values()))
    return load_dataset(
        write_files(folder, {name[:-4]: form(image) for name, image, form in files})
    )


def test_orl_in_every_lossless_form_has_one_digest(orl, tmp_path):
    assert saved_again(orl, LOSSLESS, tmp_path).digest == orl.digest


def test_orl_in_lossy_forms_is_recognised_within_a_point(orl, tmp_path):
    config = load_config("eigenfaces", {"split": "random:5x5"})
    lossy = evaluate(saved_again(orl, LOSSY, tmp_path), config)
    assert lossy.accuracy == pytest.approx(evaluate(orl, config).accuracy, abs=0.01)
