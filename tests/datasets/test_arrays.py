import sys

import numpy as np
import pytest
from scipy.io import savemat

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.arrays import dataset_from_arrays
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io.images import LazyImages
from tests.datasets.making import noise, write_files

IMAGES = noise(0, (6, 8, 5))
COLUMNS = IMAGES.transpose(0, 2, 1).reshape(6, 40)
LABELS = np.array([1, 1, 1, 2, 2, 2])


@pytest.mark.parametrize(
    "arrays",
    [
        {"fea": COLUMNS, "gnd": LABELS[:, None]},
        {"fea": COLUMNS.T, "gnd": LABELS * 1.0, "order": np.arange(6)},
        {"pictures": COLUMNS / 255, "who": LABELS, "size": [8, 5]},
        {"X": COLUMNS * 1.0, "Y": LABELS.astype(str).astype(object)},
        {"X": COLUMNS, "Y": LABELS.astype(str)},
        {"stack": IMAGES.transpose(1, 2, 0), "labels": LABELS},
        {"faces": COLUMNS.T},
    ],
    ids=lambda arrays: "-".join(arrays),
)
def test_matlab_files(tmp_path, arrays):
    savemat(tmp_path / "faces.MAT", arrays, appendmat=False)
    dataset = load_dataset(tmp_path / "faces.MAT", DatasetConfig(shape="8x5", images=3))
    assert dataset.people == ("1", "2")
    np.testing.assert_array_equal(dataset.images, IMAGES, strict=True)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"fea": COLUMNS, "gnd": LABELS}, "dataset.shape=40x30"),
        ({"fea": COLUMNS}, "dataset.images=10"),
        ({"fea": COLUMNS, "gnd": LABELS[:5]}, "no array has a label for each"),
        ({"a": COLUMNS, "b": COLUMNS, "gnd": LABELS}, "could be a or b"),
        ({"gnd": LABELS}, "no array of images"),
    ],
)
def test_unclear_matlab_files(tmp_path, arrays, cause):
    savemat(tmp_path / "faces.mat", arrays)
    with pytest.raises(InputError, match=f"faces.mat: .*{cause}"):
        load_dataset(tmp_path / "faces.mat")


def test_matlab_files_that_cannot_be_read(tmp_path, monkeypatch):
    savemat(path := tmp_path / "faces.mat", {"fea": COLUMNS, "gnd": LABELS})
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="not a readable MATLAB file"):
        load_dataset(path)
    monkeypatch.setitem(sys.modules, "scipy.io", None)
    with pytest.raises(InputError, match="pip install scipy h5py"):
        load_dataset(path)


@pytest.mark.parametrize(
    ("name", "people", "side"),
    [("ORL_32x32", 40, 32), ("Yale_32x32", 15, 32), ("Yale_64x64", 15, 64)],
)
def test_real_matlab_files_stand_upright(data, name, people, side):
    dataset = load_dataset(data / "mat" / f"{name}.mat")
    mean = np.mean(dataset.images, axis=0)
    assert (len(dataset.people), mean.shape) == (people, (side, side))
    assert np.abs(mean - mean[:, ::-1]).mean() < np.abs(mean - mean[::-1]).mean()


def test_arrays_are_grouped_by_person_in_the_order_given():
    dataset = dataset_from_arrays(IMAGES, [10, 9, 10, 9.0, 9, 10])
    assert dataset.people == ("9", "10")
    np.testing.assert_array_equal(dataset.images, IMAGES[[1, 3, 4, 0, 2, 5]])
    with pytest.raises(InputError, match="6 images came with 2 labels"):
        dataset_from_arrays(IMAGES, "ab")


def test_lazy_images_are_read_when_asked_for(tmp_path):
    images = LazyImages([tmp_path / "late.pgm", IMAGES[0]])
    write_files(tmp_path, ["late.pgm"])
    np.testing.assert_array_equal(images[0], noise(0))
    np.testing.assert_array_equal(list(images[1:]), IMAGES[:1])
