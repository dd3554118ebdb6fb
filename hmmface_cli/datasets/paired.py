"""Databases in two parts: two modalities, or a gallery and its probes."""

import re
from collections import Counter
from collections.abc import Sequence

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.layouts import labelled, numbered_name
from hmmface_cli.datasets.listing import TEST_ROLES, Item, Listing, Role, file_item, roles_of
from hmmface_cli.io.folders import Entry

_SET = r"([ _-]?(data|set|images?|imgs?|faces|photos))?"
_GALLERY = re.compile(r"(gallery|train(ing)?|enroll?(ment)?)" + _SET, re.IGNORECASE)
_PROBES = re.compile(r"(probes?|test(ing)?|valid(ation)?|val|query|queries)" + _SET, re.IGNORECASE)
_UNLABELLED = re.compile("known" + _SET + "/unknown" + _SET, re.IGNORECASE)
_OCCASION = re.compile(
    r"(session|day|visit|batch|set|take|cam(era)?|video)[ _-]?\w?\d*|(19|20)\d\d([ _.-]\d\d){0,2}",
    re.IGNORECASE,
)
_VISIBLE = re.compile(r"photo(graph)?s?|vis(ible)?|rgb|colou?r", re.IGNORECASE)
_OTHER = re.compile(r"sketch(es)?|n?ir|(near[ _-]?)?infrared|thermal|depth", re.IGNORECASE)
_CUHK_FOLDER = re.compile(r"(train|test)ing[ _-]?(photo|sketch)", re.IGNORECASE)


def two_part_listing(entries: Sequence[Entry], config: DatasetConfig) -> Listing | None:
    """The listing of a folder whose subfolders are modalities or roles, if this is one."""
    if all(len(entry.parts) > 1 and _CUHK_FOLDER.match(entry.parts[0]) for entry in entries):
        return Listing([_cuhk_item(entry) for entry in entries], (), ("photo", "sketch"))
    if config.pattern is None and (listing := _roles_within_people(entries)):
        return listing
    folders = sorted({entry.parts[0] for entry in entries if len(entry.parts) > 1})
    names = _two_folders(folders, config)
    if names is None:
        if config.pattern is None:
            _check_that_they_are_people(folders, entries)
        return None
    for entry in entries:
        if len(entry.parts) == 1:
            raise InputError(f"{entry.address}: this image is in neither {' nor '.join(names)}")
    parts = [_part(entries, name, config.pattern) for name in names]
    if any(map(_GALLERY.fullmatch, names)) and any(map(_PROBES.fullmatch, names)):
        items = [item._replace(role=TEST_ROLES[side]) for side in (0, 1) for item in parts[side]]
        return Listing(_paired_by_name(items))
    items = [item._replace(modality=side) for side in (0, 1) for item in parts[side]]
    return Listing(_paired_by_name(items), modality_names=names)


def directed(listing: Listing, config: DatasetConfig) -> Listing:
    """With the modality that the config wants for the gallery as number 0."""
    if listing.modality_names is None:
        if (config.gallery or config.probe) and not listing.has_roles:
            key = "gallery" if config.gallery else "probe"
            raise InputError(f"dataset.{key}: this database has only one modality")
        return listing
    names = _two_folders(listing.modality_names, config)
    if names == listing.modality_names:
        return listing
    items = [item._replace(modality=int(not item.modality)) for item in listing.items]
    return listing._replace(items=items, modality_names=names)


def _roles_within_people(entries: Sequence[Entry]) -> Listing | None:
    """anna/train/1.png and anna/test/1.png"""
    words = [_role_word(entry.parts[1]) if len(entry.parts) > 2 else None for entry in entries]
    roles = roles_of(set(filter(None, words)))
    if roles is None:
        return None
    items = []
    for entry, word in zip(entries, words, strict=True):
        if word is None:
            raise InputError(f"{entry.address}: this image is in neither train nor test; move it")
        items.append(file_item(entry.parts[0], entry)._replace(role=roles[word]))
    return Listing(items)


def _role_word(folder: str) -> str | None:
    if _GALLERY.fullmatch(folder):
        return "train"
    if _PROBES.fullmatch(folder):
        return "val" if folder.lower().startswith("val") else "test"
    return None


def _check_that_they_are_people(folders: Sequence[str], entries: Sequence[Entry]) -> None:
    """A few folders that have more names in common than their own number may be sessions."""
    if _UNLABELLED.fullmatch("/".join(folders)):
        raise InputError(
            f"{_some(folders)} are no people: give --db the first, and the second to identify"
        )
    nested = {(entry.parts[0], entry.parts[1]) for entry in entries if len(entry.parts) > 2}
    candidates = {"/([^/]+)/": {pair for pair in nested if not _OCCASION.fullmatch(pair[1])}}
    if all(map(_OCCASION.fullmatch, folders)):  # People's files often share names, such as dates.
        files = (entry for entry in entries if len(entry.parts) == 2)
        named = {(entry.parts[0], numbered_name(entry) or "") for entry in files}
        candidates[r"^(.+?)[ _.(-]*[0-9]+\)?\."] = named
    for pattern, pairs in candidates.items():
        counts = Counter(name for _, name in pairs if name)
        shared = sorted(name for name, count in counts.items() if count > 1)
        if len(shared) > len(folders):
            raise InputError(
                f"{_some(folders)} hold the same names. If the people are {_some(folders)}, add "
                f"--set 'dataset.pattern=^([^/]+)/'. If they are {_some(shared)}, pool them with "
                f"--set 'dataset.pattern={pattern}', or set dataset.gallery and dataset.probe to "
                "two folders, with dataset.background=0 to test everybody"
            )


def _two_folders(folders: Sequence[str], config: DatasetConfig) -> tuple[str, str] | None:
    """The gallery's folder and the probes': as the config says, or as their names suggest."""
    if not config.gallery and not config.probe:
        for kinds in ((_GALLERY, _PROBES), (_VISIBLE, _OTHER)):
            first, second = (list(filter(kind.fullmatch, folders)) for kind in kinds)
            if first and second and len(folders) == 2:
                return first[0], second[0]
            if first and second and len(first + second) + 1 >= len(folders) and not config.pattern:
                raise _undecided(folders)
        return None
    gallery = config.gallery and _folder(folders, "gallery", config.gallery)
    probe = config.probe and _folder(folders, "probe", config.probe)
    if gallery == probe:
        raise InputError(f"dataset.gallery and dataset.probe are both {gallery}")
    others = [folder for folder in folders if folder not in (gallery, probe)]
    if not (gallery and probe) and len(others) != 1:
        raise _undecided(folders)
    return gallery or others[0], probe or others[0]


def _folder(folders: Sequence[str], key: str, wanted: str) -> str:
    for folder in folders:
        if folder.casefold() == wanted.casefold().strip("/\\"):
            return folder
    found = f"it has {_some(folders)}" if folders else "it has no subfolders"
    raise InputError(f"dataset.{key}: the database has no modality or folder {wanted}; {found}")


def _undecided(folders: Sequence[str]) -> InputError:
    return InputError(
        f"the database has the subfolders {_some(folders)}; "
        "set dataset.gallery and dataset.probe to two of them"
    )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + (" and more" if len(names) > 6 else "")


def _part(entries: Sequence[Entry], folder: str, pattern: str | None) -> list[Item]:
    inner = [entry._replace(parts=entry.parts[1:]) for entry in entries if entry.parts[0] == folder]
    items = labelled(inner, pattern, one_each=True)
    return [item._replace(name=f"{folder}/{item.name}") for item in items]


def _paired_by_name(items: Sequence[Item]) -> list[Item]:
    """Names pair up whatever their letter case."""
    spelling = {item.person.casefold(): item.person for item in reversed(items)}
    return [item._replace(person=spelling[item.person.casefold()]) for item in items]


def _cuhk_item(entry: Entry) -> Item:
    """The sketch F2-025-01-sz1 belongs with the photo f-025-01, but f1-025-01 is someone else."""
    person = re.sub(r"^([fm])2", r"\1", entry.stem.lower().removesuffix("-sz1"))
    folder = entry.parts[0].lower()
    role: Role = "background" if folder.startswith("train") else "gallery"
    return file_item(person, entry)._replace(modality=int("sketch" in folder), role=role)
