"""The splits of a database that a text such as `random:5x20` names."""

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
from hmmface_cli.core.indices import places_in_runs
from hmmface_cli.datasets.dataset import PROBE, Dataset, Split
from hmmface_cli.evaluation.split_files import read_splits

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
    def probes(self) -> Integers:
        """The images that are a probe in at least one split."""
        seen: set[int] = set()
        for split in self:
            seen.update(split.probes.tolist())
        return np.array(sorted(seen), np.intp)

    @cached_property
    def digest(self) -> str:
        """One digest of every image's role in every split."""
        digest = hashlib.sha256()
        for split in self:
            digest.update(b"|".join(images.tobytes() for images in split))
        return digest.hexdigest()


class SplitGroups:
    """What a split shares out: each person's images or, in a paired database, its people.

    With `among`, only those images are shared out.
    """

    def __init__(self, dataset: Dataset, among: Integers | None = None) -> None:
        self._images = np.arange(len(dataset.labels)) if among is None else among
        self.group = dataset.labels[self._images]
        self.paired = dataset.modalities is not None
        if dataset.modalities is not None:
            self._is_probe = dataset.modalities[self._images] == PROBE
            self._is_gallery = ~self._is_probe
            if dataset.conditions and dataset.gallery_condition:
                conditions = np.array(dataset.conditions)[self._images]
                self._is_gallery &= conditions == dataset.gallery_condition
            people, self._owners = np.unique(self.group, return_inverse=True)
            self.group = np.zeros_like(people)
        self.numbers = places_in_runs(self.group)
        """Each member's place in its group, from 0."""
        self.sizes = np.bincount(self.group)[self.group]
        """The size of each member's group."""

    @property
    def extent(self) -> str:
        """How much there is to share out, for messages."""
        most = self.sizes.max(initial=0)
        if self.paired:
            return f"there are {most} people"
        return f"nobody has more than {most} image{'s' * int(most != 1)}"

    @property
    def most_folds(self) -> int:
        """A fold of one person would have nobody to mistake them for."""
        return int(self.sizes.max(initial=0)) // (2 if self.paired else 1)

    def outside_fold(self, folds: int, fold: int) -> Booleans:
        """Members are dealt to the folds in turn. A person's only image is never held out."""
        training: Booleans = (self.numbers % folds != fold) | (self.sizes == 1)
        return training

    def split(self, training: Booleans) -> Split:
        """The split in which these members are for training."""
        if not self.paired:
            gallery = self._images[training]
            return Split(gallery, gallery, self._images[~training])
        background = training[self._owners]
        gallery, probes = ~background & self._is_gallery, ~background & self._is_probe
        return Split(self._images[background], self._images[gallery], self._images[probes])


def inner_splits(dataset: Dataset, split: Split, folds: int) -> Iterator[Split]:
    """Up to so many folds of a split's training images, for choices that must not see a probe."""
    if not folds:
        return
    groups = SplitGroups(dataset, split.gallery if dataset.modalities is None else split.background)
    folds = min(folds, groups.most_folds)
    for fold in range(folds if folds > 1 else 0):
        inner = groups.split(groups.outside_fold(folds, fold))
        if not groups.paired and split.background is not split.gallery:
            inner = inner._replace(background=np.setdiff1d(split.background, inner.probes))
        if all(map(len, inner)):
            yield inner


def split_text(config: Config, dataset: Dataset, asked: str | None = None) -> str:
    """`asked`, or else the config's split. A database's own split takes the default's place."""
    if asked is not None:
        return asked
    return OWN if dataset.protocol is not None and config.split == DEFAULT_SPLIT else config.split


def make_splits(text: str, dataset: Dataset, seed: int = 0, *, tested: bool = True) -> Splits:
    """The splits that `text` names, each of which has a gallery and, if `tested`, probes."""
    if text.lower().endswith((".csv", ".tsv", ".txt")) or (":" not in text and "/" in text):
        return listed_splits(text, read_splits(Path(text), dataset, tested=tested))
    with naming(f"split {text:.60}"):
        splits = _named(text, dataset, seed)
        if not len(splits[0].probes if tested else splits[0].gallery):
            raise InputError(f"leaves no probe: {SplitGroups(dataset).extent}")
    return splits


def single_split(text: str, dataset: Dataset, seed: int = 0, *, tested: bool = True) -> Split:
    """The one split on which a model is trained or `tested`."""
    splits = make_splits(text, dataset, seed, tested=tested)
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
    groups = SplitGroups(dataset)

    def numbers(pattern: str) -> list[int]:
        """The numbers in the text, if it has this form."""
        if not re.fullmatch(pattern.replace("N", _NUMBER), text.strip().lower()):
            return []
        found = [int(number) for number in re.findall("[0-9]+", text)]
        if 0 in found:
            raise InputError("numbers count from 1")
        return found

    def splits(count: int, choose: Callable[[int], Booleans], *, folds: bool = False) -> Splits:
        return Splits(text, within_limit(count), partial(_chosen, groups, choose), folds)

    if text.strip().lower() == OWN:
        if dataset.protocol is None:
            raise InputError(f"{dataset.name} has no split of its own")
        return listed_splits(OWN, [dataset.protocol])
    if size := numbers(r"first\s*:N"):
        return listed_splits(text, [groups.split(groups.numbers < size[0])])
    if size := numbers(r"random\s*:N([x×*]N)?"):
        return splits([*size, 1][1], partial(_drawn, groups, size[0], seed))
    if size := numbers(r"kfold\s*:N"):
        if not 2 <= size[0] <= groups.most_folds:
            raise InputError(f"needs 2 folds or more, each with probes: {groups.extent}")
        return splits(size[0], partial(groups.outside_fold, size[0]), folds=not groups.paired)
    chosen, size = numbers(r"images\s*:N([,; ]N)*"), numbers(r"all\s*:N")
    if not (chosen or size or text.strip().lower() == "loo"):
        raise InputError(f"expected {_FORMS}")
    if groups.paired:
        raise InputError(
            "a paired database is split by people: use own, or first:N, random:NxM or kfold:K,"
            " where N counts the background people"
        )
    if chosen:
        return listed_splits(text, [groups.split(_numbered(groups, dataset, chosen))])
    if size:
        choices = _every_choice(groups, size[0])
        return splits(len(choices), partial(_choice, groups, choices))
    candidates = np.flatnonzero(groups.sizes > 1)
    if not len(candidates):
        raise InputError(f"leaves no probe: {groups.extent}")
    return splits(len(candidates), partial(_all_but, groups, candidates), folds=True)


def _chosen(groups: SplitGroups, choose: Callable[[int], Booleans], index: int) -> Split:
    return groups.split(choose(index))


def _drawn(groups: SplitGroups, size: int, seed: int, draw: int) -> Booleans:
    """A draw is the same however many follow it, and a larger size only adds to it."""
    keys = np.random.default_rng([seed, draw]).random(len(groups.group))
    training = np.empty(len(keys), bool)
    training[np.lexsort((keys, groups.group))] = groups.numbers < size
    return training


def _numbered(groups: SplitGroups, dataset: Dataset, numbers: list[int]) -> Booleans:
    if len(set(numbers)) < len(numbers):
        raise InputError("an image number appears twice")
    if max(numbers) > int(groups.sizes.max()):
        raise InputError(f"there is no image {max(numbers)}: {groups.extent}")
    if min(numbers) > groups.sizes.min():
        person = dataset.person_of(int(groups.sizes.argmin()))
        raise InputError(f"{person} has none of these images")
    return np.isin(groups.numbers + 1, numbers)


def _every_choice(groups: SplitGroups, size: int) -> list[tuple[int, ...]]:
    """Among the image numbers that everybody has who can spare a probe."""
    spare = groups.sizes[groups.sizes > size]
    if not len(spare):
        raise InputError(f"leaves no probe: {groups.extent}")
    within_limit(math.comb(spare.min(), size))
    return list(combinations(range(spare.min()), size))


def _choice(groups: SplitGroups, choices: list[tuple[int, ...]], index: int) -> Booleans:
    chosen = np.zeros(len(groups.numbers), bool)
    chosen[list(choices[index])] = True
    training: Booleans = chosen[groups.numbers] | (groups.sizes <= len(choices[index]))
    return training


def _all_but(groups: SplitGroups, candidates: Integers, index: int) -> Booleans:
    training: Booleans = np.arange(len(groups.numbers)) != candidates[index]
    return training
