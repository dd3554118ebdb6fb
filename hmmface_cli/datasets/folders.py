"""Databases of image files, whose subfolders may be people, roles or modalities."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.outputs import DOCUMENT
from hmmface_cli.datasets.labels import labelled
from hmmface_cli.datasets.listing import (
    TEST_ROLES,
    Item,
    Listing,
    Role,
    file_item,
    role_word,
    some,
    with_own_split,
)
from hmmface_cli.io.folders import FOLDER, Entry, Images, images_among, is_litter, natural_order

_VISIBLE = re.compile(r"photo(graph)?s?|vis(ible)?|rgb|colou?r", re.IGNORECASE)
_OTHER = re.compile(r"sketch(es)?|n?ir|(near[ _-]?)?infrared|thermal|depth", re.IGNORECASE)
_CUHK_FOLDER = re.compile(r"(train|test)ing[ _-]?(photo|sketch)", re.IGNORECASE)


def files_listing(
    source: Path, entries: Sequence[Entry], config: DatasetConfig, found: Images | None = None
) -> Listing:
    """Label the images among some files. `found` is `images_among(entries)`, if that is known."""
    images, own = found or images_among(entries)
    if not images:
        but = f", but for {len(own):,} that hmmface wrote" if own else ""
        raise InputError(f"{source}: no images found{but}")
    wrapper, inner = _unwrapped(images)
    listing = _in_parts(inner, config) or labelled(
        inner, config.pattern, wrapper=wrapper, run=config.images
    )
    owners = {item.source.name: item.person for item in listing.items}
    others = (each for each in entries if each.address not in owners and each.parts[-1] != FOLDER)
    passed = (f"skipped {len(own):,} that hmmface wrote",) if own else ()
    return listing._replace(
        skipped=sorted((entry.name for entry in others), key=natural_order),
        empty=_empty_folders(entries, [*images, *own], owners),
        guesses=listing.guesses + passed,
    )


def directed(listing: Listing, config: DatasetConfig) -> Listing:
    """Return the listing with the modality that the config wants for the gallery as number 0."""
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


def _unwrapped(entries: Sequence[Entry]) -> tuple[str | None, list[Entry]]:
    """Return the innermost folder that holds everything, and the entries as seen from there."""
    levels = zip(*{entry.parts[:-1] for entry in entries}, strict=False)
    shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    inner = [Entry(entry.parts[len(shared) :], entry.address, entry.read) for entry in entries]
    return shared[-1] if shared else None, inner


def _empty_folders(
    entries: Sequence[Entry], images: Sequence[Entry], owners: dict[str, str]
) -> list[str]:
    """Return the folders that stand beside people's own and hold no image."""
    folders = {(each.parts[:-1], owners.get(each.address)) for each in images}
    filled = {parts[:end] for parts, _ in folders for end in range(len(parts) + 1)}
    filled |= {entry.parts[:-1] for entry in entries if entry.parts[-1] == DOCUMENT}
    homes = {parts[: parts.index(person)] for parts, person in folders if person in parts}
    paths = {entry.parts[:-1] for entry in entries}
    beside = {path[: end + 1] for path in paths for end in range(len(path)) if path[:end] in homes}
    empty = (parts for parts in beside - filled if not is_litter(parts))
    return sorted(map("/".join, empty), key=natural_order)


def _in_parts(entries: Sequence[Entry], config: DatasetConfig) -> Listing | None:
    """Return the listing of a folder whose subfolders are modalities or roles, if this is one."""
    if all(len(entry.parts) > 1 and _CUHK_FOLDER.match(entry.parts[0]) for entry in entries):
        return Listing([_cuhk_item(entry) for entry in entries], (), ("photo", "sketch"))
    if config.pattern is None and (listing := _roles_within_people(entries)):
        return listing
    folders = sorted({entry.parts[0] for entry in entries if len(entry.parts) > 1})
    if not (config.gallery or config.probe) and _name_a_split(folders, config):
        return _roles(entries, {name: str(role_word(name)) for name in folders}, config.pattern)
    names = _two_folders(folders, config)
    if names is None:
        return None
    if _is_split(list(map(role_word, names))):
        return _roles(entries, dict(zip(names, ("train", "test"), strict=True)), config.pattern)
    listing = _joined(entries, names, config.pattern)
    items = [each._replace(modality=names.index(_top(each))) for each in listing.items]
    return listing._replace(items=items, modality_names=names)


def _is_split(words: Sequence[str | None]) -> bool:
    return "train" in words and None not in words and len(set(words)) == len(words) > 1


def _name_a_split(folders: Sequence[str], config: DatasetConfig) -> bool:
    """Return whether each folder is named for a role. One stray folder beside them is an error."""
    words = list(map(role_word, folders))
    if words.count(None) == 1 and _is_split(list(filter(None, words))) and not config.pattern:
        raise _undecided(folders)
    return _is_split(words)


def _roles(entries: Sequence[Entry], words: dict[str, str], pattern: str | None) -> Listing:
    """Read train/anna/1.png and test/anna_6.png. `words` has the role of each folder."""
    listing = _joined(entries, list(words), pattern)
    items = with_own_split(listing.items, [words[_top(item)] for item in listing.items])
    if listing.labelled_by != "names":
        divides = any(item.role for item in items)
        guess = () if divides else (f"{some(list(words))} pooled, since nobody is in two of them",)
        return listing._replace(items=items, guesses=listing.guesses + guess)
    _check_numbers(items, words)
    if not any(item.role for item in items):  # The names are misread, and each probe will say so.
        items = [item._replace(role=TEST_ROLES[words[_top(item)] != "train"]) for item in items]
    return listing._replace(items=items)


def _check_numbers(items: Sequence[Item], words: dict[str, str]) -> None:
    """Refuse train/1 to train/20 beside test/1 to test/10, which may number pictures."""
    trains = any("train" in folder.lower() for folder in words)
    counts = Counter(map(_top, items))
    if (
        trains
        and len(set(counts.values())) > 1
        and all(Path(each.name).stem == each.person and each.person.isdecimal() for each in items)
    ):
        raise InputError(
            f"the files in {some(list(words))} have only numbers, and differ in count. Give each "
            r"person a subfolder or, if a number is a person, add --set 'dataset.pattern=(\d+)'"
        )


def _roles_within_people(entries: Sequence[Entry]) -> Listing | None:
    """Read anna/train/1.png and anna/test/1.png."""
    folders = [entry.parts[1] if len(entry.parts) > 2 else "" for entry in entries]
    meanings = {folder: role_word(folder) for folder in set(folders)}
    if not _is_split(list(set(filter(None, meanings.values())))):
        return None
    for entry, folder in zip(entries, folders, strict=True):
        if meanings[folder] is None:
            raise InputError(f"{entry.address}: this image is in neither train nor test; move it")
    items = [file_item(entry.parts[0], entry) for entry in entries]
    return Listing(with_own_split(items, [str(meanings[folder]) for folder in folders]))


def _joined(entries: Sequence[Entry], folders: Sequence[str], pattern: str | None) -> Listing:
    """Label each folder on its own. People pair up whatever their letter case."""
    for entry in entries:
        if len(entry.parts) == 1:
            raise InputError(f"{entry.address}: this image is in neither {' nor '.join(folders)}")
    parts, items, spellings = [], [], dict[str, str]()
    for folder in folders:
        inner = [each._replace(parts=each.parts[1:]) for each in entries if each.parts[0] == folder]
        parts.append(part := labelled(inner, pattern, one_each=True))
        alike = Counter(person.casefold() for person in {item.person for item in part.items})
        for item in part.items:
            key = item.person.casefold()
            person = spellings.setdefault(key, item.person) if alike[key] == 1 else item.person
            items.append(item._replace(person=person, name=f"{folder}/{item.name}"))
    guessed = next((part for part in parts if part.guesses), parts[0])
    return guessed._replace(items=items)


def _top(item: Item) -> str:
    return item.name.partition("/")[0]


def _two_folders(folders: Sequence[str], config: DatasetConfig) -> tuple[str, str] | None:
    """Return the gallery's folder and the probes', from the config or from their names."""
    if not config.gallery and not config.probe:
        first, second = (list(filter(kind.fullmatch, folders)) for kind in (_VISIBLE, _OTHER))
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
    found = f"it has {some(folders)}" if folders else "it has no subfolders"
    raise InputError(f"dataset.{key}: the database has no modality or folder {wanted}; {found}")


def _undecided(folders: Sequence[str]) -> InputError:
    return InputError(
        f"the database has the subfolders {some(folders)}; "
        "set dataset.gallery and dataset.probe to two of them"
    )


def _cuhk_item(entry: Entry) -> Item:
    """The sketch F2-025-01-sz1 belongs with the photo f-025-01, but f1-025-01 is someone else."""
    person = re.sub(r"^([fm])2", r"\1", entry.stem.lower().removesuffix("-sz1"))
    folder = entry.parts[0].lower()
    role: Role = "background" if folder.startswith("train") else "gallery"
    return file_item(person, entry)._replace(modality=int("sketch" in folder), role=role)
