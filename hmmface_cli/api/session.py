"""What `evaluate`, `compare`, `sweep` and `reproduce` share: databases, protocols and timing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hmmface_cli.config.base import DEFAULT_SPLIT, Config
from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.core.progress import Bars, showing
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.datasets.pairs import own_pairs, read_pairs
from hmmface_cli.evaluation.background import check_apart
from hmmface_cli.evaluation.experiments import Experiment, Workers, run_experiments
from hmmface_cli.evaluation.judging import stranger_count
from hmmface_cli.evaluation.pairs import PairFolds
from hmmface_cli.evaluation.results import Evaluation
from hmmface_cli.evaluation.splits import Splits, make_splits, split_text
from hmmface_cli.kernels import compilation
from hmmface_cli.preprocessing.faces import with_faces
from hmmface_cli.recognizers.recognizer import recognizer_for
from hmmface_cli.reports.summaries import Overheads

Database: TypeAlias = str | Path | Dataset


@dataclass
class Session:
    """The options of one call, and the databases that it has read."""

    workers: Workers
    seed: int = 0
    split: str | None = None
    pairs: str | Path | None = None
    restricted: bool = False
    background: Database | None = None
    bars: Bars | None = None
    _datasets: dict[tuple[Any, ...], Dataset] = field(default_factory=dict)
    _faces: dict[tuple[Any, ...], Dataset] = field(default_factory=dict)
    _reading: float = 0.0
    _compiled_before: float = field(default_factory=lambda: compilation.seconds)

    def __post_init__(self) -> None:
        if self.split is not None and self.pairs is not None:
            raise InputError("--pairs: the list is the whole protocol, so leave out --split")
        if self.restricted and self.background is not None:
            raise InputError("--restricted learns from the pairs alone, so leave out --background")
        self._protocol = cache(self._new_protocol)

    @contextmanager
    def progress(self, label: str) -> Iterator[Progress | None]:
        if self.bars is None:
            yield None
        else:
            with self.bars(label) as progress, showing(self.bars):
                yield progress

    def dataset(self, database: Database, config: Config) -> Dataset:
        """Return a database as a config needs it: with photographs cut down to their faces."""
        pictures, image = self.pictures(database, config), config.image
        colour = recognizer_for(config).needs_colour
        key = pictures, image.crop, image.eye_distance, image.registered, colour
        if key not in self._faces:
            with self.progress("Finding faces") as progress:
                self._faces[key] = with_faces(pictures, image, colour, self.workers.jobs, progress)
        return self._faces[key]

    def pictures(self, database: Database, config: Config) -> Dataset:
        """Return a database as its files hold it, which is read once."""
        if isinstance(database, Dataset):
            return database
        colour = recognizer_for(config).needs_colour
        key = database, config.dataset, colour
        if key not in self._datasets:
            started = time.perf_counter() - compilation.seconds
            with self.progress(f"Reading {database}") as progress:
                self._datasets[key] = load_dataset(
                    database,
                    config.dataset,
                    colour=colour,
                    jobs=self.workers.jobs,
                    progress=progress,
                )
                self._datasets[key].fingerprints  # noqa: B018 (a large database is first read here)
            self._reading += time.perf_counter() - compilation.seconds - started
        return self._datasets[key]

    def experiment(
        self, database: Database, config: Config, split: str | None = None
    ) -> Experiment:
        """Return the experiment of a config on a database. `split` outranks the session's."""
        dataset, split = self.dataset(database, config), split or self.split
        pairs = self.pairs
        if pairs is not None and split is not None:
            raise InputError("--pairs: the list is the whole protocol, and has no split to vary")
        if pairs is None and split is None and config.split == DEFAULT_SPLIT:
            pairs = own_pairs(dataset)
        if self.restricted and pairs is None:
            raise InputError("--restricted: applies only to pairs; give --pairs FILE")
        background = None
        if self.background is not None:
            plain = config.model_copy(update={"dataset": DatasetConfig()})
            if config.image.crop == "auto" and dataset is not self.pictures(database, config):
                cut_alike = config.image.model_copy(update={"crop": "face"})
                plain = plain.model_copy(update={"image": cut_alike})
            background = self.dataset(self.background, plain)
        text = None if pairs else split_text(config, dataset, split)
        splits = self._protocol(dataset, text, pairs, background)
        return Experiment(config, dataset, splits, self.seed, background)

    def evaluations(
        self, label: str, experiments: list[Experiment], metrics: bool, strangers: int | None = None
    ) -> list[Evaluation]:
        """Run experiments in full detail."""

        def detailed(experiment: Experiment) -> Experiment:
            splits, held_out = experiment.splits, None
            if isinstance(splits, PairFolds) and strangers is not None:
                raise InputError("--strangers: pairs have no gallery to hold people out of")
            if isinstance(splits, Splits) and (metrics or strangers is not None):
                held_out = stranger_count(experiment.dataset, splits[0], strangers)
            return experiment._replace(details=True, strangers=held_out)

        with self.progress(label) as progress:
            return run_experiments(list(map(detailed, experiments)), self.workers, progress)

    @property
    def overheads(self) -> Overheads:
        return Overheads(self._reading, compilation.seconds - self._compiled_before)

    @property
    def inputs(self) -> list[str]:
        """The files that a report must not replace."""
        names = [self.split, self.pairs, *(database for database, *_ in self._datasets)]
        return [str(name) for name in names if name]

    def _new_protocol(
        self, dataset: Dataset, split: str | None, pairs: Any, background: Dataset | None
    ) -> Splits | PairFolds:
        splits: Splits | PairFolds
        if split is None:
            name = str(self.pairs or Path(pairs).name)
            splits = PairFolds(name, read_pairs(pairs, dataset), dataset, self.restricted)
            tested = splits.images(with_background=False) if background else splits.probes
        else:
            splits = make_splits(split, dataset, self.seed)
            tested = splits.probes if background else np.arange(0)
        if background is not None:
            check_apart(dataset, tested, background)
        return splits
