"""Results as JSON. Rates are fractions."""

from typing import Any

from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.metrics import QUOTED_FALSE_RATES, Curve
from hmmface_cli.evaluation.pairs import Decisions
from hmmface_cli.evaluation.results import Details, Evaluation, GroupRate

Document = dict[str, Any]


def evaluation_document(evaluation: Evaluation) -> Document:
    document = _headline(evaluation) | {
        "interval": evaluation.interval,
        "runs": [
            {"correct": trial.correct, "probes": trial.probes, "accuracy": trial.accuracy}
            for trial in evaluation.trials
        ],
        "timing": _timing(evaluation),
        "config": evaluation.config.model_dump(mode="json"),
        "seed": evaluation.seed,
        "dataset": dataset_document(evaluation.dataset),
    }
    if evaluation.background:
        document["background"] = evaluation.background
    if evaluation.details:
        document |= _details(evaluation.details, evaluation.dataset)
    if evaluation.pairs:
        document["pairs"] = _pairs(evaluation.pairs)
    if evaluation.pairs or evaluation.judgement:
        document["verification"] = (curve := evaluation.verification) and {
            "equal_error_rate": curve.equal_error_rate,
            "roc_area": curve.area,
            "true_accept_rate": _quoted(curve),
        }
    if judgement := evaluation.judgement:
        document["open_set"] = judgement.open_set and {
            "strangers": judgement.strangers,
            "identification_rate": _quoted(judgement.open_set),
        }
    return document


def flat_row(name: str, evaluation: Evaluation, setting: Document | None = None) -> Document:
    """Return the single numbers of an evaluation, after what tells it from others."""
    low, high = evaluation.interval
    row = {"name": name, "database": evaluation.dataset.name, **(setting or {})}
    row |= _headline(evaluation) | {"interval_low": low, "interval_high": high}
    if curve := evaluation.verification:
        row |= {"auc": curve.area, "equal_error_rate": curve.equal_error_rate}
    return row | _timing(evaluation)


def _headline(evaluation: Evaluation) -> Document:
    worst, best = evaluation.extremes
    figures = {
        "accuracy": evaluation.accuracy,
        "spread": evaluation.standard_deviation,
        "worst": worst,
        "best": best,
        "errors": evaluation.errors,
        "probes": evaluation.probes,
    }
    if evaluation.pairs:
        return figures | {
            "standard_error": evaluation.standard_error,
            "auc": evaluation.pairs.curve.area,
        }
    return figures | {
        "twin_probes": evaluation.duplicates,
        "accuracy_without_twins": evaluation.accuracy_without_duplicates,
    }


def _timing(evaluation: Evaluation) -> Document:
    return {
        "train_ms_per_image": evaluation.training_ms,
        "recognition_ms_per_image": evaluation.recognition_ms,
    }


def _pairs(decisions: Decisions) -> Document:
    folds = decisions.folds
    return {
        "file": folds.text,
        "folds": len(folds),
        "folds_share_people": folds.share_people,
        "restricted": folds.restricted,
    }


def dataset_document(dataset: Dataset) -> Document:
    return {
        "name": dataset.name,
        "people": len(dataset.people),
        "images": len(dataset.labels),
        "digest": dataset.digest,
        "synthetic": dataset.synthetic,
    }


def _details(details: Details, dataset: Dataset) -> Document:
    return {
        "cmc": details.cmc.tolist(),
        "per_person": [_group("person", rate) for rate in details.people],
        "per_condition": [_group("condition", rate) for rate in details.conditions],
        "mistakes": [
            {
                "file": dataset.files[image],
                "person": dataset.person_of(image),
                "mistaken_for": answer,
                "times": times,
            }
            for image, answer, times in details.mistakes
        ],
    }


def _group(kind: str, rate: GroupRate) -> Document:
    return {kind: rate.name, "correct": rate.correct, "probes": rate.probes, "accuracy": rate.rate}


def _quoted(curve: Curve) -> dict[str, float | None]:
    return {str(rate): curve.at(rate) for rate in QUOTED_FALSE_RATES}
