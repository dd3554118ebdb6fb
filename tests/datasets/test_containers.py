"""Every form of array file gives the same upright faces."""

import shutil

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset

FACES = np.array(load_dataset("demo", DatasetConfig(people=4, images=5)).images)[:, ::2, ::2]
LABELS = np.repeat(np.arange(1, 5), 5)
NAMES = np.array(["al", "bo", "cyd", "di"])[LABELS - 1]
ROWS, COLUMNS = FACES.reshape(20, -1), FACES.transpose(0, 2, 1).reshape(20, -1)
GRID = FACES.reshape(4, 5, 32, 28)
COLOUR = np.repeat(FACES[..., None], 3, axis=3)
TRAIN = np.arange(20) % 5 < 3


def cells(values, shape=(-1, 1)):
    array = np.empty(len(values), object)
    for index, value in enumerate(values):
        array[index] = value
    return array.reshape(shape)


def check(path, **settings):
    dataset = load_dataset(path, DatasetConfig(**settings))
    np.testing.assert_array_equal(dataset.images, FACES, strict=True)
    np.testing.assert_array_equal(dataset.labels, LABELS - 1)
    return dataset


def save_hdf5(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:

        def stored(name, array):
            if array.dtype == object:
                parts = [stored(f"#refs#/{name}{n}", np.array(x)) for n, x in enumerate(array.flat)]
                return file.create_dataset(
                    name, data=[[x.ref for x in parts]], dtype=h5py.ref_dtype
                )
            if array.dtype.kind == "U":
                file[name] = np.array([list(map(ord, array.item()))], np.uint16).T
                file[name].attrs["MATLAB_class"] = np.bytes_("char")
            else:
                file[name] = np.atleast_2d(array).T
            return file[name]

        for name, array in arrays.items():
            stored(name, array)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


ARRAYS = {
    "rows": {"X": ROWS, "y": LABELS},
    "columns": {"fea": COLUMNS.T, "gnd": LABELS},
    "floats": {"a": ROWS / 255, "b": LABELS * 1.0, "index": np.arange(20)},
    "one-hot": {"X": ROWS, "Y": np.eye(4)[LABELS - 1]},
    "counts": {"faces": COLUMNS.T, "nfaces": np.array([5, 5, 5, 5]), "n": np.array(32)},
    "flat and not": {"data": ROWS, "images": FACES, "target": LABELS},
    "stack": {"faces": FACES, "who": LABELS},
    "stack on its side": {"faces": FACES.swapaxes(1, 2), "who": LABELS},
    "pages": {"faces": FACES.transpose(1, 2, 0), "who": LABELS},
    "one channel": {"X": FACES[..., None], "y": LABELS},
    "colour": {"X": COLOUR, "y": LABELS},
    "colour planes": {"X": COLOUR.transpose(0, 3, 1, 2), "y": LABELS},
    "colour pages": {"X": COLOUR.transpose(1, 2, 3, 0), "y": LABELS},
    "people first": {"faces": GRID},
    "people second": {"faces": GRID.swapaxes(0, 1)},
    "people last": {"faces": GRID.transpose(2, 3, 1, 0)},
    "people third": {"faces": GRID.transpose(2, 3, 0, 1)},
}
CELLS = {
    "images": {"faces": cells(FACES), "names": cells(NAMES)},
    "people": {"facedat": cells(GRID.transpose(0, 2, 3, 1)), "dirs": cells(NAMES[::5])},
}
MATLAB = {
    "grid": {"faces": cells(FACES, (4, 5))},
    "nested": {"faces": cells([cells(person) for person in GRID])},
    "struct": {"db": {"images": COLUMNS, "labels": LABELS}},
}


@pytest.mark.parametrize("form", ARRAYS)
def test_numpy_archives(tmp_path, form):
    np.savez_compressed(tmp_path / "a.npz", **ARRAYS[form])
    check(tmp_path / "a.npz")


@pytest.mark.parametrize("form", ARRAYS | CELLS | MATLAB)
def test_matlab_files(tmp_path, form):
    savemat(tmp_path / "a.mat", (ARRAYS | CELLS | MATLAB)[form])
    check(tmp_path / "a.mat")


@pytest.mark.parametrize("form", ["columns", "pages", "people last", *CELLS])
def test_matlab_files_of_version_7_3(tmp_path, form):
    save_hdf5(tmp_path / "a.mat", (ARRAYS | CELLS)[form])
    check(tmp_path / "a.mat")


@pytest.mark.parametrize(
    "names", ["trainX trainY testX testY", "X_trn Y_trn X_tst Y_tst", "Xtr ytr Xte yte"]
)
def test_arrays_for_training_and_testing(tmp_path, names):
    parts = ROWS[TRAIN], NAMES[TRAIN], ROWS[~TRAIN], NAMES[~TRAIN]
    for name, part in zip(names.split(), parts, strict=True):
        np.save(tmp_path / name, part)
    np.testing.assert_array_equal(check(tmp_path).protocol.gallery, np.flatnonzero(TRAIN))


def test_a_pair_of_npy_files_by_either_path_or_zipped(tmp_path):
    (folder := tmp_path / "pair").mkdir()
    np.save(folder / "faces.npy", FACES / np.float32(255))
    np.save(folder / "faces_target.npy", NAMES.astype("S"))
    for path in (folder, folder / "faces.npy", shutil.make_archive(tmp_path / "a", "zip", folder)):
        assert check(path).people == ("al", "bo", "cyd", "di")


@pytest.mark.parametrize("array", [ROWS, COLUMNS.T, FACES, FACES.transpose(1, 2, 0), COLOUR])
def test_no_labels(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    check(tmp_path / "a.npy", images=5)
    with pytest.raises(InputError, match=r"dataset\.images=10"):
        load_dataset(tmp_path / "a.npy")


def test_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", X=ROWS, y=NAMES.astype(object))
    with pytest.raises(InputError, match="pickled"):
        load_dataset(tmp_path / "a.npz")


@pytest.mark.parametrize("vectors", [ROWS, COLUMNS], ids=["rows", "columns"])
@pytest.mark.parametrize("shape", ["28x32", "16x56", "30x30"])
def test_a_wrong_shape_is_seen(tmp_path, vectors, shape):
    savemat(tmp_path / "a.mat", {"X": vectors, "y": LABELS})
    check(tmp_path / "a.mat", shape="32x28")
    with pytest.raises(InputError, match="images of 32x28"):
        load_dataset(tmp_path / "a.mat", DatasetConfig(shape=shape))


def test_the_order_can_be_set(tmp_path):
    savemat(tmp_path / "a.mat", {"X": ROWS, "y": LABELS})
    lying = load_dataset(tmp_path / "a.mat", DatasetConfig(shape="28x32", order="columns"))
    np.testing.assert_array_equal(lying.images, FACES.swapaxes(1, 2))


NUMBERS, WORDS = list(range(896)), [f"pixel{n}" for n in range(896)]
TABLES = {
    "pandas": ([*NUMBERS, "target"], [ROWS, LABELS]),
    "pandas with its index": (["", *NUMBERS, "target"], [np.arange(20), ROWS, LABELS]),
    "label first": (["label", *WORDS], [LABELS, ROWS]),
    "sorted as text": (["label", *sorted(WORDS)], [LABELS, ROWS[:, np.argsort(WORDS)]]),
    "only numbers above": ([*NUMBERS, 896], [ROWS, LABELS]),
    "bare, label first": (None, [LABELS, ROWS]),
    "bare, names last": (None, [COLUMNS, NAMES]),
    "one cell": (["who", "pixels"], [NAMES, np.array([" ".join(map(str, row)) for row in ROWS])]),
    "fractions": (None, [(ROWS / 255).round(7), LABELS * 1.0]),
    "roles": (["name", "split", *WORDS], [NAMES, np.where(TRAIN, "train", "test"), ROWS]),
}


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("form", TABLES)
def test_rows_of_pixels(tmp_path, form, separator):
    header, parts = TABLES[form]
    rows = np.column_stack([part.astype(str) for part in parts]).tolist()
    text = "\n".join(separator.join(map(str, row)) for row in [["Faces"], header or [], *rows])
    (tmp_path / "a.csv").write_text(text.replace(".", ",") if separator == ";" else text)
    assert (check(tmp_path / "a.csv").protocol is not None) == (form == "roles")
    (tmp_path / "a.csv").write_text(text[:-40])
    with pytest.raises(InputError, match=r"line 22: \d+ cells"):
        load_dataset(tmp_path / "a.csv")
