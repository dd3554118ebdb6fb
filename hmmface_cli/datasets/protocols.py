"""Who is background, gallery and probe in a database of two parts."""

from collections.abc import Iterator, Sequence

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.datasets.dataset import PROBE
from hmmface_cli.datasets.items import TEST_ROLES, Item, Listing, Role


def with_roles(listing: Listing, config: DatasetConfig) -> Listing:
    """Check that every image has its match, and divide the people of a paired database."""
    for item, problem in unmatched(listing):
        raise InputError(f"{item.name}: {problem}")
    if listing.modality_names is None:
        if config.background:
            raise InputError("dataset.background: this database has only one modality")
        return listing
    background = _background(listing.items, config.background)

    def role(item: Item) -> Role:
        return "background" if item.person in background else TEST_ROLES[item.modality == PROBE]

    return listing._replace(items=[item._replace(role=role(item)) for item in listing.items])


def unmatched(listing: Listing) -> Iterator[tuple[Item, str]]:
    """Each image whose person is missing from the other modality, or from the gallery."""
    if listing.modality_names is None:
        enrolled = {item.person for item in listing.items if item.role == "gallery"}
        for item in listing.items:
            if item.role == "probe" and item.person not in enrolled:
                yield item, f"the gallery has no image of {item.person}"
        return
    present = {(item.person, item.modality) for item in listing.items}
    for item in listing.items:
        other = int(not item.modality)
        if (item.person, other) not in present:
            yield item, f"unpaired: {listing.modality_names[other]} has no image of {item.person}"


def _background(items: Sequence[Item], count: int | None) -> set[str]:
    """The database's own background people, or else evenly spaced ones: by default, half."""
    people = list(dict.fromkeys(item.person for item in items))
    own = {item.person for item in items if item.role == "background"}
    if count is None and 0 < len(own) < len(people):
        return own
    count = len(people) // 2 if count is None else count
    if count >= len(people):
        raise InputError(f"dataset.background: {count} of {len(people)} people leaves none to test")
    return {people[index] for index in evenly_spaced(len(people), count)}
