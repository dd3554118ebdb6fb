"""Labelled images in memory."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hmmface_cli.core.arrays import Image, Integers

GALLERY, PROBE = 0, 1
"""The two modalities of a paired database."""


class Split(NamedTuple):
    """The role of images in one trial, as indices into a dataset."""

    background: Integers
    """What is shared between people is learnt from these: the gallery, unless set apart."""
    gallery: Integers
    probes: Integers


@dataclass(frozen=True, eq=False)
class Dataset:
    """Images ordered by person, then in natural order of their names."""

    name: str
    people: tuple[str, ...]
    images: Sequence[Image]
    labels: Integers
    """Each image's index into `people`."""
    files: Sequence[str]
    """Each image's name within the database."""
    conditions: Sequence[str] | None = None
    """Each image's lighting or expression, where the database names them."""
    modalities: Integers | None = None
    """In a paired database: `GALLERY` or `PROBE` for each image."""
    modality_names: tuple[str, str] | None = None
    protocol: Split | None = None
    """The database's own split, if it has one."""
    synthetic: bool = False

    def person_of(self, image: int) -> str:
        return self.people[int(self.labels[image])]

    def in_modality(self, images: Integers, modality: int) -> Integers:
        """Those of the images that are in a modality: all, unless the database is paired."""
        return images if self.modalities is None else images[self.modalities[images] == modality]

    @cached_property
    def digests(self) -> tuple[str, ...]:
        """Each image's digest."""
        return tuple(map(image_digest, self.images))

    @cached_property
    def digest(self) -> str:
        """One digest of every image and label."""
        entries = zip(self.labels.tolist(), self.digests, strict=True)
        listing = ascii([(self.people[label], digest) for label, digest in entries])
        return hashlib.sha256(listing.encode()).hexdigest()

    @cached_property
    def duplicate_groups(self) -> Integers:
        """A number for each image, which twins (one photograph under two names) share."""
        from hmmface_cli.datasets.twins import photographs

        return photographs(self.images, self.digests)


def image_digest(image: Image) -> str:
    """A digest of the pixels, whatever file they came from."""
    return hashlib.sha256(str(image.shape).encode() + image.tobytes()).hexdigest()[:32]
