"""A model as its user holds it: people who can be identified, verified, enrolled and forgotten."""

import math
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from hmmface_cli.arrays import Floats
from hmmface_cli.config.base import Config
from hmmface_cli.datasets.dataset import image_digest
from hmmface_cli.datasets.memory import LazyImages
from hmmface_cli.errors import InputError
from hmmface_cli.recognition.decisions import Match, Verdict, best_match
from hmmface_cli.recognition.descriptions import Descriptions
from hmmface_cli.recognition.enrolment import enrolled_apart
from hmmface_cli.recognition.model import Model
from hmmface_cli.recognition.sources import Source, Sources, as_sequence
from hmmface_cli.recognition.thresholds import Calibration, thresholds_for
from hmmface_cli.threads import chunks

PROBES_AT_ONCE = 2048


@dataclass(frozen=True, eq=False, repr=False)
class FaceModel:
    """A trained model. It never changes: `enroll` and `forget` return a new one.

    An image is a file's path or an array of grey, RGB or RGBA pixels, of any size.
    """

    gallery: Model
    enrolled_images: Mapping[str, tuple[str, ...]]
    """The digests of the images in each person's templates."""
    background_images: tuple[str, ...]
    """The digests of the images from which the shared part was learnt."""
    newcomers: frozenset[str]
    """The people who are not in that background."""
    calibration: Calibration | None
    synthetic: bool
    changes: int = 0
    """Enrolments and removals since training."""

    def __repr__(self) -> str:
        kind = f"{self.config.method}, synthetic" if self.synthetic else self.config.method
        return f"<FaceModel of {len(self.people)} people ({kind})>"

    @property
    def config(self) -> Config:
        config: Config = self.gallery.recognizer.config
        return config

    @property
    def people(self) -> tuple[str, ...]:
        return self.gallery.people

    @cached_property
    def digests(self) -> frozenset[str]:
        """The digest of every image that the model has learnt from."""
        return frozenset(self.background_images).union(*self.enrolled_images.values())

    def score(self, images: Sources, *, jobs: int = 1) -> Floats:
        """(images, people), higher for more alike."""
        pixels = self.read(images)
        if not len(pixels):
            return np.empty((0, len(self.people)), np.float32)
        return self.gallery.score(Descriptions(self.gallery.recognizer, pixels, jobs), jobs=jobs)

    def identify(
        self,
        images: Sources,
        *,
        top: int = 1,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
        closed_set: bool = False,
        jobs: int = 1,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Match]:
        """Name each image's person, or nobody, and list the `top` candidates.

        At most `false_accept_rate` of strangers' images (by default 2%) should get a name.
        Instead, give the `threshold` that a score must exceed, or always name the best candidate
        with `closed_set`.
        """
        if top < 1:
            raise InputError(f"top should be at least 1, not {top}")
        if closed_set and (false_accept_rate, threshold) != (None, None):
            raise InputError("a closed set takes neither a threshold nor a false accept rate")
        thresholds = None if closed_set else self._thresholds(false_accept_rate, threshold)
        sources, matches = as_sequence(images), list[Match]()
        for chunk in chunks(len(sources), PROBES_AT_ONCE):
            scores = self.score(sources[chunk], jobs=jobs)
            matches += [best_match(row, self.people, thresholds, top) for row in scores]
            if progress:
                progress(len(matches), len(sources))
        return matches

    def verify(
        self,
        person: str,
        image: Source,
        *,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
    ) -> Verdict:
        """Whether `image` shows `person`. The rate is that of false claims accepted."""
        index = self._index(person)
        needed = float(self._thresholds(false_accept_rate, threshold, slice(index, index + 1))[0])
        score = float(self.score([image])[0, index])
        return Verdict(score > needed, score, needed)

    def enroll(self, person: str, images: Sources) -> "FaceModel":
        """With a new person, or more images of a known one. Nobody else's scores change.

        Images that the person already has are passed over, so an enrolment can be repeated.
        """
        name = _normal(person)
        known = self.enrolled_images.get(name, ())
        given = {image_digest(image): image for image in self.read(images)}
        if not name or not given:
            raise InputError("an enrolment needs a person's name and at least one image")
        new = {digest: image for digest, image in given.items() if digest not in known}
        if not new:
            return self
        usual = float(self.calibration.images_per_person) if self.calibration else math.inf
        added = enrolled_apart(self.gallery, name, list(new.values()), usual)
        return replace(
            self,
            gallery=self.gallery.joined(added),
            enrolled_images={**self.enrolled_images, name: (*known, *new)},
            newcomers=self.newcomers if known else self.newcomers | {name},
            changes=self.changes + 1,
        )

    def forget(self, person: str) -> "FaceModel":
        """Without a person's name and templates. What the shared part learnt from them stays."""
        name = self.people[self._index(person)]
        if len(self.people) == 1:
            raise InputError(f"{name} is the only person left; delete the model instead")
        return replace(
            self,
            gallery=self.gallery.without(name),
            enrolled_images={key: own for key, own in self.enrolled_images.items() if key != name},
            newcomers=self.newcomers - {name},
            changes=self.changes + 1,
        )

    def read(self, images: Sources) -> LazyImages:
        """The pixels that the model works from."""
        return LazyImages(as_sequence(images), colour=self.gallery.recognizer.needs_colour)

    def _thresholds(
        self, rate: float | None, threshold: float | None, claimed: slice = slice(None)
    ) -> Floats:
        templates = np.bincount(self.gallery.owners)[claimed]
        newcomers = np.array([person in self.newcomers for person in self.people[claimed]])
        return thresholds_for(self.calibration, templates, newcomers, rate, threshold)

    def _index(self, person: str) -> int:
        for name in (person, _normal(person)):
            if name in self.people:
                return self.people.index(name)
        close = get_close_matches(_normal(person), self.people, n=3, cutoff=0.5)
        hint = f"did you mean {' or '.join(close)}?" if close else f"it has {self.people[0]}, …"
        raise InputError(f"the model has nobody named {person}; {hint}")


def _normal(person: str) -> str:
    """A name as databases hold it, however its accents were typed."""
    return unicodedata.normalize("NFC", str(person).strip())
