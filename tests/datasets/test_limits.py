"""Each limit refuses its input in a process that has little memory."""

import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
from scipy.io import savemat

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io import folders
from tests.datasets.making import encoded, noise, write_files

LOAD_EACH = """
import os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import scipy.io
from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.core.errors import InputError

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (150 << 20),) * 2)
for source in sys.argv[1:]:
    try:
        print(load_dataset(source, DatasetConfig(people=10**9 if source == "demo" else None)).name)
    except InputError as error:
        print(error)
"""


def huge_png():
    content = bytearray(encoded(noise(0), "PNG"))
    content[16:24] = struct.pack(">II", 11_000, 11_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return content


def zip_claiming(path, sizes):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for index, size in enumerate(sizes):
            archive.writestr(f"p{index}/1.pgm", b"P5")
            archive.infolist()[-1].file_size = size
    return path


def tar_claiming(path, size):
    member = tarfile.TarInfo("a/1.pgm")
    member.size = size
    path.write_bytes(member.tobuf() + bytes(1024))
    return path


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path


def matlab_claiming(path, side):
    savemat(path, {"fea": np.zeros((7, 9), np.uint8)})
    old, new = struct.pack("<ii", 7, 9), struct.pack("<ii", side, side)
    path.write_bytes(path.read_bytes().replace(old, new))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_limits_under_a_cap_on_memory(tmp_path):
    photograph = encoded(np.zeros((3000, 4000), np.uint8), "JPEG")
    cases = {
        write_files(tmp_path / "png", {"a/1.png": huge_png()}): "limit of 120 megapixels",
        write_files(tmp_path / "pgm", {"a/1": b"P5 99999 99999 255 "}): "limit of 120 megapixels",
        sparse(tmp_path / "file/a/1.pgm", 600 << 20).parents[1]: "limit of 512 MiB",
        zip_claiming(tmp_path / "one.zip", [600 << 20]): "limit of 512 MiB",
        zip_claiming(tmp_path / "all.zip", [500 << 20] * 20): "limit of 8 GiB",
        tar_claiming(tmp_path / "one.tar", 600 << 20): "limit of 512 MiB",
        tar_claiming(tmp_path / "all.tar", 9 << 30): "limit of 8 GiB",
        write_files(tmp_path / "deep", ["a/" * 40 + "1.pgm"]): "limit of 32 folders",
        sparse(tmp_path / "list.csv", 1 << 30): "limit of 64 MiB",
        matlab_claiming(tmp_path / "faces.mat", 30_000): "limit of 500,000,000 values",
        "demo": "limit of demo",
        # At full size these would take 240 MB.
        write_files(tmp_path / "fits", {f"p{n}/1.jpg": photograph for n in range(20)}): "fits",
    }
    run = subprocess.run([sys.executable, "-c", LOAD_EACH, *cases], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for line, expected in zip(run.stdout.splitlines(), cases.values(), strict=True):
        assert expected in line


def test_too_many_files(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 2)
    folder = write_files(tmp_path / "faces", ["a/1", "a/2", "b/1"])
    for source in (folder, zip_claiming(tmp_path / "faces.zip", [2] * 3)):
        with pytest.raises(InputError, match="limit of 2 files"):
            load_dataset(source)
