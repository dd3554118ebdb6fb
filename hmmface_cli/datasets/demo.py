"""The built-in database of drawn faces."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.catalogue import DEMO
from hmmface_cli.datasets.drawing import draw_person
from hmmface_cli.datasets.listing import Item, Listing, last_position
from hmmface_cli.io.images import Source

PEOPLE, IMAGES = 40, 10
PAIRED_PEOPLE, PAIRED_IMAGES = 160, 1
MAX_IMAGES = 1_000_000
MAX_IMAGES_EACH = 1000
MODALITIES = ("photo", "sketch")


_draw_person = lru_cache(maxsize=16)(draw_person)


@dataclass(frozen=True, slots=True)
class _Drawing:
    """An image that is drawn when NumPy asks for its pixels."""

    seed: int
    person: int
    images: int
    sketch: bool
    image: int

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Image:
        drawn = _draw_person(self.seed, self.person, self.images, sketch=self.sketch)
        return drawn[self.image].copy()  # type: ignore[no-any-return]


def demo_listing(config: DatasetConfig) -> Listing:
    """As many people and images as the config asks for, in order."""
    paired = config.paired or bool(config.gallery or config.probe)
    people = last_position(config.people) or (PAIRED_PEOPLE if paired else PEOPLE)
    images = config.images or (PAIRED_IMAGES if paired else IMAGES)
    if images > MAX_IMAGES_EACH or people * images * (1 + paired) > MAX_IMAGES:
        raise InputError(
            f"dataset.people and dataset.images: the limit of demo is {MAX_IMAGES:,} images, "
            f"and {MAX_IMAGES_EACH:,} of one person"
        )

    items = [
        Item(
            person=f"p{person}",
            name=f"{folder}p{person}/{image + 1}",
            source=Source(DEMO, _Drawing(config.seed, person, images, bool(modality), image)),
            modality=modality if paired else None,
        )
        for person in range(1, people + 1)
        for modality, folder in enumerate([f"{name}/" for name in MODALITIES] if paired else [""])
        for image in range(images)
    ]
    return Listing(items, modality_names=MODALITIES if paired else None, synthetic=True)
