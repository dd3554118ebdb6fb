"""SPLIT text to the splits of a database."""

import hashlib
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path

import numpy as np

from hmmface_cli.config.base import DEFAULT_SPLIT, Config
from hmmface_cli.core.arrays import Booleans, Integers
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.evaluation.units import Units

MAX_SPLITS = 100_000
OWN = "own"

_FORMS = "first:5, images:1,5,6,8,10, random:5x20, all:5, kfold:5, loo, own or a CSV file"
_NUMBER = r"\s*([0-9]{1,30})\s*"


@dataclass(frozen=True, eq=False)
class Splits:
    """A sequence of splits, each made when it is asked for, so that many take no memory."""

    text: str
    count: int
    make: Callable[[int], Split]
    folds: bool = False
    """Whether the splits share out the probes, so that together they fill one score matrix."""

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Split:
        return self.make(range(self.count)[index])

    def __iter__(self) -> Iterator[Split]:
        return map(self.make, range(self.count))

    @cached_property
    def distinct_probes(self) -> int:
        """How many images are a probe in at least one split."""
        seen: set[int] = set()
        for split in self:
            seen.update(split.probes.tolist())
        return len(seen)

    @cached_property
    def digest(self) -> str:
        """One digest of every image's role in every split."""
        digest = hashlib.sha256()
        for split in self:
            digest.update(b"|".join(images.tobytes() for images in split))
        return digest.hexdigest()


def split_text(config: Config, dataset: Dataset, asked: str | None = None) -> str:
    """`asked`, or else the config's split. A database's own split takes the default's place."""
    if asked is not None:
        return asked
    return OWN if dataset.protocol is not None and config.split == DEFAULT_SPLIT else config.split


def make_splits(text: str, dataset: Dataset, seed: int = 0) -> Splits:
    """The splits that `text` names, each of which has a gallery and probes."""
    if text.lower().endswith((".csv", ".tsv", ".txt")) or (":" not in text and "/" in text):
        from hmmface_cli.evaluation.split_files import read_splits

        return listed_splits(text, read_splits(Path(text), dataset))
    with naming(f"split {text:.60}"):
        splits = _named(text, dataset, seed)
        if not len(splits[0].probes):
            raise InputError(f"leaves no probe: {Units(dataset).extent}")
    return splits


def single_split(text: str, dataset: Dataset, seed: int = 0) -> Split:
    """The one split on which a model is trained."""
    splits = make_splits(text, dataset, seed)
    if len(splits) > 1:
        raise InputError(f"split {text}: names {len(splits):,} splits, but a model takes one")
    return splits[0]


def listed_splits(text: str, splits: Sequence[Split]) -> Splits:
    return Splits(text, within_limit(len(splits)), splits.__getitem__)


def within_limit(count: int) -> int:
    if count > MAX_SPLITS:
        raise InputError(f"more than the limit of {MAX_SPLITS:,} splits; try random:5x100")
    return count


def _named(text: str, dataset: Dataset, seed: int) -> Splits:
    units = Units(dataset)

    def numbers(pattern: str) -> list[int]:
        """The numbers in the text, if it has this form."""
        if not re.fullmatch(pattern.replace("N", _NUMBER), text.strip().lower()):
            return []
        found = [int(number) for number in re.findall("[0-9]+", text)]
        if 0 in found:
            raise InputError("numbers count from 1")
        return found

    def splits(count: int, choose: Callable[[int], Booleans], *, folds: bool = False) -> Splits:
        return Splits(text, within_limit(count), partial(_chosen, units, choose), folds)

    if text.strip().lower() == OWN:
        if dataset.protocol is None:
            raise InputError(f"{dataset.name} has no split of its own")
        return listed_splits(OWN, [dataset.protocol])
    if size := numbers(r"first\s*:N"):
        return listed_splits(text, [units.split(units.numbers < size[0])])
    if size := numbers(r"random\s*:N([x×*]N)?"):
        return splits([*size, 1][1], partial(_drawn, units, size[0], seed))
    if size := numbers(r"kfold\s*:N"):
        if not 2 <= size[0] <= units.most_folds:
            raise InputError(f"needs 2 folds or more, each with probes: {units.extent}")
        return splits(size[0], partial(units.outside_fold, size[0]), folds=not units.paired)
    chosen, size = numbers(r"images\s*:N([,; ]N)*"), numbers(r"all\s*:N")
    if not (chosen or size or text.strip().lower() == "loo"):
        raise InputError(f"expected {_FORMS}")
    if units.paired:
        raise InputError(
            "a paired database is split by people: use own, or first:N, random:NxM or kfold:K,"
            " where N counts the background people"
        )
    if chosen:
        return listed_splits(text, [units.split(_numbered(units, dataset, chosen))])
    if size:
        choices = _every_choice(units, size[0])
        return splits(len(choices), partial(_choice, units, choices))
    candidates = np.flatnonzero(units.sizes > 1)
    if not len(candidates):
        raise InputError(f"leaves no probe: {units.extent}")
    return splits(len(candidates), partial(_all_but, units, candidates), folds=True)


def _chosen(units: Units, choose: Callable[[int], Booleans], index: int) -> Split:
    return units.split(choose(index))


def _drawn(units: Units, size: int, seed: int, draw: int) -> Booleans:
    """A draw is the same however many follow it, and a larger size only adds to it."""
    keys = np.random.default_rng([seed, draw]).random(len(units.groups))
    training = np.empty(len(keys), bool)
    training[np.lexsort((keys, units.groups))] = units.numbers < size
    return training


def _numbered(units: Units, dataset: Dataset, numbers: list[int]) -> Booleans:
    if len(set(numbers)) < len(numbers):
        raise InputError("an image number appears twice")
    if max(numbers) > int(units.sizes.max()):
        raise InputError(f"there is no image {max(numbers)}: {units.extent}")
    if min(numbers) > units.sizes.min():
        person = dataset.person_of(int(units.sizes.argmin()))
        raise InputError(f"{person} has none of these images")
    return np.isin(units.numbers + 1, numbers)


def _every_choice(units: Units, size: int) -> list[tuple[int, ...]]:
    """Among the image numbers that everybody has who can spare a probe."""
    spare = units.sizes[units.sizes > size]
    if not len(spare):
        raise InputError(f"leaves no probe: {units.extent}")
    within_limit(math.comb(spare.min(), size))
    return list(combinations(range(spare.min()), size))


def _choice(units: Units, choices: list[tuple[int, ...]], index: int) -> Booleans:
    chosen = np.zeros(len(units.numbers), bool)
    chosen[list(choices[index])] = True
    training: Booleans = chosen[units.numbers] | (units.sizes <= len(choices[index]))
    return training


def _all_but(units: Units, candidates: Integers, index: int) -> Booleans:
    training: Booleans = np.arange(len(units.numbers)) != candidates[index]
    return training
