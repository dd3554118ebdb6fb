"""Model files: a zip archive of one JSON manifest and plain arrays. See docs/model-format.md."""

import hashlib
import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import check_writable, remove_leftovers, replacing
from hmmface_cli.core.stored_trees import read_tree, write_tree
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.recognizers.model import Model
from hmmface_cli.recognizers.recognizer import recognizer_for

FORMAT_VERSION = 1
MANIFEST = "hmmface.json"

_ZIP_SIGNATURE = b"PK\x03\x04"
_DAMAGE = (BadZipFile, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError)


def save_model(model: FaceModel, path: str | Path, *, force: bool = True) -> None:
    """Write a model whole or not at all. A new file is readable by its owner alone.

    Without `force`, only a model that is as training left it is replaced.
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
    """Read a model. A damaged, foreign or newer file raises `InputError`."""
    with _open(Path(path)) as file:
        try:
            return _read(file)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except _DAMAGE as error:
            raise InputError(
                f"{path}: the model file is truncated or damaged; restore it or train again"
            ) from error


def update_model(path: str | Path, change: Callable[[FaceModel], FaceModel]) -> FaceModel:
    """Load, change and save a model while other writers wait, so that no change is lost.

    >>> update_model("faces.hmmface", lambda model: model.forget("ada"))  # doctest: +SKIP
    """
    _open(Path(path)).close()  # A mistyped path must not leave a lock file.
    check_writable(Path(path))
    with _lock(Path(path)):
        model = load_model(path)
        changed = change(model)
        if changed is not model:
            _write(changed, Path(path))
    return changed


def _open(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _lock(path: Path) -> AbstractContextManager[Any]:
    """The system releases this lock when its holder dies."""
    from filelock import FileLock

    target = path.resolve()
    lock = target.with_name(f".{target.name}.lock")
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.touch()  # FileLock would wait for ever for one that cannot be made.
    return FileLock(lock)


def _write(model: FaceModel, path: Path) -> None:
    gallery = model.gallery
    trees = {
        "shared": gallery.shared,
        "templates": gallery.templates,
        "owners": gallery.owners,
        "calibration": model.calibration,
    }
    people = [
        {"name": name, "newcomer": name in model.newcomers, "images": model.enrolled_images[name]}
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
    return FaceModel(
        Model(recognizer, trees["shared"], tuple(people), trees["templates"], trees["owners"]),
        enrolled_images={name: tuple(person["images"]) for name, person in people.items()},
        background_images=tuple(manifest["background_images"]),
        newcomers=frozenset(name for name, person in people.items() if person["newcomer"]),
        calibration=trees["calibration"],
        synthetic=manifest["synthetic"],
        changes=manifest["changes"],
    )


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
    """A digest of every member's CRC. The kernels trust the arrays to match the config."""
    listing = "".join(f"{member.filename} {member.CRC:08x}\n" for member in archive.infolist())
    return hashlib.sha256(listing.encode()).hexdigest().encode()
