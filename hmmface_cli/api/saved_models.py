"""Test a saved model on the images of a database that are new to it."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from hmmface_cli.api.session import Database, Session
from hmmface_cli.config.base import Config
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.judging import Judge
from hmmface_cli.evaluation.results import Details, Evaluation
from hmmface_cli.evaluation.splits import OWN, single_split
from hmmface_cli.evaluation.trial import Evaluator, columns_of, run_probes
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.model_file import load_model
from hmmface_cli.preprocessing.degradation import degraded
from hmmface_cli.recognizers.feature_cache import FeatureCache

UNSEEN = "unseen"
"""The split that is recorded when a model was tested on every image new to it."""


def evaluate_model(
    session: Session,
    source: str | Path | FaceModel,
    database: Database,
    overrides: Mapping[str, Any],
    metrics: bool,
) -> Evaluation:
    """The database is read with the model's own `dataset` keys, unless they are overridden."""
    model = source if isinstance(source, FaceModel) else load_model(source)
    config = load_config(model.config, overrides)
    keys = [f"dataset.{key}" for key in config.dataset.model_dump(exclude_defaults=True)]
    inherited = ", ".join(key for key in keys if key not in overrides)
    origin = f"With the model's own {inherited}, which --set can change"
    with naming(origin) if inherited else nullcontext():
        return _evaluation(session, model, config, session.pictures(database, config), metrics)


def _evaluation(
    session: Session, model: FaceModel, config: Config, dataset: Dataset, metrics: bool
) -> Evaluation:
    """People whom the model has not enrolled are the strangers of open-set identification."""
    split, seed, jobs = session.split, session.seed, session.workers.jobs
    if split is None and dataset.modalities is not None:
        split = OWN
    pictures, dataset = dataset, model.finder.main_faces(dataset, jobs)
    learnt, gallery = model.has_seen(pictures, dataset), model.gallery.model
    probes = np.arange(len(learnt)) if split is None else single_split(split, dataset, seed).probes
    probes = probes[~learnt[probes]]
    enrolled = columns_of(gallery, dataset)[probes] >= 0
    if not len(probes):
        raise InputError(f"{dataset.name}: no probe is left, as the model was trained on them all")
    if not enrolled.any():
        raise InputError(f"{dataset.name}: no new image is of a person whom the model has enrolled")

    recognizer = gallery.recognizer
    images = degraded(dataset, config.degrade, seed, recognizer.reads_pixels)
    features = FeatureCache.of(recognizer, images, jobs, needed=probes)
    evaluator = Evaluator(recognizer, dataset, features, duplicates=dataset.duplicate_groups)
    trial = run_probes(evaluator, gallery, probes, learnt, jobs=jobs, keep_scores=metrics)
    assert trial.answers is not None
    details = Details(dataset)
    details.add(trial.answers)
    if trial.scores:
        judge = Judge(1)
        judge.add(trial.scores, trial.scores)
        details.judgement = judge.judgement(len(np.unique(dataset.labels[probes[~enrolled]])))
    used = config.model_copy(update={"split": split or UNSEEN})
    counts = trial.counts()._replace(training_images=model.training_images)
    return Evaluation(used, dataset, seed, [counts], trial.probes, details)
