import pickle
import shutil

import numpy as np
import pytest

from hmmface_cli.datasets import listing
from hmmface_cli.datasets.loading import load_dataset
from tests.datasets.making import encoded, noise, write_files

FILES = [f"{part}/{person}/1.pgm" for person in ("al", "bo") for part in ("train", "test")]


@pytest.mark.parametrize("kind", [None, "zip", "gztar"])
def test_a_database_past_the_budget_gives_the_same_images_lazily(tmp_path, monkeypatch, kind):
    folder = write_files(tmp_path / "db", FILES)
    held = load_dataset(folder)
    monkeypatch.setattr(listing, "MEMORY_BUDGET", 400)
    source = shutil.make_archive(tmp_path / "a", kind, folder) if kind else folder
    lazy = pickle.loads(pickle.dumps(load_dataset(source, jobs=2)))
    assert isinstance(held.images, list) and not isinstance(lazy.images, list)
    assert lazy.digest == held.digest
    for dataset in (held, lazy):
        part = dataset.take([1, 2])
        np.testing.assert_array_equal(list(part.images), [noise(1), noise(2)])
        assert (part.digests, part.labels.tolist()) == (held.digests[1:3], [0, 1])
        assert [role.tolist() for role in part.protocol] == [[1], [1], [0]]


def test_the_original_of_a_reduced_photograph(tmp_path, monkeypatch):
    photograph = noise(0, (700, 900, 3))
    monkeypatch.chdir(write_files(tmp_path, {"db/al/1.bmp": encoded(photograph, "BMP")}))
    dataset = load_dataset("db")
    monkeypatch.chdir(tmp_path / "db")
    assert dataset.images[0].shape == (350, 450)
    np.testing.assert_array_equal(dataset.original(0, colour=True).image, photograph)
    assert dataset.original(0, side=100).scale == (4, 4)
