"""What a database holds, and what is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress, one_blas_thread
from hmmface_cli.datasets.catalogue import database_name
from hmmface_cli.datasets.duplicates import Fingerprint, duplicate_groups, fingerprint
from hmmface_cli.datasets.listing import Item, unmatched
from hmmface_cli.datasets.loading import list_dataset
from hmmface_cli.io.images import LazyImages, load_picture, read_each


class Fault(NamedTuple):
    file: str
    problem: str


class Findings(NamedTuple):
    name: str
    synthetic: bool
    images_by_person: dict[str, int]
    """Readable images only."""
    sizes: dict[tuple[int, int], int]
    """How many images have each width and height, the commonest first."""
    skipped: Sequence[str]
    empty: Sequence[str]
    """Folders beside people's that hold no image."""
    damaged: list[Fault]
    unmatched: list[Fault]
    """Images whose person is missing from the other modality, or from the gallery."""
    duplicates: list[list[str]]
    """Groups of files with the same pixels."""
    near_duplicates: list[list[str]]
    """Groups of files that show one photograph, cropped, resized or compressed differently."""
    conflicts: list[list[tuple[str, str]]]
    """The file and person of each copy of a photograph that stands under several labels."""

    @property
    def faults(self) -> int:
        """How many findings would stop a run or falsify it."""
        return len(self.damaged) + len(self.unmatched) + len(self.conflicts)


@one_blas_thread()
def check_dataset(
    source: str | Path, config: DatasetConfig, *, jobs: int = 1, progress: Progress | None = None
) -> Findings:
    """Read every image of a database, going on past the damaged ones."""
    listing = list_dataset(source, config, progress)
    items, fingerprints, damaged, sizes = [], [], [], Counter[tuple[int, int]]()
    outcomes = zip(listing.items, read_each(_examine, listing.items, jobs), strict=True)
    for done, (item, outcome) in enumerate(outcomes, 1):
        if isinstance(outcome, Fault):
            damaged.append(outcome)
        else:
            items.append(item)
            fingerprints.append(outcome[0])
            sizes[outcome[1]] += 1
        if progress:
            progress(done, len(listing.items))
    images = LazyImages([item.source for item in items])
    digests = [each.digest for each in fingerprints]
    copies = _groups(duplicate_groups(fingerprints, images).tolist()) if items else []
    return Findings(
        name=database_name(source) or str(source),
        synthetic=listing.synthetic,
        images_by_person=Counter(item.person for item in items),
        sizes=dict(sizes.most_common()),
        skipped=listing.skipped,
        empty=listing.empty,
        damaged=damaged,
        unmatched=[Fault(item.name, problem) for item, problem in unmatched(listing)],
        duplicates=[[items[index].name for index in group] for group in _groups(digests)],
        near_duplicates=[
            [items[index].name for index in group]
            for group in copies
            if len({digests[index] for index in group}) > 1
        ],
        conflicts=[
            [(items[index].name, items[index].person) for index in group]
            for group in copies
            if len({items[index].person for index in group}) > 1
        ],
    )


def _examine(item: Item) -> tuple[Fingerprint, tuple[int, int]] | Fault:
    """Return an image's fingerprint and its width and height, or why it cannot be read."""
    try:
        image, width, height = load_picture(item.source)
        return fingerprint(image), (width, height)
    except InputError as error:
        return Fault(item.name, str(error).rpartition(f"{Path(item.name).name}: ")[2])


def _groups(keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the indices of each key that occurs more than once."""
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return [group for group in groups.values() if len(group) > 1]
