"""One check, for every source, that its labels are people.

Labels can be no names at all (train, test), divide people (anna_day1, anna_day2), or mix them
(a folder for each session). Names show most of this; where they allow two readings, the
pictures are asked which holds together better.
"""

import operator
import re
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import one_blas_thread
from hmmface_cli.datasets.duplicates import COARSE, edges
from hmmface_cli.datasets.labels import numbered_name, person_in
from hmmface_cli.datasets.listing import Item, Listing, role_word, some
from hmmface_cli.io.folders import natural_order
from hmmface_cli.io.images import load_picture, without_image_suffix

SAMPLE = 256
"""How many pictures are compared."""

_DATE = r"(19|20)\d\d[ _.-]?[01]\d[ _.-]?[0-3]\d"
_SESSION = r"(session|sess|day|visit|batch|fold|part)[ _-]?(\d+|[a-z])"
_OCCASION = re.compile(
    rf"{_SESSION}|(set|take|cam(era)?|video)[ _-]?\w?\d*|(19|20)\d\d([ _.-]\d\d){{0,2}}", re.I
)
_NO_NAME = re.compile(
    rf"{_SESSION}|(un)?known([ _-]?(faces|images|people))?|images?|imgs?|dsc[fn]?|photos?|faces?"
    r"|(fe)?males?(staff)?|(wo)?m[ae]n|boys|girls"
    rf"|frames?|(img|vid|pxl|dsc|photo|screenshot|whatsapp image)[ _-]?{_DATE}.*",
    re.IGNORECASE,
)
_FIELD = re.compile(r"\d+|[^\W\d_]+")
_SEX = re.compile(r"[a-z]|(fe)?male|(wo)?m[ae]n|boy|girl", re.IGNORECASE)
_PATTERNS = (
    r"^(\d+)",
    r"^([^_]+)_",
    r"^([^/]+)/",
    r"([^\W_]+)\.\w+$",
    r"^(.+)\.",
    r"^(.+?)[ _.(-]+\d+\)?\.\w+$",
    r"^([^\W\d_]+)",
    r"^(\D+\d+)",
    *(rf"^((?:[\W_]*(?:\d+|[^\W\d_]+)){{{fields}}})" for fields in range(1, 6)),
    r"^(.+?)(?:[ _.(-]*\d+\)?)?\.\w+$",
)
"""The values of `dataset.pattern` that a question may offer, the simplest first."""


def check_labels(listing: Listing) -> None:
    """Raise a question that says how to go on, unless the labels are plausible."""
    items = listing.items
    people = sorted({item.person for item in items}, key=natural_order)
    if len(people) < 2:
        return
    if listing.labelled_by == "folders" and not listing.has_roles and not listing.modality_names:
        _check_not_mixed(items, people)
    if listing.labelled_by == "names":
        _check_not_divided(items, people)
        _check_not_serial(items, people)
    if all(role_word(person) or _NO_NAME.fullmatch(person) for person in people) or (
        listing.labelled_by and all(re.search(rf"(?i)[ _.-]{_SESSION}$", each) for each in people)
    ):
        raise _no_people(listing, people)


def _no_people(listing: Listing, people: Sequence[str]) -> InputError:
    names, items = some(people), listing.items
    if listing.labelled_by is None:
        return InputError(f"the labels {names} are no people; give each image's person")
    if len(people) == 2 and people[1].lower().startswith("unknown"):
        return InputError(f"{names} are no people: give --db the first, and the second to identify")
    nested = all(item.name.count("/") > 1 for item in items)
    example = "/([^/]+)/" if nested else "^([^_]+)_"
    return InputError(
        f"{names} look like no people. Give each person a subfolder, or say where the person is in "
        f"a name such as {items[0].name}, as in --set 'dataset.pattern={example}'. If they are "
        f"people, add {_setting(items, _people(items))}"
    )


def _check_not_mixed(items: Sequence[Item], folders: Sequence[str]) -> None:
    """Ask about folders that have more names in common than their own number, as sessions do."""
    paths = [without_image_suffix(item.name).split("/")[1:] for item in items]
    inner = [
        path[0] if len(path) > 1 and not _OCCASION.fullmatch(path[0]) else "" for path in paths
    ]
    named = [numbered_name(path[0]) if len(path) == 1 else "" for path in paths]
    for pattern, names in {"/([^/]+)/": inner, r"^(.+?)(?:[ _.(-]*[0-9]+\)?)?\.": named}.items():
        counts = Counter(name for _, name in set(zip(_people(items), names, strict=True)) if name)
        shared = sorted(name for name in counts if counts[name] > 1 and not _tells_nothing(name))
        if len(shared) <= len(folders):
            continue
        if names is named and not all(map(_OCCASION.fullmatch, folders)):
            # People's files often share names, such as happy and sad.
            by_folder, by_name = agreements(_sources(items), _people(items), names)
            if by_name < max(2 * by_folder, 0.5):
                continue
        raise InputError(
            f"{some(folders)} hold the same names. If the people are {some(folders)}, add "
            f"--set 'dataset.pattern=^([^/]+)/'. If they are {some(shared)}, pool them with "
            f"--set 'dataset.pattern={pattern}', or set dataset.gallery and dataset.probe to "
            "two folders, with dataset.background=0 to test everybody"
        )


def _tells_nothing(name: str) -> bool:
    return bool(_NO_NAME.fullmatch(name) or re.fullmatch(r"[\d_ -]+", name))


def _check_not_divided(items: Sequence[Item], people: Sequence[str]) -> None:
    """Ask about 1a and 1b, or anna_0101 and anna_0102, but not about anna_li and anna_wu."""
    fields = _telling_fields(people)
    heads = {person: _head(person, fields) for person in people}
    sizes = Counter(heads.values())
    tails = [person[len(head) :] for person, head in heads.items() if sizes[head] > 1]
    if sum(size > 1 for size in sizes.values()) < 2 or 2 * len(tails) <= len(people):
        return
    recurring = [count for count in Counter(tails).values() if count > 1]
    is_grid = 2 * sum(recurring) > len(tails) and sum(recurring) >= 0.4 * len(sizes) * len(
        recurring
    )
    is_code = 2 * sum(bool(re.search(r"\d", person)) for person in people) > len(people)
    if not (is_grid or is_code):
        alike = agreements(_sources(items), _people(items), [heads[each.person] for each in items])
        if len(sizes) < 3 or alike[1] < 0.5 + 0.5 / len(sizes):
            return
    raise _either(items, [heads[item.person] for item in items])


def _check_not_serial(items: Sequence[Item], people: Sequence[str]) -> None:
    """Ask about 7_anna or 7_1 if nobody has two images, as the 7 may count pictures."""
    if len(people) < len(items):
        return
    ends = [re.search(r"\d[ _.-]+([^\W_]+)$", without_image_suffix(item.name)) for item in items]
    names = sorted({end[1] for end in ends if end}, key=natural_order)
    if all(ends) and 2 <= len(names) <= len(items) / 2 and not all(map(_SEX.fullmatch, names)):
        raise _either(items, [end[1] for end in ends if end])


def _either(items: Sequence[Item], rival: Sequence[str]) -> InputError:
    def offer(labels: Sequence[str]) -> str:
        people = list(dict.fromkeys(labels))
        return f"For {len(people):,} people ({some(people)}), add {_setting(items, labels)}"

    return InputError(
        f"the file names can be read in two ways. {offer(rival)}. {offer(_people(items))}"
    )


def _setting(items: Sequence[Item], labels: Sequence[str]) -> str:
    """Return the option that gives the items these labels."""

    def gives_them(pattern: str) -> bool:
        found = (person_in(item.name, re.compile(pattern)) for item in items)
        return all(map(operator.eq, found, labels))

    return f"--set 'dataset.pattern={next(filter(gives_them, _PATTERNS), _PATTERNS[-1])}'"


def _telling_fields(people: Collection[str]) -> int:
    """Return how many runs of letters or digits it takes to tell more than a sex apart."""
    for count, fields in enumerate(zip(*map(_FIELD.findall, people), strict=False), 1):
        kinds = set(fields)
        if len(kinds) > 1 and not (len(kinds) == 2 and all(map(_SEX.fullmatch, kinds))):
            return count
    return max(len(_FIELD.findall(person)) for person in people)


def _head(person: str, fields: int) -> str:
    ends = [field.end() for field in _FIELD.finditer(person)]
    return person[: ends[fields - 1]] if len(ends) > fields else person


def _people(items: Sequence[Item]) -> list[str]:
    return [item.person for item in items]


def _sources(items: Sequence[Item]) -> list[Any]:
    return [item.source for item in items]


@one_blas_thread()
def agreements(sources: Sequence[Any], *readings: Sequence[Hashable]) -> list[float]:
    """Return, for each labelling, how often the most similar picture has the same label.

    Pictures that go together under every labelling tell nothing, and are not compared.
    """
    outlines, kept = [], []
    for index in np.random.default_rng(0).permutation(len(sources))[:SAMPLE].tolist():
        with suppress(InputError):  # A damaged file is reported when the database is read.
            outlines.append(edges(load_picture(sources[index]).image, COARSE))
            kept.append(index)
    if not kept:
        return [0.0] * len(readings)
    labels = np.array([[reading[index] for index in kept] for reading in readings])
    together = labels[:, :, None] == labels[:, None]
    centred = np.array(outlines) - np.mean(outlines, axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    nearest = np.where(together.all(axis=0), -2, centred @ centred.T).argmax(axis=1)
    shares: list[float] = together[:, np.arange(len(kept)), nearest].mean(axis=1).tolist()
    return shares
