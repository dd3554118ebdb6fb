"""The databases and models that have names, and where they are on this machine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import platformdirs

from hmmface_cli.config.section import suggestion
from hmmface_cli.core.errors import InputError

DEMO = "demo"


class Source(NamedTuple):
    """An archive on the web."""

    url: str
    sha256: str | None = None
    within: str = ""
    """The database's folder in the archive, if that holds other things too."""
    flatten: bool = False
    """Whether the archive sorts the images into folders that are no part of the database."""


class File(NamedTuple):
    """A single file on the web."""

    name: str
    sha256: str
    urls: tuple[str, ...]
    """The official address, then its mirrors."""


class Database(NamedTuple):
    title: str
    people: int
    images: int | None
    sources: tuple[Source, ...] = ()
    """The archives to try, in order."""
    digest: str | None = None
    """`Dataset.digest` of the whole database, which vouches for archives that have no checksum."""
    page: str | None = None
    """Where people get it by hand, if there is no archive to download."""
    lists: Mapping[str, File] = {}
    """Its lists of pairs by name, starting with the one on which it is tested."""


_ORL_SHA256 = "509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec"
_YALE_B_SHA256 = "8bbabf3836d077d60626c9ee3c54c2d2851a8d2c15c8b7e13b9bc162e86ea573"
_YALE_B_URL = "http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/CroppedYale.zip"
_YUNET = "face_detection_yunet_2023mar.onnx"
_LFW_SHA256 = "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0"
_FIGSHARE = "https://ndownloader.figshare.com/files"
_LFW_MIRROR = (
    "https://raw.githubusercontent.com/umass-vis-lfw/umass-vis-lfw.github.io/"
    "2a620cd8cceb10430f8c7012fe9fa5f0837759e9"
)
_LFW_LISTS = {
    "pairs.txt": (5976006, "ea42330c62c92989f9d7c03237ed5d591365e89b3e649747777b70e692dc1592"),
    "pairsDevTrain.txt": (
        5976012,
        "1d454dada7dfeca0e7eab6f65dc4e97a6312d44cf142207be28d688be92aabfa",
    ),
    "pairsDevTest.txt": (
        5976009,
        "7cb06600ea8b2814ac26e946201cdb304296262aad67d046a16a7ec85d0ff87c",
    ),
}

MODELS = {
    "yunet": File(
        _YUNET,
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
        (
            f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{_YUNET}",
            f"https://github.com/opencv/opencv_zoo/raw/main/models/face_detection_yunet/{_YUNET}",
        ),
    ),
}

DATABASES = {
    "orl": Database(
        "ORL (AT&T)",
        people=40,
        images=400,
        sources=(
            Source(
                "https://www.cl.cam.ac.uk/Research/DTG/attarchive/pub/data/att_faces.zip",
                _ORL_SHA256,
            ),
            Source(
                "https://raw.githubusercontent.com/informramiz/opencv-face-recognition-python/"
                "37054056ff2a525d042be1880daaa4e71d1bb9eb/att_faces.zip",
                _ORL_SHA256,
            ),
        ),
        digest="5a9d6b96873bd9a75d55a2a479b6f5b5a9b32cb0926a96d70a3d7153289d6780",
    ),
    "yale": Database(
        "Yale, centred",
        people=15,
        images=165,
        sources=(
            Source(
                "https://vismod.media.mit.edu/vismod/classes/mas622-00/datasets/YALE.tar.gz",
                within="YALE/centered",
            ),
            Source(
                "https://codeload.github.com/steven112163/Machine-Learning/zip/"
                "0cc0e8890ae44d9fe3708e3d529e6cd91b7ba7a1",
                within="HW7/data/Yale_Face_Database",
                flatten=True,
            ),
        ),
        digest="3d00845e7f6bf0f5cf88d1e61d35d1cd85833505ced4b7d2a483733c1a7758f1",
    ),
    "yale-original": Database(
        "Yale, as first released",
        people=15,
        images=165,
        sources=(
            Source("http://vision.ucsd.edu/datasets/yale_face_dataset_original/yalefaces.zip"),
            Source(
                "https://codeload.github.com/YANGGEOL/yale_face/zip/"
                "7caddda88fecb4bda26e2a8876bada47b6a85d0a",
                within="yalefaces",
            ),
        ),
        digest="0447b94c8e5d0141e606e3f359eb08b5eb98a576c60478cb54284d6b5b19cf13",
    ),
    "yale-b": Database(
        "Extended Yale B, cropped",
        people=38,
        images=2414,
        sources=(
            Source(f"https://web.archive.org/web/20220127084451id_/{_YALE_B_URL}", _YALE_B_SHA256),
            Source(_YALE_B_URL, _YALE_B_SHA256),
        ),
    ),
    "lfw": Database(
        "Labeled Faces in the Wild",
        people=5749,
        images=13233,
        sources=(
            Source(f"{_FIGSHARE}/5976018", _LFW_SHA256),
            Source(
                "https://codeload.github.com/theJamesChen/LFW-ComputerVision/zip/"
                "66f64b087e19f1d5961ea82f0670a791b9428ad3",
                within="lfw",
            ),
        ),
        digest="d15ee7c812d8095ffe7324763e4ad1553d49605ed77f7897f7df54adc972dc31",
        lists={
            name: File(name, sha256, (f"{_FIGSHARE}/{number}", f"{_LFW_MIRROR}/{name}"))
            for name, (number, sha256) in _LFW_LISTS.items()
        },
    ),
    "cuhk": Database(
        "CUHK photos and sketches",
        people=188,
        images=376,
        page="http://mmlab.ie.cuhk.edu.hk/archive/facesketch.html",
    ),
    "rap3df": Database(
        "RAP3DF colour, infrared and depth",
        people=80,
        images=None,
        page="https://github.com/Piemontez/rap3df-database",
    ),
    DEMO: Database("Drawn faces (synthetic)", people=40, images=400),
}


def known_name(text: str) -> str:
    """Return the database or model that `text` names, in any letter case."""
    name = _spelled(text)
    if name not in DATABASES | MODELS:
        raise InputError(f"no database {text}; {suggestion(name, [*DATABASES, *MODELS])}")
    return name


def database_name(source: str | Path) -> str | None:
    """Return the name that `source` is, unless it is a path. A folder called orl is `./orl`."""
    name = _spelled(source) if isinstance(source, str) else None
    return name if name in DATABASES and (name == source or not Path(source).exists()) else None


def _spelled(text: str) -> str:
    return text.lower().replace("_", "-")


def cache_folder(name: str) -> Path:
    """Return where a database is downloaded to."""
    return platformdirs.user_cache_path("hmmface") / "data" / name


def folders(name: str) -> list[Path]:
    """Return the folders in which a name is looked up: in $HMMFACE_DATA, then in the cache."""
    root = os.environ.get("HMMFACE_DATA")
    return [*([Path(root, name).expanduser()] if root else []), cache_folder(name)]


def locate(name: str) -> Path | None:
    """Return the folder that holds a named database or model, if there is one."""
    return next(filter(_holds_files, folders(name)), None)


def _holds_files(folder: Path) -> bool:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    return any(name[0] != "." and name not in _LFW_LISTS for name in names)
