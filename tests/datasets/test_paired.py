import numpy as np
import pytest

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from tests.datasets.making import write_files


def roles(dataset):
    return [[dataset.files[index] for index in part] for part in dataset.protocol]


def pairs(folder, first, second, name="{}/1.pgm"):
    return write_files(folder, [f"{m}/{name.format(p)}" for m in (first, second) for p in "abcd"])


@pytest.mark.parametrize("name", ["{}/1.pgm", "{}.pgm", "{}_1.pgm"])
def test_every_other_person_is_background(tmp_path, name):
    dataset = load_dataset(pairs(tmp_path, "NIR", "vis", name))
    assert dataset.modality_names == ("vis", "NIR")
    assert dataset.modalities.tolist() == [0, 1] * 4
    assert roles(dataset) == [
        [f"{modality}/{name.format(person)}" for person in "ac" for modality in ("vis", "NIR")],
        [f"vis/{name.format(person)}" for person in "bd"],
        [f"NIR/{name.format(person)}" for person in "bd"],
    ]


@pytest.mark.parametrize(
    "settings", [{"gallery": "y"}, {"probe": "X"}, {"gallery": "y", "probe": "x"}]
)
def test_modalities_of_any_name_in_either_direction(tmp_path, settings):
    dataset = load_dataset(pairs(tmp_path, "x", "y"), DatasetConfig(background=3, **settings))
    assert roles(dataset)[1:] == [["y/d/1.pgm"], ["x/d/1.pgm"]]


def test_unknown_modalities_are_not_taken_for_two_people(tmp_path):
    with pytest.raises(InputError, match=r"set dataset\.gallery and dataset\.probe"):
        load_dataset(pairs(tmp_path, "x", "y"))


def test_numbered_files_pair_up(tmp_path):
    names = [f"{modality}/id_{n}.pgm" for modality in ("photo", "sketch") for n in range(4)]
    assert len(load_dataset(write_files(tmp_path, names)).people) == 4


def test_an_unpaired_file_is_named(tmp_path):
    write_files(pairs(tmp_path, "photo", "sketch"), ["sketch/e/1.pgm"])
    with pytest.raises(InputError, match=r"sketch/e/1\.pgm: unpaired"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"probe": "thermal"}, "it has photo, sketch"),
        ({"probe": "photo", "gallery": "photo"}, "are both photo"),
        ({"background": 4}, "leaves none to test"),
    ],
)
def test_impossible_settings(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(pairs(tmp_path, "photo", "sketch"), DatasetConfig(**settings))


def test_separate_gallery_and_probe_folders(tmp_path):
    gallery = ["Train/al/1.pgm", "Train/bo/1.pgm"]
    dataset = load_dataset(write_files(tmp_path, [*gallery, "test/al/1.pgm"]))
    assert dataset.modalities is None
    assert roles(dataset) == [gallery, gallery, ["test/al/1.pgm"]]
    with pytest.raises(InputError, match="the gallery has no image of cy"):
        load_dataset(write_files(tmp_path, ["test/cy/1.pgm"]))


def test_the_names_of_cuhk(tmp_path):
    background = ["Training photo/f-005-01.jpg", "Training sketch/F2-005-01-sz1.jpg"]
    photo, sketch = "Testing photo/f1-005-01.jpg", "Testing sketch/f1-005-01-sz1.jpg"
    write_files(tmp_path, [*background, photo, sketch])
    assert roles(load_dataset(tmp_path)) == [background, [photo], [sketch]]
    reverse = load_dataset(tmp_path, DatasetConfig(probe="photo"))
    assert roles(reverse) == [background[::-1], [sketch], [photo]]


@pytest.mark.parametrize("name", ["cuhk", "demo"])
def test_background_and_test_people_are_disjoint(request, name):
    if name == "cuhk":
        request.getfixturevalue("data")
    dataset = load_dataset(name, DatasetConfig(paired=True))
    background, gallery, probes = (dataset.labels[part] for part in dataset.protocol)
    assert (len(set(background)), len(gallery)) == {"cuhk": (88, 100), "demo": (80, 80)}[name]
    assert not set(background) & set(gallery)
    np.testing.assert_array_equal(gallery, probes)
    assert all("sketch" in dataset.files[index] for index in dataset.protocol.probes)


@pytest.mark.parametrize(
    "names",
    [
        ("train/{}/1.pgm", "test/{}/1.pgm"),
        ("train_images/{}_1.pgm", "test_images/{}_1.pgm"),
        ("training-data/{}/1.pgm", "val/{}7.pgm"),
        ("{}/train/1.pgm", "{}/test/1.pgm"),
    ],
)
def test_folders_for_training_and_testing_are_no_people(tmp_path, names):
    gallery, probes = ([name.format(person) for person in ("anna", "bo")] for name in names)
    dataset = load_dataset(write_files(tmp_path, gallery + probes))
    assert dataset.people == ("anna", "bo")
    assert roles(dataset) == [gallery, gallery, probes]
    assert dataset.files[0] == gallery[0]


@pytest.mark.parametrize("name", ["{}_01.pgm", "{}/1.pgm"])
def test_sessions_get_a_pattern_that_pools_them(tmp_path, name):
    people = ("anna", "bo", "cy")
    write_files(tmp_path, [f"day{day}/{name.format(each)}" for day in "12" for each in people])
    with pytest.raises(InputError, match="day1, day2 hold the same") as refusal:
        load_dataset(tmp_path)
    pattern = str(refusal.value).split("'")[3].removeprefix("dataset.pattern=")
    assert load_dataset(tmp_path, DatasetConfig(pattern=pattern)).people == people


def test_known_and_unknown_are_no_people(tmp_path):
    with pytest.raises(InputError, match="no people"):
        load_dataset(write_files(tmp_path, ["known/anna.pgm", "unknown/1.pgm"]))


@pytest.mark.parametrize("name", ["IMG_2024050{}_120133.pgm", "frame{}_0.pgm", "202{}/1.pgm"])
def test_people_may_share_names_of_files_and_occasions(tmp_path, name):
    write_files(tmp_path, [f"{who}/{name.format(n)}" for who in ("anna", "bo") for n in range(4)])
    assert load_dataset(tmp_path).people == ("anna", "bo")


def test_within_people_validation_is_left_out_and_a_stray_image_is_named(tmp_path):
    files = [f"{who}/{part}/1.pgm" for who in ("anna", "bo") for part in ("train", "val", "test")]
    train, test = files[::3], files[2::3]
    dataset = load_dataset(write_files(tmp_path, files))
    assert (list(dataset.files), roles(dataset)) == (files, [train, train, test])
    with pytest.raises(InputError, match=r"extra\.pgm"):
        load_dataset(write_files(tmp_path, ["anna/extra.pgm"]))
