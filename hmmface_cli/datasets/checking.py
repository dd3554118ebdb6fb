"""What a database holds, and what is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.datasets.catalogue import database_name
from hmmface_cli.datasets.dataset import image_digest
from hmmface_cli.datasets.items import Item
from hmmface_cli.datasets.loading import listed
from hmmface_cli.datasets.protocols import unmatched
from hmmface_cli.datasets.reading import read_each
from hmmface_cli.datasets.twins import photographs
from hmmface_cli.io.images import Picture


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


def check_dataset(
    source: str | Path, config: DatasetConfig, *, jobs: int = 1, progress: Progress | None = None
) -> Findings:
    """Read every image of a database, going on past the damaged ones."""
    with listed(source, config, progress) as listing:
        outcomes = read_each(listing.items, _try, jobs, progress)
    tried = zip(listing.items, outcomes, strict=True)
    items = [item for item, outcome in tried if isinstance(outcome, Picture)]
    pictures = [outcome for outcome in outcomes if isinstance(outcome, Picture)]
    images = [picture.image for picture in pictures]
    digests = list(map(image_digest, images))
    twins = _groups(photographs(images, digests).tolist()) if images else []
    return Findings(
        name=database_name(source) or str(source),
        synthetic=listing.synthetic,
        images_by_person=Counter(item.person for item in items),
        sizes=dict(Counter((each.width, each.height) for each in pictures).most_common()),
        skipped=listing.skipped,
        damaged=[outcome for outcome in outcomes if isinstance(outcome, Fault)],
        unmatched=[Fault(item.name, problem) for item, problem in unmatched(listing)],
        duplicates=[[items[index].name for index in group] for group in _groups(digests)],
        near_duplicates=[
            [items[index].name for index in group]
            for group in twins
            if len({digests[index] for index in group}) > 1
        ],
        conflicts=[
            [(items[index].name, items[index].person) for index in group]
            for group in twins
            if len({items[index].person for index in group}) > 1
        ],
    )


def _try(item: Item) -> Picture | Fault:
    try:
        return item.read(False)
    except InputError as error:
        return Fault(item.name, str(error).rpartition(f"{Path(item.name).name}: ")[2])


def _groups(keys: Iterable[Hashable]) -> list[list[int]]:
    """The indices of each key that occurs more than once."""
    groups = defaultdict(list)
    for index, key in enumerate(keys):
        groups[key].append(index)
    return [group for group in groups.values() if len(group) > 1]
