"""A model as its user holds it: people who can be identified, verified, enrolled and forgotten."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress, thread_count
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import image_digest
from hmmface_cli.gallery.blanks import are_blank
from hmmface_cli.gallery.decisions import Match, Verdict, best_match
from hmmface_cli.gallery.enrolment import enrolled_apart
from hmmface_cli.gallery.names import index_of, name_to_enroll, normal
from hmmface_cli.gallery.sources import Source, Sources, as_sequence, in_memory, source_name
from hmmface_cli.gallery.thresholds import Calibration, thresholds_for
from hmmface_cli.io.images import LazyImages
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model
from hmmface_cli.recognizers.recognizer import recognizer_for

PROBES_AT_ONCE = 512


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

    @property
    def training_images(self) -> int:
        """How many images it has learnt from, with twins counted apart."""
        enrolled = Counter(chain.from_iterable(self.enrolled_images.values()))
        return (enrolled | Counter(self.background_images)).total()

    def score(self, images: Sources, *, jobs: int = 1) -> Floats:
        """(images, people), higher for more alike."""
        return self._scores(self.read(images), thread_count(jobs))

    def identify(
        self,
        images: Sources,
        *,
        top: int = 1,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
        closed_set: bool = False,
        jobs: int = 1,
        progress: Progress | None = None,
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
        probes, jobs, matches = self.read(images), thread_count(jobs), list[Match]()
        for chunk in chunks(len(probes), PROBES_AT_ONCE):
            pixels = in_memory(probes, chunk, jobs)
            blanks = [False] * len(pixels) if closed_set else are_blank(pixels).tolist()
            for scores, blank in zip(self._scores(pixels, jobs), blanks, strict=True):
                matches.append(best_match(scores, self.people, thresholds, top, blank=blank))
            if progress:
                progress(len(matches), len(probes))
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
        index = index_of(person, self.people)
        needed = float(self._thresholds(false_accept_rate, threshold, slice(index, index + 1))[0])
        pixels = list(self.read([image]))
        score, blank = float(self._scores(pixels)[0, index]), bool(are_blank(pixels)[0])
        return Verdict(score > needed and not blank, score, needed, blank)

    def enroll(self, person: str, images: Sources) -> "FaceModel":
        """With a new person, or more images of a known one. Nobody else's scores change.

        Images that the person already has are passed over, so an enrolment can be repeated.
        A blank image, or one of somebody else's, is refused.
        """
        name, sources = name_to_enroll(person, self.people), as_sequence(images)
        if not name or not sources:
            raise InputError("an enrolment needs a person's name and at least one image")
        known, new = self.enrolled_images.get(name, ()), self._new_images(name, sources)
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
        name = self.people[index_of(person, self.people)]
        if len(self.people) == 1:
            raise InputError(f"{name} is the only person left; delete the model instead")
        gallery = self.gallery.without(name)
        if name in map(normal, self.config.dataset.people):  # The saved config would keep it.
            unnamed = load_config(self.config, {"dataset.people": []})
            gallery = replace(gallery, recognizer=recognizer_for(unnamed))
        return replace(
            self,
            gallery=gallery,
            enrolled_images={key: own for key, own in self.enrolled_images.items() if key != name},
            newcomers=self.newcomers - {name},
            changes=self.changes + 1,
        )

    def read(self, images: Sources) -> LazyImages:
        """The pixels that the model works from."""
        return LazyImages(as_sequence(images), colour=self.gallery.recognizer.needs_colour)

    def _scores(self, images: Sequence[Image], jobs: int = 1) -> Floats:
        if not images:
            return np.empty((0, len(self.people)), np.float32)
        return self.gallery.score(FeatureCache(self.gallery.recognizer, images, jobs), jobs=jobs)

    def _new_images(self, name: str, sources: Sequence[Source]) -> dict[str, Image]:
        """By digest, the images that a person does not have yet."""
        owners = {digest: owner for owner, own in self.enrolled_images.items() for digest in own}
        new = {}
        for index, image in enumerate(self.read(sources)):
            digest, label = image_digest(image), source_name(sources, index)
            if digest in self.enrolled_images.get(name, ()):
                continue
            if digest in owners:
                raise InputError(f"{label} is already enrolled as {owners[digest]}")
            if are_blank([image])[0]:
                raise InputError(f"{label} is blank")
            new[digest] = image
        return new

    def _thresholds(
        self, rate: float | None, threshold: float | None, claimed: slice = slice(None)
    ) -> Floats:
        templates = np.bincount(self.gallery.owners)[claimed]
        newcomers = np.array([person in self.newcomers for person in self.people[claimed]])
        return thresholds_for(self.calibration, templates, newcomers, rate, threshold)
