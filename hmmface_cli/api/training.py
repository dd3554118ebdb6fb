"""From a database to a model."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.degrade import DegradeConfig
from hmmface_cli.config.loading import Source, load_config
from hmmface_cli.config.presets import DEFAULT_PRESET, PHOTO_PRESET
from hmmface_cli.config.section import validate
from hmmface_cli.core.arrays import Integers
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress, thread_count
from hmmface_cli.core.indices import places_in_runs
from hmmface_cli.datasets import loading
from hmmface_cli.datasets.catalogue import database_name
from hmmface_cli.datasets.dataset import GALLERY, Dataset, Split
from hmmface_cli.evaluation.background import cached, check_apart
from hmmface_cli.evaluation.splits import single_split, split_text
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.gallery import Background, Gallery
from hmmface_cli.gallery.kept_faces import thumbnail
from hmmface_cli.gallery.names import check_distinct
from hmmface_cli.preprocessing.faces import FaceFinder, has_main_face
from hmmface_cli.recognizers.recognizer import AnyRecognizer, recognizer_for

LARGE_BACKGROUND, IMAGES_EACH = 4000, 8
"""Of a background with more images, only so many of each person who has several are used."""

MANY_PEOPLE = 100
"""In a larger database, a person with no usable picture is left out and does not stop training."""

_log = logging.getLogger(__name__)


def load_dataset(
    source: str | Path, *, colour: bool = False, jobs: int = 1, **settings: Any
) -> Dataset:
    """A named database, or a folder, archive, CSV list or `.mat` file.

    `settings` are the keys of a config's `dataset` section.

    >>> len(load_dataset("demo", people=3, images=2).images)
    6
    """
    config = validate(DatasetConfig, settings)
    return loading.load_dataset(source, config, colour=colour, jobs=thread_count(jobs))


def default_preset(database: str | Path | Dataset) -> str:
    """Return the preset that `train` uses unless it is given one."""
    is_path = not isinstance(database, Dataset) and not database_name(database)
    return PHOTO_PRESET if is_path else DEFAULT_PRESET


def train(
    database: str | Path | Dataset,
    config: Source | None = None,
    *,
    split: str | None = None,
    background: str | Path | Dataset | None = None,
    seed: int = 0,
    closed_set: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> FaceModel:
    """Train a model, and calibrate its thresholds for strangers.

    Parameters
    ----------
    database : str, Path or Dataset
        A name or a path is read as the config's `dataset` section says, and a `Dataset` is taken
        as it is.
    config : str, Path, mapping or Config, optional
        As for `load_config`. By default "best" for a path, and otherwise "paper".
    split : str, optional
        Which images to train on. By default a named database uses the config's split, and any
        other every image, or its own gallery if it has one.
    background : str, Path or Dataset, optional
        A database of other people, on which the method is fitted and calibrated.
    seed : int
        The seed of a random split.
    closed_set : bool
        Whether to skip calibration.
    jobs : int, optional
        Cores to use: one by default, and -1 for all.
    progress : callable, optional
        Called with the number of images read and in all.

    Returns
    -------
    FaceModel

    Examples
    --------
    >>> train(load_dataset("demo", people=3), "lbph")
    <FaceModel of 3 people (lbph, synthetic)>
    """
    source, jobs = default_preset(database) if config is None else config, thread_count(jobs)
    config = load_config(source)
    recognizer = recognizer_for(config)
    if not recognizer.reads_pixels:
        raise InputError(
            f"method {config.method} reads a file and no pictures, so a model of it could name"
            " nobody new. Use eval, or make the other tool a plug-in"
        )

    if config.degrade != DegradeConfig():
        raise InputError("degrade: changes only the probes of an evaluation, so train takes none")

    def loaded(database: str | Path | Dataset, settings: DatasetConfig) -> Dataset:
        if isinstance(database, Dataset):
            return database
        colour = recognizer.needs_colour
        return loading.load_dataset(database, settings, colour=colour, jobs=jobs, progress=progress)

    dataset = loaded(database, config.dataset)
    if dataset.named and not isinstance(database, Dataset):
        split = split_text(config, dataset, split)
    if split is not None:
        dataset = replace(dataset, protocol=single_split(split, dataset, seed, tested=False))
        recognizer = recognizer_for(config.model_copy(update={"split": split}))
    elif dataset.modalities is not None:
        dataset = replace(dataset, protocol=None)
    if dataset.protocol is not None:
        dataset = dataset.take(np.union1d(dataset.protocol.background, dataset.protocol.gallery))
    if not dataset.named:
        _check_labels(dataset)
    others = None if background is None else loaded(background, DatasetConfig())
    model = train_model(recognizer, dataset, others, closed_set, jobs, progress)
    return replace(model, preset=Path(source).name if isinstance(source, str | Path) else None)


def train_model(
    recognizer: AnyRecognizer,
    pictures: Dataset,
    background: Dataset | None = None,
    closed_set: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> FaceModel:
    """Find the faces in some pictures, and train on their protocol or else on all of them."""
    finder = FaceFinder.for_dataset(
        pictures, recognizer.config.image, colour=recognizer.needs_colour
    )
    faces = pictures
    if finder.needs_detector(pictures):
        pictures, faces = _owners_faces(finder, pictures, jobs, progress)
    split = _roles(faces)
    if background is None:
        gallery = Gallery.train(recognizer, faces, split, closed_set=closed_set, jobs=jobs)
    else:
        split = split._replace(background=split.background[:0])
        background = _useful_part(background)
        check_apart(pictures, split.gallery, background, "enrolled")
        fitted = _fitted(recognizer, finder, background, jobs, progress)
        gallery = Gallery.on_background(recognizer, fitted, faces, split.gallery)

    def digests(images: Integers) -> dict[str, tuple[str, ...]]:
        named, by_person = set(gallery.people), defaultdict(list)
        for image in np.sort(images):
            person = pictures.person_of(image)
            by_person[person if person in named else ""].append(pictures.digests[image])
        return {person: tuple(own) for person, own in by_person.items()}

    enrolled, learnt = digests(split.gallery), digests(split.background)
    own = pictures.take(np.sort(split.gallery))
    thumbnails = dict(zip(own.digests, map(thumbnail, own.images), strict=True))
    return FaceModel(gallery, finder, enrolled, learnt, thumbnails, synthetic=faces.synthetic)


def _check_labels(dataset: Dataset) -> None:
    """Refuse what `enroll` would: names that differ in case, and one picture of two people."""
    check_distinct(dataset.people)
    first: dict[str, int] = {}
    for image, digest in enumerate(dataset.digests):
        if dataset.labels[other := first.setdefault(digest, image)] != dataset.labels[image]:
            raise InputError(
                f"{dataset.name}: {dataset.files[other]} and {dataset.files[image]} are one picture"
                " under two people; remove one, or crop each to its person"
            )


def _roles(dataset: Dataset) -> Split:
    images = np.arange(len(dataset.labels))
    return dataset.protocol or Split(images, dataset.in_modality(images, GALLERY), images[:0])


def _owners_faces(
    finder: FaceFinder, pictures: Dataset, jobs: int, progress: Progress | None
) -> tuple[Dataset, Dataset]:
    """Return the pictures in which it is clear whose face is meant, and those faces."""
    found = finder.in_dataset(pictures, jobs, progress)
    clear = [image for image, faces in enumerate(found) if has_main_face(faces)]

    def remark(what: str, images: Sequence[int]) -> None:
        names = ", ".join(pictures.files[image] for image in images[:5])
        if images:
            _log.warning(
                "%s: %s%s.", what, names, f" and {len(images) - 5:,} more" * (len(images) > 5)
            )

    groups = [image for image, faces in enumerate(found) if len(faces) > 1]
    remark("Left out, as no face was found", [n for n, faces in enumerate(found) if not faces])
    remark("Left out, as they show several faces", sorted(set(groups) - set(clear)))
    remark("Several faces, of which the largest is taken", sorted(set(groups) & set(clear)))
    lost = np.setdiff1d(pictures.labels, pictures.labels[clear])
    if len(lost) and len(pictures.people) <= MANY_PEOPLE:
        raise InputError(
            f"{pictures.name}: no picture of {pictures.people[lost[0]]} shows one clear face;"
            " add one that does, or crop theirs"
        )
    remark("Their people are left out too", np.flatnonzero(np.isin(pictures.labels, lost)).tolist())
    pictures = pictures.take(clear)
    return pictures, replace(pictures, images=[found[image][0].images[0] for image in clear])


def _useful_part(background: Dataset) -> Dataset:
    labels = background.labels
    if len(labels) <= LARGE_BACKGROUND or np.bincount(labels).max() == 1:
        return background
    useful = (np.bincount(labels)[labels] > 1) & (places_in_runs(labels) < IMAGES_EACH)
    return background.take(np.flatnonzero(useful))


def _fitted(
    recognizer: AnyRecognizer,
    finder: FaceFinder,
    background: Dataset,
    jobs: int,
    progress: Progress | None,
) -> Background:
    """Fit and calibrate on other people, whose faces are framed as the gallery's are."""

    def fit() -> Background:
        faces = replace(finder.main_faces(background, jobs, progress), protocol=None)
        return Gallery.train(recognizer, faces, _roles(faces), jobs=jobs).background

    return cached(f"background {finder}", recognizer, background, fit)
