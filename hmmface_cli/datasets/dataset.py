"""Labelled images."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Image, Integers, take
from hmmface_cli.core.executor import one_blas_thread
from hmmface_cli.core.progress import tracked
from hmmface_cli.datasets.duplicates import Fingerprint, duplicate_groups, fingerprint
from hmmface_cli.datasets.duplicates import image_digest as image_digest
from hmmface_cli.io.images import WORKING_SIDE, LazyImages, Picture, Source, load_picture, reduced

GALLERY, PROBE = 0, 1
"""The two modalities of a paired database."""


class Split(NamedTuple):
    """The role of images in one trial, as indices into a dataset."""

    background: Integers
    """What is shared between people is learnt from these: the gallery, unless set apart."""
    gallery: Integers
    probes: Integers


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled images, ordered by person and then by name.

    Attributes
    ----------
    name : str
        The database's name or path.
    people : tuple of str
        The people's names, in natural order.
    images : sequence of ndarray
        Each is (rows, columns) or (rows, columns, 3), from 0 to 255, and halved until its shorter
        side is under 640. Those of a large database are read whenever they are asked for.
    labels : ndarray of int
        Each image's index into `people`.
    files : sequence of str
        Each image's name within the database.
    conditions : sequence of str or None
        Each image's lighting or expression, where the database names them.
    modalities : ndarray of int or None
        In a paired database, 0 for each image in the gallery's modality and 1 for the others.
    modality_names : (str, str) or None
        The names of those two.
    protocol : Split or None
        The database's own split, if it has one.
    synthetic : bool
        Whether the faces are drawn.
    named : bool
        Whether it was asked for by a name such as "orl", and not by a path.
    sources : sequence or None
        Where `original` finds each image. Without them it uses `images`.
    gallery_condition : str or None
        In a paired database, the only condition that is enrolled, such as the frontal pose.
    faces_only : bool
        Whether clothes would give its people away, so that every method gets only their faces.

    Examples
    --------
    >>> from hmmface_cli import load_dataset
    >>> faces = load_dataset("demo", people=3)
    >>> faces
    <Dataset demo: 3 people, 30 images, synthetic>
    >>> faces.take([0, 10]).files
    ('p1/1', 'p2/1')
    """

    name: str
    people: tuple[str, ...]
    images: Sequence[Image]
    labels: Integers
    files: Sequence[str]
    conditions: Sequence[str] | None = None
    modalities: Integers | None = None
    modality_names: tuple[str, str] | None = None
    protocol: Split | None = None
    synthetic: bool = False
    named: bool = False
    sources: Sequence[Source] | None = None
    gallery_condition: str | None = None
    faces_only: bool = False

    def __repr__(self) -> str:
        facts = [f"{len(np.unique(self.labels)):,} people", f"{len(self.labels):,} images"]
        facts += [" and ".join(self.modality_names)] if self.modality_names else []
        facts += ["synthetic"] if self.synthetic else []
        return f"<Dataset {self.name}: {', '.join(facts)}>"

    def person_of(self, image: int) -> str:
        """Return the name of the person in an image."""
        return self.people[int(self.labels[image])]

    def in_modality(self, images: Integers, modality: int) -> Integers:
        """Return those of the images that are in a modality: all, unless the database is paired."""
        return images if self.modalities is None else images[self.modalities[images] == modality]

    def original(self, image: int, *, colour: bool = False, side: int | None = None) -> Picture:
        """Read an image again, as it is in its file.

        Parameters
        ----------
        image : int
            Its index.
        colour : bool
            Whether to keep the colour, if it has any.
        side : int or None
            If given, it is halved for as long as its shorter side stays at least this.

        Returns
        -------
        Picture
            The pixels as `image`, and the `width` and `height` in the file.
        """
        return load_picture((self.sources or self.images)[image], image, colour=colour, side=side)

    def take(self, indices: Integers | Sequence[int]) -> "Dataset":
        """Return the dataset of some images, without reading any.

        Parameters
        ----------
        indices : sequence of int
            The images to keep, in ascending order.

        Returns
        -------
        Dataset
            It has the same `people`, so labels keep their meaning.
        """
        kept = np.asarray(indices, np.intp)

        def chosen(values: Any) -> Any:
            if isinstance(values, LazyImages):
                return values.take(kept.tolist())
            return None if values is None else tuple(values[index] for index in kept.tolist())

        roles = [np.flatnonzero(np.isin(kept, role)) for role in self.protocol or ()]
        part = replace(
            self,
            images=chosen(self.images),
            labels=self.labels[kept],
            files=chosen(self.files),
            conditions=chosen(self.conditions),
            modalities=take(self.modalities, kept),
            protocol=Split(*roles) if roles else None,
            sources=chosen(self.sources),
        )
        if "fingerprints" in vars(self):
            vars(part)["fingerprints"] = chosen(self.fingerprints)
        return part

    @cached_property
    def fingerprints(self) -> tuple[Fingerprint, ...]:
        """What `digests` and `duplicate_groups` need of each image, from one reading."""
        with one_blas_thread():
            return tuple(map(fingerprint, tracked("Reading images", self.images, len(self.images))))

    @cached_property
    def digests(self) -> tuple[str, ...]:
        """The digest of each image's pixels."""
        return tuple(each.digest for each in self.fingerprints)

    @cached_property
    def digests_as_arrays(self) -> tuple[str, ...]:
        """The digests that the images have when they come as arrays of their full size.

        They differ for a large JPEG, which from a file is decoded straight to a smaller size.
        """
        return tuple(
            image_digest(reduced(self.original(index, colour=len(each.shape) == 3).image))
            if min(each.shape[:2]) >= WORKING_SIDE
            else each.digest
            for index, each in enumerate(self.fingerprints)
        )

    @cached_property
    def digest(self) -> str:
        """One digest of every image and label."""
        entries = zip(self.labels.tolist(), self.digests, strict=True)
        listing = ascii([(self.people[label], digest) for label, digest in entries])
        return hashlib.sha256(listing.encode()).hexdigest()

    @cached_property
    def duplicate_groups(self) -> Integers:
        """A number for each image, which the copies of one photograph share."""
        return duplicate_groups(self.fingerprints, self.images)
