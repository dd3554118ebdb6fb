"""Results as JSON. Rates are fractions."""

from typing import Any

from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.details import Details, GroupRate, Judgement
from hmmface_cli.evaluation.metrics import QUOTED_FALSE_RATES, Curve
from hmmface_cli.evaluation.results import Result

Document = dict[str, Any]


def result_document(result: Result) -> Document:
    worst, best = result.extremes
    document = {
        "accuracy": result.accuracy,
        "interval": result.interval,
        "spread": result.spread,
        "worst": worst,
        "best": best,
        "errors": result.errors,
        "probes": result.probes,
        "twin_probes": result.twins,
        "accuracy_without_twins": result.accuracy_without_twins,
        "runs": [
            {"correct": run.correct, "probes": run.probes, "accuracy": run.accuracy}
            for run in result.runs
        ],
        "timing": {
            "train_ms_per_image": result.training_ms,
            "recognition_ms_per_image": result.recognition_ms,
        },
        "config": result.config.model_dump(mode="json"),
        "seed": result.seed,
        "dataset": dataset_document(result.dataset),
    }
    return document | (_details(result.details, result.dataset) if result.details else {})


def dataset_document(dataset: Dataset) -> Document:
    return {
        "name": dataset.name,
        "people": len(dataset.people),
        "images": len(dataset.labels),
        "digest": dataset.digest,
        "synthetic": dataset.synthetic,
    }


def _details(details: Details, dataset: Dataset) -> Document:
    document = {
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
    return document | (_judgement(details.judgement) if details.judgement else {})


def _group(kind: str, rate: GroupRate) -> Document:
    return {kind: rate.name, "correct": rate.correct, "probes": rate.probes, "accuracy": rate.rate}


def _judgement(judgement: Judgement) -> Document:
    verification, open_set, strangers, _ = judgement

    def quoted(curve: Curve) -> dict[str, float | None]:
        return {str(rate): curve.at(rate) for rate in QUOTED_FALSE_RATES}

    def verified(curve: Curve) -> Document:
        return {
            "equal_error_rate": curve.equal_error_rate,
            "roc_area": curve.area,
            "true_accept_rate": quoted(curve),
        }

    return {
        "verification": verification and verified(verification),
        "open_set": open_set and {"strangers": strangers, "identification_rate": quoted(open_set)},
    }
