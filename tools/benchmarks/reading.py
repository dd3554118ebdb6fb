"""Reading and preparing images, beside Pillow and OpenCV and beside the floor."""

import hashlib
import logging
import tempfile
import zipfile
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageFilter
import scipy.io

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.datasets.catalogue import locate
from hmmface_cli.datasets.checking import check_dataset
from hmmface_cli.datasets.loading import list_dataset, load_dataset
from hmmface_cli.io.images import read_image
from hmmface_cli.preprocessing.preparation import prepare
from tools.benchmarks.timing import best_seconds, report, seconds


def databases(folder, archive):
    files = sorted(folder.glob("*/*.pgm"))

    def unzip():
        with zipfile.ZipFile(archive) as packed:
            return list(map(packed.read, packed.infolist()))

    ours, pillow, opencv, zipped, floor = best_seconds(
        lambda: load_dataset(folder),
        lambda: [np.asarray(PIL.Image.open(file)) for file in folder.glob("*/*.pgm")],
        lambda: [cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in folder.glob("*/*.pgm")],
        lambda: load_dataset(archive),
        unzip,
    )
    report(f"Load ORL's {len(files)} files", ours, pillow, "Pillow")
    report(f"Load ORL's {len(files)} files", ours, opencv, "OpenCV")
    report("Load ORL's zip", zipped, floor, "unzipping alone", floor=True)


def photograph(face, path):
    large = np.asarray(PIL.Image.fromarray(face).resize((4000, 3000)).convert("RGB"))
    grain = np.random.default_rng(0).integers(0, 8, large.shape, np.uint8)
    PIL.Image.fromarray(np.minimum(large, 247) + grain).save(path, quality=90)
    ours, full, floor = best_seconds(
        lambda: read_image(path),
        lambda: np.asarray(PIL.Image.open(path).convert("L")),
        lambda: cv2.imread(path, cv2.IMREAD_REDUCED_GRAYSCALE_8),
        rounds=3,
    )
    report("Read a 12-megapixel JPEG", ours, full, "Pillow, at full size")
    report("Read a 12-megapixel JPEG", ours, floor, "libjpeg-turbo at 1/8 size", floor=True)


def preparation(images):
    config = ImageConfig(filters=("minimum",))
    darkest, square = PIL.ImageFilter.MinFilter(3), np.ones((3, 3), np.uint8)
    ours, pillow, opencv = best_seconds(
        lambda: prepare(images, config),
        lambda: np.float32(
            [PIL.Image.fromarray(i).resize((64, 64)).filter(darkest) for i in images]
        ),
        lambda: np.float32(
            [
                cv2.erode(cv2.resize(i, (64, 64), interpolation=cv2.INTER_AREA), square)
                for i in images
            ]
        ),
    )
    report("Resize and filter ORL", ours, pillow, "Pillow")
    report("Resize and filter ORL", ours, opencv, "OpenCV")


def arrays(orl, scratch):
    rows = np.reshape(orl.images, (len(orl.labels), -1))
    scipy.io.savemat(
        matlab := scratch / "orl.mat", {"X": rows, "y": orl.labels}, do_compression=True
    )
    np.savetxt(table := scratch / "orl.csv", np.column_stack([orl.labels, rows]), "%d", ",")
    ours, floor, text, numpy = best_seconds(
        lambda: load_dataset(matlab),
        lambda: scipy.io.loadmat(matlab),
        lambda: load_dataset(table),
        lambda: np.loadtxt(table, delimiter=","),
        rounds=3,
    )
    report("Load ORL from a `.mat` file", ours, floor, "`loadmat` alone", floor=True)
    report("Load ORL from rows of pixels", text, numpy, "`loadtxt` alone", floor=True)


def lfw():
    def decode_and_hash():
        for item in list_dataset("lfw", DatasetConfig()).items:
            with PIL.Image.open(BytesIO(item.source.content())) as picture:
                hashlib.sha256(picture.convert("L").tobytes())

    floor, ours = seconds(decode_and_hash), seconds(lambda: check_dataset("lfw", DatasetConfig()))
    report("Check LFW's 13,233 files", ours, floor, "decoding and hashing alone", floor=True)


def main():
    logging.disable()
    cv2.setNumThreads(1)
    orl = load_dataset("orl")
    with tempfile.TemporaryDirectory() as scratch:
        folder, archive = Path(scratch, "orl"), Path(scratch, "orl.zip")
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for file, source in zip(orl.files, orl.sources, strict=True):
                packed.writestr(file, source.content())
            packed.extractall(folder)
        databases(folder, archive)
        arrays(orl, Path(scratch))
        photograph(orl.images[0], Path(scratch, "photograph.jpg"))
        preparation(orl.images)
    if locate("lfw"):
        lfw()


if __name__ == "__main__":
    main()
