from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Split
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.evaluation.splits import inner_splits, make_splits, single_split, split_text
from tests.evaluation.samples import noisy_people

UNEVEN = noisy_people([4, 1, 3])


def galleries(text, dataset=UNEVEN, seed=0):
    return [split.gallery.tolist() for split in make_splits(text, dataset, seed)]


@pytest.fixture(scope="module")
def paired():
    return load_dataset("demo", DatasetConfig(paired=True, people="8"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("first:2", [[0, 1, 4, 5, 6]]),
        (" First : 3", [[0, 1, 2, 4, 5, 6, 7]]),
        ("images:4, 1", [[0, 3, 4, 5]]),
        ("all:2", [[0, 1, 4, 5, 6], [0, 2, 4, 5, 7], [1, 2, 4, 6, 7]]),
        ("kfold:2", [[1, 3, 4, 6], [0, 2, 4, 5, 7]]),
    ],
)
def test_training_images(text, expected):
    assert galleries(text) == expected


@given(
    st.lists(st.integers(1, 6), min_size=1, max_size=5),
    st.sampled_from(["first:2", "images:1,3", "random:2x3", "all:2", "kfold:3", "loo"]),
)
def test_every_image_has_one_role_and_everybody_is_enrolled(counts, text):
    dataset = noisy_people([*counts, 4])
    splits = make_splits(text, dataset)
    for split in splits:
        assert sorted([*split.gallery, *split.probes]) == list(range(len(dataset.labels)))
        assert set(dataset.labels[split.gallery]) == set(dataset.labels)
        assert len(split.probes)
        for inner in inner_splits(dataset, split, 3):
            assert sorted([*inner.gallery, *inner.probes]) == list(split.gallery)
            assert list(inner.background) == list(inner.gallery)
    if splits.folds:
        spare = np.bincount(dataset.labels)[dataset.labels] > 1
        assert sorted(probe for s in splits for probe in s.probes) == list(np.flatnonzero(spare))


def test_random_draws_follow_the_seed_alone():
    dataset = noisy_people([10] * 4)
    draws = galleries("random:5x20", dataset)
    assert len(set(map(tuple, draws))) == 20
    assert all(list(np.bincount(dataset.labels[draw])) == [5] * 4 for draw in draws)
    assert galleries("random:5x3", dataset) == draws[:3]
    assert galleries("random:5x3", dataset, seed=1) != draws[:3]
    assert set(galleries("random:2", dataset)[0]) < set(draws[0])
    assert len(make_splits("all:5", dataset)) == 252


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("first:4", "leaves no probe: nobody has more than 4 images"),
        ("all:4", "leaves no probe"),
        ("random:" + "9" * 25, "leaves no probe"),
        ("first:0", "count from 1"),
        ("first:-1", "expected first:5"),
        ("half", "expected first:5"),
        ("", "expected first:5"),
        ("images:1,1", "twice"),
        ("images:1,5", "no image 5"),
        ("images:2", "p2 has none"),
        ("kfold:1", "2 folds or more"),
        ("kfold:5", "each with probes"),
        ("random:2x100001", "limit of 100,000 splits"),
        ("own", "no split of its own"),
        ("absent.csv", "absent.csv"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        make_splits(text, UNEVEN)


def test_astronomic_choices_are_refused_without_listing_them():
    with pytest.raises(InputError, match="limit"):
        make_splits("all:30", noisy_people([64, 64]))


def test_a_model_takes_one_split():
    with pytest.raises(InputError, match="names 3 splits"):
        single_split("all:2", UNEVEN)


def test_a_protocol_replaces_only_the_default():
    own = replace(UNEVEN, protocol=Split(*np.array([[0], [0], [1]])))
    assert split_text(load_config("paper"), own) == "own"
    assert split_text(load_config("paper"), own, "first:5") == "first:5"
    assert split_text(load_config("paper", {"split": "loo"}), own) == "loo"
    assert galleries("own", own) == [[0]]


@pytest.mark.parametrize("text", ["own", "first:4", "random:4x3", "kfold:2"])
def test_a_paired_database_is_split_by_people(paired, text):
    for outer in make_splits(text, paired):
        inner = list(inner_splits(paired, outer, 2))
        assert len(inner) == 2
        assert all(set(np.hstack(split)) == set(outer.background) for split in inner)
        for split in (outer, *inner):
            background, gallery, probes = (set(paired.labels[images]) for images in split)
            assert gallery == probes and not background & gallery
            assert [set(paired.modalities[images]) for images in split] == [{0, 1}, {0}, {1}]


@pytest.mark.parametrize("text", ["loo", "all:1", "images:1"])
def test_a_paired_database_refuses_splits_of_images(paired, text):
    with pytest.raises(InputError, match="split by people"):
        make_splits(text, paired)


def from_file(tmp_path, text):
    (tmp_path / "split.csv").write_text(text, encoding="utf-8")
    splits = make_splits(str(tmp_path / "split.csv"), UNEVEN)
    return [[images.tolist() for images in split] for split in splits]


@pytest.mark.parametrize(
    "text",
    [
        "file,role\np1/2.png,train\np3/1.png,train\np1/1.png,test\n",
        "p1/2.png,train\np3/1.png,train\np1/1.png,test\n",
        "\ufeffMine\nSplit;Path\nTRAIN;C:\\faces\\P1\\2.PNG\n\nGallery;./p3/1\nprobe;p1/1.png\n",
    ],
)
def test_a_split_file(tmp_path, text):
    assert from_file(tmp_path, text) == [[[1, 5], [1, 5], [0]]]


def test_a_file_of_several_splits(tmp_path):
    text = "file,role,split\np1/1,train,a\np2/1,background,a\np1/2,train,b\n"
    rest = [[[4], [0], [1, 2, 3, 5, 6, 7]], [[1], [1], [0, 2, 3, 4, 5, 6, 7]]]
    assert from_file(tmp_path, text) == rest
    text += "p1/3,test,b\n"
    with pytest.raises(InputError, match="split a: lists no test image, but others do"):
        from_file(tmp_path, text)
    assert from_file(tmp_path, text + "p1/2,test,A") == [[[4], [0], [1]], [[1], [1], [2]]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p1/1.png,train\np1/1.png,test", "line 3: p1/1.png has two roles"),
        ("p9/1.png,train", "has no image p9/1.png"),
        ("1.png,train", "could be p1/1.png or p2/1.png"),
        ("p1/1.png,learn", "not 'learn'"),
        ("p1/1.png,test", "no image has the role train"),
        ("p1/1.png,train\np2/1.png,test", "leaves no probe"),
    ],
)
def test_a_faulty_split_file(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, f"file,role\n{rows}\n")
