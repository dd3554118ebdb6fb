"""Evaluate a config, or a saved model, on a database."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress, parallel_map
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.details import Details
from hmmface_cli.evaluation.judging import Judge, stranger_count, without_strangers
from hmmface_cli.evaluation.results import Result
from hmmface_cli.evaluation.splits import OWN, make_splits, single_split, split_text
from hmmface_cli.evaluation.trials import Scores, Trial, columns_of, subject_of
from hmmface_cli.recognizers.recognizer import recognizer_for

if TYPE_CHECKING:
    from hmmface_cli.gallery.face_model import FaceModel


UNSEEN = "unseen"
"""The split that a result records when a model was tested on every image new to it."""


def evaluate(
    config: Config,
    dataset: Dataset,
    *,
    split: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    metrics: bool = False,
    strangers: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Train and test on each split.

    `metrics` adds verification, the score matrix and open-set identification, for which each
    split is trained once more without `strangers` people.
    """
    splits = make_splits(split_text(config, dataset, split), dataset, seed)
    held_out = stranger_count(dataset, splits[0], strangers) if metrics else 0
    subject = subject_of(recognizer_for(config), dataset, jobs)

    each = max(jobs // len(splits), 1)

    def run(index: int) -> tuple[Trial, Scores | None]:
        split = splits[index]
        trial = subject.trial(split, jobs=each, keep_scores=metrics)
        if not held_out:
            return trial, trial.scores
        split = without_strangers(dataset, split, held_out, seed, 0 if splits.folds else index)
        return trial, subject.trial(split, jobs=each, keep_scores=True).scores

    runs, details, judge = [], Details(dataset), Judge(len(splits) if splits.folds else 1)
    dataset.duplicate_groups  # noqa: B018 (found once, and not by every thread)
    for trial, with_strangers in parallel_map(run, range(len(splits)), jobs):
        runs.append(trial.run)
        details.add(trial)
        if trial.scores and with_strangers:
            judge.add(trial.scores, with_strangers)
        if progress:
            progress(len(runs), len(splits))
    details.judgement = judge.judgement(held_out) if metrics else None
    used = config.model_copy(update={"split": splits.text})
    return Result(used, dataset, seed, runs, int(np.count_nonzero(details.tested)), details)


def evaluate_model(
    model: "FaceModel",
    dataset: Dataset,
    *,
    split: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    metrics: bool = False,
    aliases: Sequence[str] | None = None,
) -> Result:
    """Test a model on the images, or a split's probes, from which it has not learnt.

    People whom it has not enrolled are the strangers of open-set identification. `aliases` are
    other digests by which the model may know the images.
    """
    if split is None and dataset.modalities is not None:
        split = OWN
    names = zip(dataset.digests, aliases or dataset.digests, strict=True)
    learnt = np.array([not model.digests.isdisjoint(digests) for digests in names])
    probes = np.arange(len(learnt)) if split is None else single_split(split, dataset, seed).probes
    probes = probes[~learnt[probes]]
    enrolled = columns_of(model.gallery, dataset)[probes] >= 0
    if not len(probes):
        raise InputError(f"{dataset.name}: no probe is left, as the model was trained on them all")
    if not enrolled.any():
        raise InputError(f"{dataset.name}: no new image is of a person whom the model has enrolled")
    subject = subject_of(model.gallery.recognizer, dataset, jobs)
    trial = subject.test(model.gallery, probes, learnt, jobs=jobs, keep_scores=metrics)
    details = Details(dataset)
    details.add(trial)
    if trial.scores:
        judge = Judge(1)
        judge.add(trial.scores, trial.scores)
        details.judgement = judge.judgement(len(np.unique(dataset.labels[probes[~enrolled]])))
    used = model.config.model_copy(update={"split": split or UNSEEN})
    run = trial.run._replace(training_images=model.training_images)
    return Result(used, dataset, seed, [run], run.probes, details)
