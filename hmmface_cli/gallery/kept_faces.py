"""Small copies of the faces that a model has learnt from, so that it can be rebuilt without one."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Booleans, Image, Integers, stored, take
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.datasets.duplicates import duplicate_groups, edges, fingerprint
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.recognizers.recognizer import AnyRecognizer

BACKGROUND, GALLERY = 1, 2
"""The roles of a face in training. One that was enrolled later has neither."""

SAME_FACE = 0.85
"""The least correlation of two crops from copies of one picture."""

SMALL = 128
"""A face with no longer side is kept as it is."""
DETAIL = 1.3
"""A larger one is kept at so many times the size that the method works at."""


@stored("faces")
class KeptFaces(NamedTuple):
    pixels: NDArray[np.uint8]
    """(faces, rows, columns, channels), padded with zeros."""
    shapes: Integers
    """(faces, 3): each face's own rows, columns and channels."""
    people: NDArray[np.str_]
    roles: Integers
    modalities: Integers

    @staticmethod
    def of(
        faces: Sequence[Image],
        people: Sequence[str],
        recognizer: AnyRecognizer,
        roles: Integers | None = None,
        modalities: Integers | None = None,
    ) -> "KeptFaces":
        side, none = _side_for(recognizer), np.zeros(len(people), np.uint8)
        copies = [small_copy(face, side) for face in faces]
        shapes = np.array([copy.shape for copy in copies])
        pixels = np.zeros((len(copies), *shapes.max(axis=0)), np.uint8)
        for room, shape in zip(pixels[::-1], shapes[::-1], strict=True):
            room[*map(slice, shape)] = copies.pop()
        others = (none if part is None else part.astype(np.uint8) for part in (roles, modalities))
        return KeptFaces(pixels, shapes, np.array(people), *others)

    def check(self) -> None:
        count = len(self.pixels)
        fits = self.shapes.shape == (count, 3) and self.pixels.ndim == 4
        if not (fits and (self.shapes > 0).all() and (self.shapes <= self.pixels.shape[1:]).all()):
            raise ValueError("the faces do not fit their shapes")
        kinds = "".join(array.dtype.kind for array in self).replace("u", "i")
        if kinds != "iiUii" or {array.shape for array in self[2:]} != {(count,)}:
            raise ValueError("the faces do not match their labels")
        known = np.isin(self.roles, range(4)) & np.isin(self.modalities, (0, 1))
        if not known.all():
            raise ValueError("a face has an impossible role or modality")

    @property
    def images(self) -> list[Image]:
        pairs = zip(self.pixels, self.shapes.tolist(), strict=True)
        return [
            room[:rows, :columns, 0] if channels == 1 else room[:rows, :columns]
            for room, (rows, columns, channels) in pairs
        ]

    def hold(self, faces: Sequence[Image]) -> Booleans:
        """Return which faces have almost the edges of one of these."""
        kept = np.array([edges(to_grey(face), 16) for face in self.images])
        return np.array(
            [(kept @ edges(to_grey(face), 16)).max() > SAME_FACE for face in faces], bool
        )

    def without(self, person: str) -> "KeptFaces":
        return take(self, self.people != person)

    def with_roles(self) -> "KeptFaces":
        """Return these faces, with all in training if those who were there have been forgotten."""
        if all((self.roles & role).any() for role in (BACKGROUND, GALLERY)):
            return self
        everybody = self._replace(roles=np.full_like(self.roles, BACKGROUND | GALLERY))
        return take(everybody, np.argsort(self.people, kind="stable"))

    def for_training(self) -> tuple[Dataset, Split]:
        """Return the faces that had a role in training, in those roles."""
        faces = take(self, self.roles > 0)
        names = faces.people.tolist()
        place = {name: index for index, name in enumerate(dict.fromkeys(names))}
        labels = np.array([place[name] for name in names], np.intp)
        modalities = faces.modalities if faces.modalities.any() else None
        dataset = Dataset("model", tuple(place), faces.images, labels, names, modalities=modalities)
        background, gallery = (np.flatnonzero(faces.roles & role) for role in (BACKGROUND, GALLERY))
        return dataset, Split(background, gallery, gallery[:0])


def small_copy(image: Image, side: float) -> NDArray[np.uint8]:
    """Return (rows, columns, channels), shrunk to `side` unless the image is small."""
    planes = np.moveaxis(np.atleast_3d(image), 2, 0)
    if (longer := max(image.shape[:2])) > max(side, SMALL):
        rows, columns = (max(round(length * side / longer), 1) for length in image.shape[:2])
        planes = resize(planes, rows, columns)
    levels = planes if planes.dtype == np.uint8 else np.rint(planes).astype(np.uint8)
    return np.moveaxis(levels, 0, 2)


def _side_for(recognizer: AnyRecognizer) -> float:
    """Return the longer side at which faces hold all that training them again would use."""
    if recognizer.learns and recognizer.config.uses_plugin():
        return math.inf
    sides: list[float] = []
    for part in recognizer.config.with_parts():
        image, (left, top, right, bottom) = part.image, part.image.box
        side = DETAIL * max(image.height / (bottom - top), image.width / (right - left))
        sides.append(4 * side if image.crop == "head" else side)
    return max(sides)


def thumbnail(picture: Image) -> NDArray[np.uint8]:
    """Return a whole picture at 32 × 32, which is enough to know it when it is saved again."""
    return np.rint(resize(to_grey(picture), 32, 32, "bilinear")).astype(np.uint8)


def are_copies(pictures: Iterable[Image], thumbnails: Collection[Image]) -> Booleans:
    """Return which pictures have one of these thumbnails, in whatever size or format."""
    both = [*thumbnails, *map(thumbnail, pictures)]
    groups = duplicate_groups(list(map(fingerprint, both)), both)
    return np.isin(groups[len(thumbnails) :], groups[: len(thumbnails)])
