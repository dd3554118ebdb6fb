"""Model files: a zip archive of one JSON manifest and plain arrays. See docs/model-format.md."""

import hashlib
import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from filelock import FileLock

from hmmface_cli.config.loading import load_config
from hmmface_cli.core.arrays import leaves
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.files import check_writable, remove_leftovers, replacing
from hmmface_cli.core.stored_trees import read_tree, write_tree
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.gallery import Gallery
from hmmface_cli.gallery.kept_faces import BACKGROUND
from hmmface_cli.gallery.thresholds import Floors
from hmmface_cli.preprocessing.faces import FaceFinder
from hmmface_cli.preprocessing.framing import Framing
from hmmface_cli.recognizers.model import Model
from hmmface_cli.recognizers.recognizer import recognizer_for

FORMAT_VERSION = 2
MANIFEST = "hmmface.json"

_MODALITY_KEYS = "paired", "depth", "registered"
_ZIP_SIGNATURE = b"PK\x03\x04"
_DAMAGE = (
    *(BadZipFile, EOFError, OSError, RuntimeError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


def save_model(model: FaceModel, path: str | Path, *, force: bool = True) -> None:
    """Write a model whole or not at all. A new file is readable by its owner alone.

    Parameters
    ----------
    model : FaceModel
    path : str or Path
    force : bool
        If false, the only file that is replaced is a model that is as training left it.

    Examples
    --------
    >>> save_model(model, "faces.hmmface")  # doctest: +SKIP
    """
    if not isinstance(model, FaceModel):
        raise InputError("expected a FaceModel; a fitted classifier has one as model_")
    check_replaceable(Path(path))
    with _lock(Path(path)):
        check_replaceable(Path(path), force=force)
        _write(model, Path(path))


def check_replaceable(path: Path, *, force: bool = True) -> None:
    """Refuse a folder or a device and, without `force`, a file that training cannot make again."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a regular file; give the model a name such as faces.hmmface")
    check_writable(path)
    if force or not path.exists() or not path.stat().st_size:
        return
    try:
        with _open(path) as file, ZipFile(file) as archive:
            changes = _manifest(archive)["changes"]
    except _DAMAGE:
        raise InputError(f"{path} exists and is no readable model; --force replaces it") from None
    if changes:
        raise InputError(
            f"{path}: people have been enrolled or forgotten since it was trained;"
            " --force replaces it"
        )


def load_model(path: str | Path) -> FaceModel:
    """Read a model.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    FaceModel

    Raises
    ------
    InputError
        If the file is damaged, foreign or of a newer format.

    Examples
    --------
    >>> load_model("faces.hmmface").people  # doctest: +SKIP
    """
    return _load(Path(path))


def update_model(path: str | Path, change: Callable[[FaceModel], FaceModel]) -> FaceModel:
    """Load, change and save a model while other writers wait, so that no change is lost.

    Parameters
    ----------
    path : str or Path
    change : callable
        From the model to the changed one.

    Returns
    -------
    FaceModel
        The changed model.

    Examples
    --------
    >>> update_model("faces.hmmface", lambda model: model.forget("ada"))  # doctest: +SKIP
    """
    _open(Path(path)).close()  # A mistyped path must not leave a lock file.
    check_writable(Path(path))
    with _lock(Path(path)):
        model = _load(Path(path), to_change=True)
        changed = change(model)
        if changed is not model:
            _write(changed, Path(path))
    return changed


def _load(path: Path, *, to_change: bool = False) -> FaceModel:
    with _open(path) as file, naming(path):
        try:
            model = _read(file)
            _check(model.gallery, to_change)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                "the model file is truncated or damaged; restore it or train again"
            ) from error
    return model


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _lock(path: Path) -> AbstractContextManager[Any]:
    """The system releases this lock when its holder dies."""
    target = path.resolve()
    lock = target.with_name(f".{target.name}.lock")
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.touch()  # FileLock would wait for ever for one that cannot be made.
    return FileLock(lock)


def _write(model: FaceModel, path: Path) -> None:
    gallery, digests = model.gallery, sorted(model.thumbnails)
    trees = {
        "shared": gallery.model.shared,
        "templates": gallery.model.templates,
        "owners": gallery.model.owners,
        "calibration": gallery.calibration,
        "floors": gallery.floors,
        "appearance": gallery.appearance,
        "faces": gallery.faces,
        "thumbnails": (np.array(digests), np.array([model.thumbnails[key] for key in digests])),
    }
    people = [
        {"name": name, "newcomer": name in gallery.newcomers, "images": model.enrolled_images[name]}
        for name in model.people
    ]
    remove_leftovers(path)  # They may hold people who have since been forgotten.
    with replacing(path) as file, ZipFile(file, "w") as archive:
        if not path.exists():
            Path(file.name).chmod(0o600)
        manifest = {
            "version": FORMAT_VERSION,
            "written_by": f"hmmface {version('hmmface')}",
            "config": model.config.model_dump(mode="json"),
            "preset": model.preset,
            "framing": model.finder.framing,
            "expects_crops": model.finder.expects_crops,
            "modalities": {key: getattr(model.finder, key) for key in _MODALITY_KEYS},
            "synthetic": model.synthetic,
            "changes": model.changes,
            "people": people,
            "background_images": model.background_images,
            "trees": {name: write_tree(archive, name, tree) for name, tree in trees.items()},
        }
        archive.writestr(ZipInfo(MANIFEST), json.dumps(manifest))
        archive.comment = _seal(archive)


def _read(file: BinaryIO) -> FaceModel:
    if file.read(len(_ZIP_SIGNATURE)) != _ZIP_SIGNATURE:
        raise InputError("not a model file; `hmmface train` makes one")
    with ZipFile(file) as archive:
        manifest = _manifest(archive)
        recognizer = recognizer_for(load_config(dict(manifest["config"])))
        trees = {name: read_tree(archive, node) for name, node in manifest["trees"].items()}
    people = {person["name"]: person for person in manifest["people"]}
    gallery = Gallery(
        Model(recognizer, trees["shared"], tuple(people), trees["templates"], trees["owners"]),
        newcomers=frozenset(name for name, person in people.items() if person["newcomer"]),
        calibration=trees["calibration"],
        floors=trees.get("floors") or Floors.unknown(len(people)),  # Format 1 has only the above.
        appearance=trees.get("appearance"),
        faces=trees.get("faces"),
    )
    digests, thumbnails = trees.get("thumbnails") or np.empty((2, 0))
    background = manifest["background_images"]
    background = {"": background} if manifest["version"] == 1 else background
    framing = Framing(*manifest["framing"]) if manifest.get("framing") else None
    return FaceModel(
        gallery,
        FaceFinder(
            framing,
            manifest.get("expects_crops", False),
            recognizer.needs_colour,
            **manifest.get("modalities", {}),
        ),
        enrolled_images={name: tuple(person["images"]) for name, person in people.items()},
        background_images={name: tuple(own) for name, own in background.items()},
        thumbnails=dict(zip(digests.tolist(), thumbnails.reshape(-1, 32, 32), strict=True)),
        synthetic=manifest["synthetic"],
        preset=manifest.get("preset"),
        changes=manifest["changes"],
    )


def _check(gallery: Gallery, to_change: bool) -> None:
    """Raise unless the arrays agree with one another and with the config, by scoring one image."""
    owners, everybody = gallery.model.owners, np.arange(len(gallery.people))
    lengths = {len(array) for array in leaves(gallery.model.templates)}
    if owners.dtype.kind != "i" or owners.ndim != 1 or lengths != {len(owners)}:
        raise ValueError("the templates do not match their owners")
    if (np.diff(owners) < 0).any() or not np.array_equal(np.unique(owners), everybody):
        raise ValueError("the owners do not match the people")
    if {array.shape for array in gallery.floors} != {everybody.shape}:
        raise ValueError("the floors do not match the people")
    faces = gallery.faces
    if faces and set(faces.people[faces.roles != BACKGROUND]) != set(gallery.people):
        raise ValueError("the faces do not match the people")
    if gallery.model.recognizer.config.uses_plugin():  # Its code may need real faces.
        return
    probe = [np.random.default_rng(0).integers(256, size=(32, 32), dtype=np.uint8)]
    with np.errstate(all="ignore"):
        gallery = gallery.enroll("", probe * 2) if to_change else gallery
        numbers = [gallery.score(probe)[0]]
        if gallery.calibration:
            numbers.append(gallery.thresholds())
        if gallery.appearance:
            numbers.append(gallery.appearance.compare(probe, 1)[1])
    if not np.isfinite(np.concatenate(numbers)).all():
        raise ValueError("it gives no finite answer")


def _manifest(archive: ZipFile) -> Any:
    if MANIFEST not in archive.namelist():
        raise InputError("an archive, but not a model file; `hmmface train` makes one")
    if any(member.compress_type != ZIP_STORED for member in archive.infolist()):
        raise ValueError("a compressed member could be of any size")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["version"] > FORMAT_VERSION:
        raise InputError(
            f"model format {manifest['version']} is newer than this hmmface reads"
            f" ({FORMAT_VERSION}); upgrade hmmface"
        )
    if archive.comment != _seal(archive):
        raise ValueError("the members were not written together")
    return manifest


def _seal(archive: ZipFile) -> bytes:
    """Return a digest of every member's CRC."""
    listing = "".join(f"{member.filename} {member.CRC:08x}\n" for member in archive.infolist())
    return hashlib.sha256(listing.encode()).hexdigest().encode()
