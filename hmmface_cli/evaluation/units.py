"""What a split shares out between training and testing."""

from collections.abc import Iterator

import numpy as np

from hmmface_cli.core.arrays import Booleans, Integers
from hmmface_cli.core.indices import places_in_runs
from hmmface_cli.datasets.dataset import PROBE, Dataset, Split


class Units:
    """Each person's images or, in a paired database, its people as one group.

    With `among`, only those images are shared out.
    """

    def __init__(self, dataset: Dataset, among: Integers | None = None) -> None:
        self._images = np.arange(len(dataset.labels)) if among is None else among
        self.groups = dataset.labels[self._images]
        self.paired = dataset.modalities is not None
        if dataset.modalities is not None:
            self._is_probe = dataset.modalities[self._images] == PROBE
            people, self._owners = np.unique(self.groups, return_inverse=True)
            self.groups = np.zeros_like(people)
        self.numbers = places_in_runs(self.groups)
        """Each unit's place in its group, from 0."""
        self.sizes = np.bincount(self.groups)[self.groups]
        """The size of each unit's group."""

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
        """Units are dealt to the folds in turn. A person's only image is never held out."""
        training: Booleans = (self.numbers % folds != fold) | (self.sizes == 1)
        return training

    def split(self, training: Booleans) -> Split:
        """The split in which these units are for training."""
        if not self.paired:
            gallery = self._images[training]
            return Split(gallery, gallery, self._images[~training])
        background = training[self._owners]
        gallery, probes = ~background & ~self._is_probe, ~background & self._is_probe
        return Split(self._images[background], self._images[gallery], self._images[probes])


def inner_splits(dataset: Dataset, split: Split, folds: int) -> Iterator[Split]:
    """Up to so many folds of a split's training images, for choices that must not see a probe."""
    if not folds:
        return
    units = Units(dataset, split.gallery if dataset.modalities is None else split.background)
    folds = min(folds, units.most_folds)
    for fold in range(folds if folds > 1 else 0):
        inner = units.split(units.outside_fold(folds, fold))
        if not units.paired and split.background is not split.gallery:
            inner = inner._replace(background=np.setdiff1d(split.background, inner.probes))
        if all(map(len, inner)):
            yield inner
