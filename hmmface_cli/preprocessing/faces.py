"""The stage from pictures to faces: `image.crop: face` and `auto`."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from hmmface_cli.config.image import ImageConfig
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress, parallel_map
from hmmface_cli.core.indices import evenly_spaced, runs_of
from hmmface_cli.datasets.dataset import GALLERY, PROBE, Dataset
from hmmface_cli.io.images import WORKING_SIDE, Picture, load_picture
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.io.video import Frame
from hmmface_cli.preprocessing.depth import filled, shaded
from hmmface_cli.preprocessing.detection import (
    CANDIDATE,
    Box,
    Detection,
    Pose,
    detect,
    detect_faint,
    overlap,
    refine,
    warp,
)
from hmmface_cli.preprocessing.framing import EYE_PIXELS, SAMPLE, Framing, is_crop, measure_framing
from hmmface_cli.preprocessing.resizing import resize

SEARCH_SIDE = 700
"""A large picture is searched at no less than this shorter side, and read again for small faces."""
LARGEST_CROP = 256

CLEAR_LEAD = 2
"""How many times more prominent than any other the main face of a picture is."""

SECONDS_BETWEEN_FRAMES = 0.2
LONGEST_GAP = 5
"""A track ends when so many of the frames that are looked at have not shown its face."""
FRAMES_PER_TRACK = 32
SAME_FACE = 0.6
"""The least correlation of a face's edges from one frame to the next. A cut gives less."""

_log = logging.getLogger(__name__)


class Reader(Protocol):
    """Reads one picture, halved for as long as its shorter side stays at least `side`."""

    def __call__(self, *, colour: bool, side: int | None) -> Picture: ...


class Face(NamedTuple):
    """A face in a picture, or its track through a clip."""

    images: tuple[Image, ...]
    """Its crop, or those of some of its frames."""
    box: Box
    """In pixels of the input; for a track, in its first frame."""
    prominence: float = 1
    """Higher for a larger, more central or longer seen face."""
    frames: tuple[int, int] | None = None
    """A track's first and last frame, counted from 0."""
    detected: bool = True
    """False for a picture that was taken whole."""


@dataclass(frozen=True)
class FaceFinder:
    """Cuts the faces out of pictures, as one model or one trial needs them.

    Parameters
    ----------
    framing
        How faces are cut out. With None, every picture is taken whole.
    expects_crops
        Whether a picture that already looks like such a crop is taken whole, with no detector.
    colour
        Whether faces keep their colour.
    paired
        Whether there are two modalities, in which faces may be faint.
    depth
        The modality that is depth maps, if one is. Their faces are shaded pictures.
    registered
        Whether those faces keep their levels instead, and are cut as their paired pictures are.
    """

    framing: Framing | None = None
    expects_crops: bool = False
    colour: bool = False
    paired: bool = False
    depth: int | None = None
    registered: bool = False

    @staticmethod
    def for_dataset(dataset: Dataset, config: ImageConfig, *, colour: bool) -> "FaceFinder":
        """Return the finder that `image.crop` asks for. Here `auto` is decided.

        A named database is framed as its makers meant, unless it is for `faces_only`.
        """
        names = [name.casefold() for name in dataset.modality_names or ()]
        depth = names.index("depth") if "depth" in names else None
        crop = "face" if dataset.faces_only and config.crop != "head" else config.crop
        if crop not in ("face", "auto"):
            return FaceFinder(colour=colour)
        wanted = Framing.around_face(config.eye_distance)
        if crop == "auto" and depth is None:
            like_gallery = dataset.in_modality(np.arange(len(dataset.labels)), GALLERY)
            sample = dataset.take(like_gallery[evenly_spaced(len(like_gallery), SAMPLE)])
            framing = measure_framing(sample.images, wanted)
            if framing or dataset.named:
                return FaceFinder(framing, expects_crops=True, colour=colour)
        return FaceFinder(wanted, False, colour, bool(names), depth, config.registered)

    @property
    def always_detects(self) -> bool:
        return self.framing is not None and not self.expects_crops

    def needs_detector(self, dataset: Dataset) -> bool:
        """Return whether a dataset's pictures must be cut, judging by a sample of them."""
        if self.framing is None or self.always_detects:
            return self.always_detects
        sample = dataset.take(evenly_spaced(len(dataset.labels), SAMPLE)).images
        return sum(map(self._takes_whole, sample)) < len(sample) / 2

    def in_picture(self, read: Reader, modality: int = PROBE) -> list[Face]:
        """Return a picture's faces, the most prominent first."""
        if not self.always_detects:
            picture = read(colour=self.colour, side=WORKING_SIDE)
            if self._takes_whole(picture.image):
                return [
                    Face((picture.image,), (0, 0, picture.width, picture.height), detected=False)
                ]
        return _by_prominence(self._faint(read, modality) if self.paired else self._detected(read))

    def in_clip(self, frames: Iterable[Frame]) -> list[Face]:
        """Return a clip's tracks, the most prominent first. Five frames a second are looked at."""
        tracks: list[_Track] = []
        open_tracks: list[_Track] = []
        for look, (number, image) in enumerate(_sampled(frames)):
            free = open_tracks = [
                track for track in open_tracks if look - track.look <= LONGEST_GAP
            ]
            for face in self.in_picture(partial(load_picture, image)):
                track = max(free, key=lambda track: track.likeness(face), default=None)
                if track is None or track.likeness(face) < SAME_FACE:
                    track = _Track(face, number)
                    tracks.append(track)
                    open_tracks = [*open_tracks, track]
                track.add(face, number, look)
                free = [other for other in free if other is not track]
        return _by_prominence(track.face() for track in tracks)

    def in_dataset(
        self, dataset: Dataset, jobs: int = 1, progress: Progress | None = None
    ) -> list[list[Face]]:
        """Return the faces in each of a dataset's pictures, cut from the originals.

        Each picture of a paired database is taken to show one face, so that no pair is broken.
        """
        guides = _guides(dataset, self.depth) if self.registered and self.depth is not None else {}

        def find(index: int) -> list[Face]:
            read = partial(dataset.original, index)
            if not self.paired or dataset.modalities is None:
                return self.in_picture(read, GALLERY)
            guide = partial(dataset.original, guides[index]) if index in guides else None
            return [*self._faint(read, dataset.modalities[index], guide, sole=True)]

        found = []
        for faces in parallel_map(find, range(len(dataset.labels)), jobs):
            found.append(faces)
            if progress:
                progress(len(found), len(dataset.labels))
        if sum(map(bool, found)) < len(found) / 2:
            raise InputError(
                f"{dataset.name}: most pictures show no face that the detector can find;"
                " to take them whole, train with --set image.crop=none"
            )
        return found

    def main_faces(
        self, dataset: Dataset, jobs: int = 1, progress: Progress | None = None
    ) -> Dataset:
        """Return the dataset with each picture's most prominent face in its place.

        No label is used. A picture with no face stays whole, so that splits keep their meaning.
        """
        if not self.needs_detector(dataset):
            return dataset
        found = self.in_dataset(dataset, jobs, progress)
        if missing := [file for file, faces in zip(dataset.files, found, strict=True) if not faces]:
            _log.warning(
                "No face was found in %d of the pictures, such as %s; they are taken whole.",
                *(len(missing), missing[0]),
            )
        images = [
            faces[0].images[0] if faces else dataset.images[i] for i, faces in enumerate(found)
        ]
        return replace(dataset, images=images, sources=None, faces_only=False)

    def _takes_whole(self, image: Image) -> bool:
        return self.framing is None or is_crop(image, self.framing)

    def _faint(
        self, read: Reader, modality: int, guide: Reader | None = None, *, sole: bool = False
    ) -> Iterator[Face]:
        """Yield the faces in a picture of either modality, or the `sole` one that it must have."""
        assert self.framing is not None
        is_depth = modality == self.depth
        picture = read(colour=not is_depth, side=SEARCH_SIDE)
        view = shaded(picture.image) if is_depth else picture.image
        found = detect_faint(guide(colour=True, side=SEARCH_SIDE).image if guide else view)
        likely = [each for each in found if each.confidence >= CANDIDATE]
        for box, pose, *_ in (found[:1] or [_central(view)]) if sole else likely:
            if is_depth and self.registered:
                known = _cut((picture.image > 0).astype(np.float32), pose, self.framing) > 0.5
                yield self._face(
                    _cut(filled(picture.image), pose, self.framing) * known, box, picture
                )
            else:
                yield self._face(_cut(view, pose, self.framing), box, picture)

    def _face(self, crop: Image, box: Floats, picture: Picture) -> Face:
        size = np.array([picture.width, picture.height])
        corners = (box.reshape(2, 2) * picture.scale).clip(0, size)
        off_centre = np.square(corners.mean(axis=0) / size - 0.5).sum()
        prominence = math.sqrt(np.diff(corners, axis=0).prod()) * math.exp(-4 * off_centre)
        box_in_file = tuple(corners.round().astype(int).ravel().tolist())
        return Face((crop if self.colour else to_grey(crop),), box_in_file, prominence)

    def _detected(self, read: Reader) -> Iterator[Face]:
        """Detect on a reduced picture, and crop from one that has all the detail a crop holds."""
        assert self.framing is not None
        picture = source = read(colour=True, side=SEARCH_SIDE)
        if not np.ptp(picture.image[::4, ::4]) or not (candidates := detect(picture.image)):
            return
        shortfall = EYE_PIXELS / min(abs(candidate.pose.axis) for candidate in candidates)
        if shortfall > 1.25 and picture.image.shape[1] < picture.width:
            source = read(colour=True, side=int(min(picture.image.shape[:2]) * shortfall / 1.25))
        for box, rough, confidence, _ in candidates:
            rough = rough.scaled(picture.scale[0] / source.scale[0])
            if pose := refine(source.image, rough, confidence):
                yield self._face(_cut(source.image, pose, self.framing), box, picture)


def with_faces(
    dataset: Dataset,
    config: ImageConfig,
    colour: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Dataset:
    """Return a dataset as a trial needs it: with faces in place of photographs.

    That is the dataset itself unless `config.crop` is `face`, or is `auto` and finds photographs.
    """
    if config.crop == "auto" and dataset.named and not dataset.faces_only:
        return dataset
    finder = FaceFinder.for_dataset(dataset, config, colour=colour)
    return finder.main_faces(dataset, jobs, progress) if finder.always_detects else dataset


def has_main_face(faces: Sequence[Face]) -> bool:
    """Return whether the first of a picture's faces is the only one, or far the most prominent."""
    return bool(faces) and all(faces[0].prominence >= CLEAR_LEAD * f.prominence for f in faces[1:])


def _central(image: Image) -> Detection:
    """Return where a portrait has its face, for want of a detection."""
    rows, columns = image.shape[:2]
    pose = Pose(complex(columns, rows) / 2, min(rows, columns) / 5)
    return Detection(np.array([0, 0, columns, rows]), pose, 0, np.full(5, pose.centre))


def _guides(dataset: Dataset, depth: int) -> dict[int, int]:
    """Return the picture that was taken with each depth map: a person's first with their first."""
    guides: dict[int, int] = {}
    for run in runs_of(dataset.labels):
        own = np.arange(run.start, run.stop)
        maps, pictures = (dataset.in_modality(own, side).tolist() for side in (depth, 1 - depth))
        shapes = [[dataset.images[n].shape[:2] for n in side] for side in (maps, pictures)]
        if maps and pictures and shapes[0] != shapes[1]:
            raise InputError(
                f"{dataset.name}: each depth map of {dataset.person_of(run.start)} needs a picture"
                " of the same size, taken at the same moment"
            )
        guides.update(zip(maps, pictures, strict=False))
    return guides


def _by_prominence(faces: Iterable[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: -face.prominence)


def _cut(image: Image, pose: Pose, framing: Framing) -> Image:
    shrink = max(max(framing.rows, framing.columns) / LARGEST_CROP, 1)
    rows, columns = round(framing.rows / shrink), round(framing.columns / shrink)
    step = pose.axis / (framing.eye_distance * columns)
    corner = pose.centre - step * complex(columns / 2, framing.centre * rows)
    return warp(image, corner, step, (rows, columns))


def _sampled(frames: Iterable[Frame]) -> Iterator[tuple[int, Image]]:
    """Yield the first frame, the last and some between, with their numbers."""
    wait, skipped = 0.0, []
    for number, (image, seconds) in enumerate(frames):
        skipped = [(number, image)]
        if wait < 1e-6:
            yield skipped.pop()
            wait = SECONDS_BETWEEN_FRAMES
        wait -= seconds
    yield from skipped


@dataclass(eq=False)
class _Track:
    """A face that is followed from frame to frame, by its place and its looks."""

    latest: Face
    first: int
    last: int = 0
    look: int = 0
    seen: int = 0
    stride: int = 1
    kept: list[Face] = field(default_factory=list)

    def likeness(self, face: Face) -> float:
        if overlap(self.latest.box, face.box) < 0.2:
            return 0
        pair = np.array([resize(to_grey(one.images[0]), 16, 16) for one in (self.latest, face)])
        before, now = (pair[:, 1:, 1:] - pair[:, :-1, :-1]).reshape(2, -1)
        return float((before @ now + 1) / math.sqrt((before @ before + 1) * (now @ now + 1)))

    def add(self, face: Face, frame: int, look: int) -> None:
        """Keep evenly spread frames, however long the track grows."""
        if self.seen % self.stride == 0:
            self.kept.append(face)
        if len(self.kept) > FRAMES_PER_TRACK:
            self.kept, self.stride = self.kept[::2], 2 * self.stride
        self.latest, self.last, self.look, self.seen = face, frame, look, self.seen + 1

    def face(self) -> Face:
        prominence = self.seen * float(np.mean([face.prominence for face in self.kept]))
        images = tuple(face.images[0] for face in self.kept)
        return self.kept[0]._replace(
            images=images, prominence=prominence, frames=(self.first, self.last)
        )
