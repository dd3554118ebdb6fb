"""The built-in database of drawn faces."""

from functools import lru_cache, partial

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.drawing import draw_person
from hmmface_cli.datasets.items import Item, Listing
from hmmface_cli.datasets.selection import last_position
from hmmface_cli.io.images import Picture

PEOPLE, IMAGES = 40, 10
PAIRED_PEOPLE, PAIRED_IMAGES = 160, 1
MAX_IMAGES = 1_000_000
MAX_IMAGES_EACH = 1000
MODALITIES = ("photo", "sketch")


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

    @lru_cache(maxsize=8)
    def drawn(person: int, modality: int) -> Image:
        return draw_person(config.seed, person, images, sketch=bool(modality))

    def read(person: int, modality: int, image: int, colour: bool) -> Picture:
        return Picture.whole(drawn(person, modality)[image])

    items = [
        Item(
            person=f"p{person}",
            name=f"{folder}p{person}/{image + 1}",
            read=partial(read, person, modality, image),
            modality=modality if paired else None,
        )
        for person in range(1, people + 1)
        for modality, folder in enumerate([f"{name}/" for name in MODALITIES] if paired else [""])
        for image in range(images)
    ]
    return Listing(items, modality_names=MODALITIES if paired else None, synthetic=True)
