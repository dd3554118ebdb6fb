"""Labels are read rightly, or a question offers the right reading."""

import bz2
import gzip
import re
import shutil
import zipfile

import pytest

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io.folders import image_files
from hmmface_cli.io.images import write_image
from tests.datasets.making import noise, pgm, write_files

NAMES = ("amber", "birch", "cedar", "dune", "elm", "fern")
RIGHT = sorted([[4 * person + image for image in range(4)] for person in range(6)])


@pytest.fixture(scope="module")
def faces():
    return load_dataset("demo", DatasetConfig(people=6, images=4))


def saved(faces, folder, form):
    """`form` is an f-string of the person's number p and name, and the image's number i."""
    places = [{"p": n // 4 + 1, "name": NAMES[n // 4], "i": n % 4, "n": n + 1} for n in range(24)]
    names = [eval(f'f"{form}.pgm"', place) for place in places]
    return write_files(folder, dict(zip(names, map(pgm, faces.images), strict=True)))


def grouping(faces, dataset):
    people = [[] for _ in dataset.people]
    for label, digest in zip(dataset.labels, dataset.digests, strict=True):
        people[label].append(faces.digests.index(digest))
    return sorted(map(sorted, people))


@pytest.mark.parametrize(
    "form",
    [
        "{p:05}f{'ab'[i % 2]}010_93081{i}",
        "{p}{'abcd'[i]}",
        "{name}_2024{p:02}0{i + 1}_101500",
        "S{p:03}_{i // 2:03}_{i:08}",
        "{p:03}A{20 + p + i}",
        "{name}.{['AN1', 'HA2'][i % 2]}.{n}",
        "{name}_{['happy', 'sad'][i % 2]}_{i}",
        "{name}_{['train', 'test'][i % 2]}_{i}",
        "{name}_{chr(97 + p + 6 * (i % 2)) * 3}_{i}",
        "{'mw'[p % 2]}-{p:03}-{i // 2}-{i}",
        "{n}_{p}",
        "img{n}_{name}",
        "{['TrainSet', 'TestSet'][i // 3]}/{p}{'abcd'[i]}",
        "{['Lernen', 'Pruefen'][i // 2]}/{name}_{i}",
        "{['front', 'side', 'up', 'down'][i]}/{name}",
        "{name}_session{i // 2}/{i}",
        "{['male', 'female'][p % 2]}/{name}/{i}",
    ],
)
def test_a_doubtful_reading_gets_a_question_whose_answer_works(faces, tmp_path, form):
    with pytest.raises(InputError, match="pattern") as question:
        load_dataset(saved(faces, tmp_path, form))
    offers = re.findall(r"'dataset\.pattern=([^']+)'", str(question.value))
    readings = [load_dataset(tmp_path, DatasetConfig(pattern=offer)) for offer in offers]
    assert RIGHT in [grouping(faces, reading) for reading in readings]


@pytest.mark.parametrize(
    "form",
    [
        "{['train', 'test'][i // 3]}_{n}",
        "{['IMG', 'DSC'][i // 3]}_{n:04}",
        "IMG_2024010{p}_10150{i}",
        "session{i // 2}/{n}",
        "{['TrainDatabase', 'TestDatabase'][i // 3]}/{p if i == 3 else 3 * p - 2 + i}",
    ],
)
def test_labels_that_are_no_people(faces, tmp_path, form):
    with pytest.raises(InputError, match=r"dataset\.pattern"):
        load_dataset(saved(faces, tmp_path, form))


@pytest.mark.parametrize(
    ("form", "says"),
    [
        ("{name}/{i}", False),
        ("{2000 + p}/{['happy', 'sad', 'wink', 'calm'][i]}", False),
        ("class{p % 2}_{p}/{i}", False),
        ("s{p}_{i}", True),
        ("User.{p}.{i}", True),
        ("{'mw'[p % 2]}-{p:03}-{i:02}", True),
        ("{['li', 'wu'][p % 2]}_{name}_{i}", True),
        ("{name}_{['li', 'wu'][p % 2]}_{i:04}", True),
    ],
)
def test_ordinary_names_are_asked_nothing_and_guesses_are_told(faces, tmp_path, caplog, form, says):
    assert grouping(faces, load_dataset(saved(faces, tmp_path, form))) == RIGHT
    assert ["6 people, 24 images" in line for line in caplog.messages] == [True] * says


def test_two_people_may_share_the_names_of_many_files(faces, tmp_path):
    saved(faces, tmp_path, "{name}/{['happy', 'sad', 'wink', 'calm'][i]}_1")
    for name in NAMES[2:]:
        shutil.rmtree(tmp_path / name)
    assert load_dataset(tmp_path).people == NAMES[:2]


@pytest.mark.parametrize("inner", ["{name}_{i}", "{name}/{i}"])
@pytest.mark.parametrize(
    ("folders", "sizes"),
    [
        ("TrainDatabase TrainDatabase TrainDatabase TestDatabase", [18, 6]),
        ("ORL_training ORL_training ORL_testing ORL_testing", [12, 12]),
        ("1.trainingset 1.trainingset 2.testset 2.testset", [12, 12]),
        ("facetrain facetrain ORLtest ORLtest", [12, 12]),
        ("train train val test", [12, 6]),
        ("Train Train Validation Validation", [12, 12]),
    ],
)
def test_folders_named_for_roles_are_the_split(faces, tmp_path, folders, sizes, inner):
    dataset = load_dataset(saved(faces, tmp_path, f"{{{folders.split()}[i]}}/{inner}"))
    assert grouping(faces, dataset) == RIGHT
    assert list(map(len, dataset.protocol[1:])) == sizes


def test_folders_that_share_out_people_are_no_split(faces, tmp_path):
    dataset = load_dataset(saved(faces, tmp_path, "{['train', 'test'][p % 2]}/{name}/{i}"))
    assert (grouping(faces, dataset), dataset.protocol) == (RIGHT, None)


@pytest.mark.parametrize("form", ["{n}", "all/image_{n:04}"])
def test_numbered_files_in_runs(faces, tmp_path, form):
    dataset = load_dataset(saved(faces, tmp_path, form), DatasetConfig(images=4))
    assert grouping(faces, dataset) == RIGHT
    first = tmp_path / ("all" if "/" in form else "") / dataset.files[1]
    first.rename(first.with_stem(first.stem + "00"))
    with pytest.raises(InputError, match="could mix people"):
        load_dataset(tmp_path, DatasetConfig(images=4))


def test_extra_files_among_yales(tmp_path, caplog):
    names = ["subject01.happy", "subject01.dupe", "subject02.sad", "subject02.wink"]
    assert len(load_dataset(write_files(tmp_path, names)).images) == 4
    assert "subject01.dupe" in caplog.text
    with pytest.raises(InputError, match=r"montage\.png: whose"):
        load_dataset(write_files(tmp_path, ["montage.png"]))


@pytest.mark.parametrize(
    ("encoding", "people"),
    [("shift_jis", ["能力", "能面", "山川"]), ("big5", ["許一", "許二", "王"])],
)
@pytest.mark.parametrize("form", ["{}/{}.pgm", "{}_{}.pgm", "db\\{}\\{}.pgm"])
def test_garbled_names_in_a_zip_keep_people_apart(tmp_path, encoding, people, form):
    raw = {chr(65 + n) * len(name.encode(encoding)): name for n, name in enumerate(people)}
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        for name in raw:
            for number in (1, 2):
                archive.writestr(form.format(name, number), pgm(noise(0) // 8))
    content = path.read_bytes()
    for stand_in, name in raw.items():
        for number in (1, 2):
            old, new = (form.format(each, number).encode(encoding) for each in (stand_in, name))
            content = content.replace(old, new)
    path.write_bytes(content)
    assert load_dataset(path).labels.tolist() == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(("suffix", "pack"), [("bz2", bz2.compress), ("gz", gzip.compress)])
def test_images_that_are_packed_one_by_one(tmp_path, suffix, pack):
    write_files(tmp_path, {f"a/1.ppm.{suffix}": pack(pgm(noise(0)))})
    assert (load_dataset(tmp_path).images[0] == noise(0)).all()
    write_files(tmp_path, {f"a/2.ppm.{suffix}": pack(pgm(noise(0)))[:-20]})
    with pytest.raises(InputError, match=rf"2\.ppm\.{suffix}: damaged"):
        load_dataset(tmp_path)


@pytest.mark.parametrize("kind", [None, "zip", "gztar"])
@pytest.mark.parametrize("others", [["al/1.pgm"], ["al/1.pgm", "bo/2024/1.pgm"]])
def test_a_folder_without_images_is_named(tmp_path, caplog, kind, others):
    folder = write_files(write_files(tmp_path / "db", others), {"di/clip.mp4": b"\0"})
    for name in ("cy", "al/old", ".git"):
        (folder / name).mkdir()
    load_dataset(shutil.make_archive(tmp_path / "a", kind, tmp_path, "db") if kind else folder)
    assert re.search(r"no images in (db/)?cy, (db/)?di;", caplog.text)


def test_pictures_that_hmmface_wrote_are_no_faces(tmp_path, caplog):
    write_files(tmp_path, ["al/1.pgm", "bo/1.pgm"])
    (tmp_path / "out").mkdir()
    for name in ("al/chart.png", "loose.jpeg", "out/1.png"):
        write_image(tmp_path / name, noise(0), name.rpartition(".")[2])
    assert load_dataset(tmp_path).files == ("al/1.pgm", "bo/1.pgm")
    assert caplog.messages[0].endswith("skipped 3 that hmmface wrote.")
    assert image_files(tmp_path / "al") == [str(tmp_path / "al/1.pgm")]
    assert image_files(tmp_path / "out") == [str(tmp_path / "out/1.png")]


@pytest.mark.parametrize("setting", [{"shape": "12x10"}, {"order": "rows"}])
def test_settings_for_arrays_are_refused_on_a_folder(tmp_path, setting):
    with pytest.raises(InputError, match="has no effect on image files"):
        load_dataset(write_files(tmp_path, ["al/1.pgm"]), DatasetConfig(**setting))
