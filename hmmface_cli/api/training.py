"""From a database to a model."""

from pathlib import Path
from typing import Any

import numpy as np

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.loading import Source, load_config
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.config.section import validate
from hmmface_cli.core.arrays import take
from hmmface_cli.core.executor import Progress, thread_count
from hmmface_cli.datasets import loading
from hmmface_cli.datasets.catalogue import database_name
from hmmface_cli.datasets.dataset import GALLERY, Dataset, Split
from hmmface_cli.evaluation.calibration import calibrate
from hmmface_cli.evaluation.splits import single_split, split_text
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.recognizers import model as models
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.recognizer import AnyRecognizer, recognizer_for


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


def train(
    database: str | Path | Dataset,
    config: Source = DEFAULT_PRESET,
    *,
    split: str | None = None,
    seed: int = 0,
    closed_set: bool = False,
    jobs: int = 1,
    progress: Progress | None = None,
) -> FaceModel:
    """Train a model and calibrate its threshold, which `closed_set` skips.

    Without `split`, a database's name stands for the config's split of it, and a path or a
    `Dataset` for every image, or for its own gallery if it has one. The config's `dataset`
    section says how a name or a path is read; a `Dataset` is taken as it is.
    """
    config, jobs = load_config(config), thread_count(jobs)
    recognizer = recognizer_for(config)
    if isinstance(database, Dataset):
        dataset = database
    else:
        colour = recognizer.needs_colour
        dataset = loading.load_dataset(
            database, config.dataset, colour=colour, jobs=jobs, progress=progress
        )
        if database_name(database):
            split = split_text(config, dataset, split)
    if split is None:
        roles = _every_image(dataset)
    else:
        roles = single_split(split, dataset, seed)
        recognizer = recognizer_for(config.model_copy(update={"split": split}))
    return _trained(recognizer, *_without_probes(dataset, roles), closed_set=closed_set, jobs=jobs)


def _trained(
    recognizer: AnyRecognizer, dataset: Dataset, split: Split, *, closed_set: bool, jobs: int
) -> FaceModel:
    cache = FeatureCache.of(recognizer, dataset, jobs)
    gallery = models.train(recognizer, cache, dataset, split, jobs)
    enrolled: dict[str, list[str]] = {person: [] for person in gallery.people}
    for image in split.gallery:
        enrolled[dataset.person_of(image)].append(dataset.digests[image])
    background = set(map(dataset.person_of, split.background))
    return FaceModel(
        gallery,
        enrolled_images={person: tuple(digests) for person, digests in enrolled.items()},
        background_images=tuple(sorted(dataset.digests[image] for image in split.background)),
        newcomers=frozenset(gallery.people) - background,
        calibration=None if closed_set else calibrate(gallery, cache, dataset, split, jobs),
        synthetic=dataset.synthetic,
    )


def _every_image(dataset: Dataset) -> Split:
    if dataset.protocol is not None and dataset.modalities is None:
        return dataset.protocol
    images = np.arange(len(dataset.labels))
    return Split(images, dataset.in_modality(images, GALLERY), images[:0])


def _without_probes(dataset: Dataset, split: Split) -> tuple[Dataset, Split]:
    """So that no time goes on describing them."""
    used = np.union1d(split.background, split.gallery)
    rest = Dataset(
        dataset.name,
        dataset.people,
        images=[dataset.images[index] for index in used],
        labels=dataset.labels[used],
        files=[dataset.files[index] for index in used],
        modalities=take(dataset.modalities, used),
        synthetic=dataset.synthetic,
    )
    background, gallery = used.searchsorted(split.background), used.searchsorted(split.gallery)
    return rest, Split(background, gallery, used[:0])
