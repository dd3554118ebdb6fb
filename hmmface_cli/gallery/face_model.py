"""A model as its user holds it: pictures and clips go in, and names come out."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Booleans, Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress, thread_count
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.datasets.dataset import GALLERY, PROBE, Dataset, image_digest
from hmmface_cli.gallery.appearance import are_blank
from hmmface_cli.gallery.gallery import Gallery
from hmmface_cli.gallery.kept_faces import are_copies, thumbnail
from hmmface_cli.gallery.matches import Candidate, Match, Verdict
from hmmface_cli.gallery.names import index_of, name_to_enroll
from hmmface_cli.io.images import load_image, load_picture, read_each
from hmmface_cli.io.video import is_clip, read_frames
from hmmface_cli.preprocessing.faces import Face, FaceFinder, has_main_face

PICTURES_AT_ONCE = 256
FRAMES_ENROLLED = 5

Source: TypeAlias = str | Path | ArrayLike
"""A picture or a clip's file, a Pillow image, or pixels: (rows, columns[, RGB or RGBA])."""

Sources: TypeAlias = Source | Iterable[Source]

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class FaceModel:
    """A trained model. It never changes: `enroll` and `forget` return a new one.

    `train` and `load_model` make one. Its methods take images as files of pictures or clips,
    Pillow images, or arrays of grey, RGB or RGBA pixels, of any size.

    Attributes
    ----------
    people : tuple of str
        Everybody whom it can name.
    config : Config
        The settings that it was trained with.
    preset : str or None
        The name of the preset, plug-in or file that those started from.

    Examples
    --------
    >>> from hmmface_cli import load_dataset, train
    >>> faces = load_dataset("demo", people=8)
    >>> model = train(faces, "lbph", split="first:5")
    >>> model.identify(faces.images[9], closed_set=True)[0].person
    'p1'
    """

    gallery: Gallery
    finder: FaceFinder
    enrolled_images: Mapping[str, tuple[str, ...]]
    """The digests of the images in each person's templates."""
    background_images: Mapping[str, tuple[str, ...]]
    """Those from which the shared part was learnt, by person, or under "" if unnamed."""
    thumbnails: Mapping[str, Image]
    """Of the enrolled images, by digest."""
    synthetic: bool
    preset: str | None = None
    changes: int = 0
    """Enrolments and removals since training."""

    def __repr__(self) -> str:
        kind = f"{self.config.method}, synthetic" if self.synthetic else self.config.method
        return f"<FaceModel of {len(self.people)} people ({kind})>"

    @property
    def config(self) -> Config:
        config: Config = self.gallery.model.recognizer.config
        return config

    @property
    def people(self) -> tuple[str, ...]:
        return self.gallery.people

    @cached_property
    def digests(self) -> frozenset[str]:
        """The digest of every image that the model has learnt from."""
        return frozenset(_all(self.background_images) + _all(self.enrolled_images))

    @property
    def training_images(self) -> int:
        """How many images it has learnt from, with duplicates counted apart."""
        return (_all(self.enrolled_images) | _all(self.background_images)).total()

    def score(self, images: Sources, *, jobs: int | None = None) -> Floats:
        """Score the main face of each image, or the whole image if no face is found.

        Parameters
        ----------
        images : image or iterable of images
        jobs : int, optional
            Cores to use: one by default, and -1 for all.

        Returns
        -------
        ndarray of shape (images, people)
            Higher for more alike.
        """
        sources, rows = as_sequence(images), [np.empty((0, len(self.people)), np.float32)]
        for found in self._faces_in_batches(sources, jobs):
            faces = [own[0] if own else self._whole(sources[index]) for index, own in found.items()]
            rows.append(self._scores(faces, thread_count(jobs)))
        return np.concatenate(rows)

    def identify(
        self,
        images: Sources,
        *,
        top: int = 1,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
        closed_set: bool = False,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> list[Match]:
        """Name every face, or call it a stranger's.

        Parameters
        ----------
        images : image or iterable of images
        top : int
            How many candidates to list for each face.
        false_accept_rate : float, optional
            The share of strangers' faces that may get a name; by default 0.02.
        threshold : float, optional
            Name faces that score above this instead.
        closed_set : bool
            Always name the best candidate instead.
        jobs : int, optional
            Cores to use: one by default, and -1 for all.
        progress : callable, optional
            Called with the number of images done and in all.

        Returns
        -------
        list of Match
            One for each face, or each track of a clip: in the order of the images, and the most
            prominent first. An image with no face has one too.
        """
        if top < 1:
            raise InputError(f"top should be at least 1, not {top}")
        if closed_set and (false_accept_rate, threshold) != (None, None):
            raise InputError("a closed set takes neither a threshold nor a false accept rate")
        thresholds = None if closed_set else self._thresholds(false_accept_rate, threshold)
        sources, matches = as_sequence(images), list[Match]()
        for found in self._faces_in_batches(sources, jobs):
            faces = [*chain.from_iterable(found.values())]
            blanks = [False] * len(faces) if closed_set else self._are_blank(faces)
            judged = zip(self._scores(faces, thread_count(jobs)), blanks, strict=True)
            for image, own in found.items():
                for face in own:
                    match = self._match(face, *next(judged), thresholds, top)
                    matches.append(match._replace(image=image))
                if not own:
                    matches.append(Match(None, None, None, (), blank=True, image=image))
            if progress:
                progress(image + 1, len(sources))
        return matches

    def verify(
        self,
        person: str,
        image: Source,
        *,
        false_accept_rate: float | None = None,
        threshold: float | None = None,
    ) -> Verdict:
        """Say whether any face in an image is a person's.

        Parameters
        ----------
        person : str
            One of `people`.
        image : image
        false_accept_rate : float, optional
            The share of false claims that may pass; by default 0.02.
        threshold : float, optional
            Accept a score above this instead.

        Returns
        -------
        Verdict
        """
        index, faces = index_of(person, self.people), self.faces_in(image)
        claimed = slice(index, index + 1)
        needed = self._thresholds(false_accept_rate, threshold, claimed, len(faces) or 1).item()
        if not faces:
            return Verdict(False, None, needed, blank=True)
        judged = zip(
            self._scores(faces)[:, index].tolist(), self._are_blank(faces), faces, strict=True
        )
        score, blank, face = max(judged, key=lambda each: (not each[1], each[0]))
        return Verdict(
            score > needed and not blank, score, needed, blank, None if blank else face.box
        )

    def enroll(self, person: str, images: Sources) -> "FaceModel":
        """Add a person, or more images of one. Nobody else's scores change.

        Parameters
        ----------
        person : str
            Their name.
        images : image or iterable of images
            Those that the person already has are passed over, so an enrolment can be repeated.

        Returns
        -------
        FaceModel

        Raises
        ------
        InputError
            If an image has no face, several and no clear owner, or is somebody else's; or if the
            images are so unlike the training pictures that no threshold would hold.
        """
        name, sources = name_to_enroll(person, self.people), as_sequence(images)
        if not name or not sources:
            raise InputError("an enrolment needs a person's name and at least one image")
        new, thumbnails = self._new_faces(name, sources)
        if not new:
            return self
        faces = list(new.values())
        if not self.gallery.can_judge(faces):
            raise InputError(
                f"the pictures of {name} differ too much from the model's training pictures, in"
                " framing, light or camera: strangers photographed like them would be named too."
                " Use pictures like the model's, or train again on everybody's pictures together"
            )
        if others := self._others_named(name, self.gallery.score(faces)):
            _log.warning("The model took some of these pictures for %s.", min(others))
        known = self.enrolled_images.get(name, ())
        return replace(
            self,
            gallery=self.gallery.enroll(name, faces),
            enrolled_images={**self.enrolled_images, name: (*known, *new)},
            thumbnails={**self.thumbnails, **thumbnails},
            changes=self.changes + 1,
        )

    def forget(self, person: str, *, jobs: int | None = None) -> "FaceModel":
        """Remove a person. If they took part in training, it is done again without them.

        Parameters
        ----------
        person : str
            One of `people`, and not the last.
        jobs : int, optional
            Cores to use: one by default, and -1 for all.

        Returns
        -------
        FaceModel
        """
        name = self.people[index_of(person, self.people)]
        if len(self.people) == 1:
            raise InputError(f"{name} is the only person left; delete the model instead")
        theirs = self.enrolled_images[name]
        background = {
            key: tuple(digest for digest in own if digest not in theirs)
            for key, own in self.background_images.items()
            if key != name
        }
        return replace(
            self,
            gallery=self.gallery.forget(name, thread_count(jobs)),
            enrolled_images={key: own for key, own in self.enrolled_images.items() if key != name},
            background_images=background,
            thumbnails={key: own for key, own in self.thumbnails.items() if key not in theirs},
            changes=self.changes + 1,
        )

    def faces_in(self, image: Source, index: int = 0, modality: int = PROBE) -> list[Face]:
        """Return the faces in a picture or the tracks in a clip, the most prominent first."""
        if isinstance(image, str | Path) and is_clip(str(image)):
            return self.finder.in_clip(read_frames(image))
        return self.finder.in_picture(partial(load_picture, image, index), modality)

    def has_seen(self, pictures: Dataset, faces: Dataset) -> Booleans:
        """Return which pictures the model has learnt from, even if they were saved again since.

        `faces` holds their main faces. Two pictures from a fixed camera differ only in those.
        """
        seen = np.isin(pictures.digests, list(self.digests))
        if not self.digests.issubset(pictures.digests):
            seen |= np.isin(pictures.digests_as_arrays, list(self.digests))
            copies = np.flatnonzero(are_copies(pictures.images, self.thumbnails.values()))
            if faces is not pictures and self.gallery.faces:
                copies = copies[self.gallery.faces.hold(faces.take(copies).images)]
            seen[copies] = True
        return seen

    def _faces_in_batches(
        self, sources: Sequence[Source], jobs: int | None
    ) -> Iterator[dict[int, list[Face]]]:
        """Yield the faces of some images at a time, by the image's index."""
        indices = range(len(sources))
        found = enumerate(
            read_each(lambda n: self.faces_in(sources[n], n), indices, thread_count(jobs))
        )
        while batch := dict(islice(found, PICTURES_AT_ONCE)):
            yield batch

    def _whole(self, image: Source) -> Face:
        return replace(self, finder=FaceFinder(colour=self.finder.colour)).faces_in(image)[0]

    def _scores(self, faces: Sequence[Face], jobs: int = 1) -> Floats:
        """Return (faces, people). A track scores the mean of its frames."""
        scores = self.gallery.score([image for face in faces for image in face.images], jobs)
        if len(scores) == len(faces):
            return scores
        ends = np.cumsum([len(face.images) for face in faces])
        return np.array([track.mean(axis=0) for track in np.split(scores, ends[:-1])])

    def _are_blank(self, faces: Sequence[Face]) -> list[bool]:
        """Check the pictures that were taken whole, of which no detector has said anything."""
        whole = np.array([not face.detected for face in faces], bool)
        if images := [face.images[len(face.images) // 2] for face in faces if not face.detected]:
            whole[whole] = self.gallery.are_blank(images)
        blanks: list[bool] = whole.tolist()
        return blanks

    def _match(
        self, face: Face, scores: Floats, blank: bool, thresholds: Floats | None, top: int
    ) -> Match:
        """A tie goes to the person enrolled first."""
        order = [int(scores.argmax())] if top == 1 else np.argsort(-scores, kind="stable")[:top]
        candidates = tuple(Candidate(self.people[index], float(scores[index])) for index in order)
        person, score = candidates[0]
        needed = None if thresholds is None else float(thresholds[order[0]])
        name = person if not blank and (needed is None or score > needed) else None
        box = None if blank else face.box
        return Match(name, score, needed, candidates, blank, box=box, frames=face.frames)

    def _thresholds(
        self,
        rate: float | None,
        threshold: float | None,
        claimed: slice = slice(None),
        faces: int = 1,
    ) -> Floats:
        if threshold is None:
            return self.gallery.thresholds(rate, claimed, faces)
        if rate is not None:
            raise InputError("give a threshold or a false accept rate, not both")
        if not np.isfinite(threshold):
            raise InputError(f"the threshold should be a finite number, not {threshold}")
        return np.full(len(self.people), float(threshold))[claimed]

    def _new_faces(
        self, name: str, sources: Sequence[Source]
    ) -> tuple[dict[str, Image], dict[str, Image]]:
        """Return, by digest, the faces that are new to a person, and their thumbnails."""
        owners = {digest: owner for owner, own in self.enrolled_images.items() for digest in own}
        new, thumbnails = {}, {}
        for index, source in enumerate(sources):
            label = str(source) if isinstance(source, str | Path) else f"image {index + 1}"
            face = self._main_face(name, self.faces_in(source, index, GALLERY), label)
            images = [face.images[n] for n in evenly_spaced(len(face.images), FRAMES_ENROLLED)]
            is_cut_out = face.detected and not face.frames
            pictures = (
                [load_image(source, index, colour=self.finder.colour)] if is_cut_out else images
            )
            for picture, image in zip(pictures, images, strict=True):
                if (digest := image_digest(picture)) in self.enrolled_images.get(name, ()):
                    continue
                if digest in owners:
                    raise InputError(f"{label} is already enrolled as {owners[digest]}")
                new[digest], thumbnails[digest] = image, thumbnail(picture)
        return new, thumbnails

    def _main_face(self, name: str, faces: Sequence[Face], label: str) -> Face:
        if not faces or (not faces[0].detected and are_blank(faces[0].images).any()):
            raise InputError(f"{label} shows no face")
        if len(faces) > 1:
            if not has_main_face(faces) or self._others_named(name, self._scores(faces[:1])):
                raise InputError(
                    f"{label} shows {len(faces)} faces, and it is not clear which is {name}'s;"
                    " crop it, or leave it out"
                )
            _log.warning(
                "%s shows %d faces; the largest is taken as %s's.", label, len(faces), name
            )
        return faces[0]

    def _others_named(self, name: str, scores: Floats) -> set[str]:
        """Return whom, apart from `name`, the default thresholds see in (faces, people) scores."""
        if self.gallery.calibration is None:
            return set()
        best = scores.argmax(axis=1)
        named = best[scores.max(axis=1) > self.gallery.thresholds()[best]]
        return {self.people[index] for index in named} - {name}


def _all(digests: Mapping[str, tuple[str, ...]]) -> Counter[str]:
    return Counter(chain.from_iterable(digests.values()))


def as_sequence(images: Any) -> Sequence[Any]:
    """Return several images as they are, and a single one in a list."""
    if isinstance(images, np.ndarray):
        is_single = images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (3, 4))
        return [images] if is_single else list(images)
    if isinstance(images, str | Path) or not isinstance(images, Iterable):
        return [images]
    return images if isinstance(images, Sequence) else list(images)
