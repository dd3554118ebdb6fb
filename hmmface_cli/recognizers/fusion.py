"""The weighted sum of several recognisers' normalised scores, with weights from validation."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.loading import InnerConfig
from hmmface_cli.config.section import Listed
from hmmface_cli.core.arrays import Booleans, Floats, Image, Integers, stored, take
from hmmface_cli.core.indices import bounds_of, places_in_runs
from hmmface_cli.datasets.dataset import GALLERY, PROBE, Dataset
from hmmface_cli.recognizers.model import best_by_owner
from hmmface_cli.recognizers.recognizer import (
    Alignment,
    AnyRecognizer,
    Recognizer,
    recognizer,
    recognizer_for,
)
from hmmface_cli.recognizers.samples import (
    Features,
    Samples,
    at_most,
    enrolments,
    modalities_of,
    subset,
)

MAX_PARTS = 8

FRAMING = ("crop", "eye_distance", "box")
"""The keys of `image` that apply to every part."""


class FusionConfig(Config):
    parts: Annotated[tuple[InnerConfig, ...], Listed] = Field(min_length=1, max_length=MAX_PARTS)
    weights: Annotated[tuple[NonNegativeFloat, ...], Listed] = ()
    """One for each part's normalised score. By default they are learnt."""
    folds: int = Field(5, ge=2, le=10)
    """How many shares of the background are held out in turn, to see how the parts score."""

    @model_validator(mode="after")
    def _suits_the_parts(self) -> Self:
        if self.weights and (len(self.weights) != len(self.parts) or not any(self.weights)):
            raise ValueError(f"weights: expected {len(self.parts)}, one for each part, not all 0")
        if stray := sorted(self._image_changes().keys() - FRAMING):
            raise ValueError(
                f"image.{stray[0]}: each part has its own; set parts.0.image.{stray[0]} and so on"
            )
        if any(part.degrade.changes for part in self.parts):
            raise ValueError("degrade: all parts see the same probes; set it beside `parts`")
        return self

    def check_people(self, count: int) -> None:
        for part in self.parts:
            part.check_people(count)

    def framed_parts(self) -> list[Config]:
        """The parts, with any crop or box of the fusion in place of their own."""
        changes = self._image_changes()
        return [
            part.model_copy(update={"image": part.image.model_copy(update=changes)})
            for part in self.parts
        ]

    def _image_changes(self) -> dict[str, object]:
        return {key: value for key, value in self.image if value != getattr(ImageConfig(), key)}


SHARPNESS = 3.0
"""The log odds of the right person for each standard deviation of the fused score."""

EVENNESS = 0.05
"""The pull towards equal weights, which a small or easy background cannot overcome."""

STEPS = 100


class Fold(NamedTuple):
    """A validation fold within the background, as masks of its images."""

    fitted: Booleans
    gallery: Booleans
    probes: Booleans


class FoldScores(NamedTuple):
    scores: Floats
    """(parts, probes, people)"""
    truth: Integers
    """Each probe's column."""


def validation_folds(background: Samples, folds: int) -> Iterator[Fold]:
    """Hold out people if the background is paired, and images if not. Too few give no fold."""
    labels, modalities = background.labels, modalities_of(background)
    places = places_in_runs(labels)
    for number in range(folds):
        if modalities.min() != modalities.max():
            held = labels % folds == number
            # With one image enrolled, most probes were not taken at the same moment as it.
            enrolled = (modalities == GALLERY) & (places_in_runs(2 * labels + modalities) == 0)
            fold = Fold(~held, held & enrolled, held & (modalities == PROBE))
        else:
            held = (places % folds == number) & (np.bincount(labels)[labels] > 1)
            fold = Fold(~held, ~held, held)
        fold.probes[:] &= np.isin(labels, labels[fold.gallery])
        if all(len(np.unique(labels[role])) > 1 for role in fold):
            yield fold


def score_fold(parts: Sequence[AnyRecognizer], background: Samples, fold: Fold) -> FoldScores:
    """Score a fold with each part. The background's features are a tuple of the parts' own."""
    fitted, gallery, probes = (subset(background, role) for role in fold)
    scores = []
    for index, part in enumerate(parts):
        shared, own = part.fit(of_part(fitted, index)), of_part(gallery, index)
        by_template = part.score(shared, part.enroll(shared, own), probes.features[index])
        scores.append(best_by_owner(by_template, part.owners(own)))
    enrolled = np.unique(background.labels[fold.gallery])
    truth = enrolled.searchsorted(background.labels[fold.probes])
    return FoldScores(np.array(scores, np.float64), truth)


def of_part(samples: Samples, index: int) -> Samples:
    return samples._replace(features=samples.features[index])


def normalization(results: Sequence[FoldScores]) -> tuple[Floats, Floats]:
    """Each part's mean score, and the spread of one probe's scores over the people."""
    means = np.mean([scores.mean(axis=(1, 2)) for scores, _ in results], axis=0)
    variances = np.mean([scores.var(axis=2).mean(axis=1) for scores, _ in results], axis=0)
    return means, np.sqrt(np.where(variances > 0, variances, 1))


def learnt_weights(results: Sequence[FoldScores], spreads: Floats) -> Floats:
    """The weights, with a sum of 1, under which a softmax best picks the right people.

    Exponentiated gradient descent keeps them positive.
    """
    # Each person's lead over the right one, in (probes, people, parts).
    leads = [
        np.moveaxis(scores - scores[:, np.arange(len(truth)), truth, None], 0, 2) / spreads
        for scores, truth in results
    ]
    weights = np.full(len(spreads), 1 / len(spreads))
    for _ in range(STEPS):
        gradient = np.mean([_expected_lead(each, weights) for each in leads], axis=0)
        weights = weights ** (1 - EVENNESS) * np.exp(-gradient)
        weights /= weights.sum()
    return weights


def _expected_lead(leads: Floats, weights: Floats) -> Floats:
    odds = SHARPNESS * (leads @ weights)
    beliefs = np.exp(odds - odds.max(axis=1, keepdims=True))
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    return np.tensordot(beliefs, leads) / len(leads)


MAX_VALIDATED = 600
"""Images that are enough to settle a few weights."""


@stored("fusion.shared")
class Fused(NamedTuple):
    parts: tuple[Any, ...]
    means: Floats
    spreads: Floats
    weights: Floats


@stored("fusion.templates")
class Slots(NamedTuple):
    """A person has as many slots as the part that makes the most templates needs."""

    parts: tuple[Any, ...]
    filled: Booleans
    """(slots, parts). A slot that is not filled holds a copy, which is never scored."""
    continues: Booleans
    """(slots,): whether a slot was enrolled together with the one before, as one person."""


class _Inputs(tuple[Any, ...]):
    """Each part's input for one image."""


class _Zipped(Sequence[_Inputs]):
    def __init__(self, parts: Sequence[Sequence[Any]]) -> None:
        self._parts = parts

    def __len__(self) -> int:
        return len(self._parts[0])

    def __getitem__(self, index: Any) -> Any:
        return _Inputs(part[index] for part in self._parts)


@recognizer("fusion")
class Fusion(Recognizer[FusionConfig, Fused, Slots]):
    Settings = FusionConfig
    learning_keys = ("weights", "folds")

    def __init__(self, config: FusionConfig) -> None:
        super().__init__(config)
        self.parts = [recognizer_for(part) for part in config.framed_parts()]

    @property
    def enrolls_apart(self) -> bool:
        return all(part.enrolls_apart for part in self.parts)

    @property
    def memory_budget(self) -> int:  # type: ignore[override]
        return max(part.memory_budget for part in self.parts)

    @property
    def needs_colour(self) -> bool:
        return any(part.needs_colour for part in self.parts)

    @property
    def reads_pixels(self) -> bool:  # type: ignore[override]
        return all(part.reads_pixels for part in self.parts)

    def inputs(self, dataset: Dataset) -> Sequence[Any]:
        own = [part.inputs(dataset) for part in self.parts]
        return dataset.images if all(each is dataset.images for each in own) else _Zipped(own)

    def prepare(self, images: Sequence[Image]) -> Floats:
        return self.parts[0].prepare(images)

    def extract(self, images: Sequence[Any]) -> Features:
        if isinstance(images[0], _Inputs):
            return tuple(
                part.extract([each[n] for each in images]) for n, part in enumerate(self.parts)
            )
        return tuple(part.extract(images) for part in self.parts)

    def fit(self, background: Samples) -> Fused:
        shared = tuple(part.fit(of_part(background, n)) for n, part in enumerate(self.parts))
        some = at_most(background, MAX_VALIDATED)
        folds = list(validation_folds(some, self.config.folds))
        # With nothing to hold out, the images matched against themselves still give the scales.
        itself = Fold(*np.ones((3, len(some.labels)), bool))
        results = [score_fold(self.parts, some, fold) for fold in folds or [itself]]
        means, spreads = normalization(results)
        weights = np.array(self.config.weights or np.ones(len(self.parts)))
        if folds and not self.config.weights:
            weights = learnt_weights(results, spreads)
        return Fused(shared, means, spreads, weights / weights.sum())

    def enroll(self, shared: Fused, gallery: Samples) -> Slots:
        owners = self.owners(gallery)
        places = places_in_runs(owners)
        templates, filled = [], []
        for index, (part, counts) in enumerate(zip(self.parts, self._counts(gallery), strict=True)):
            own = part.enroll(shared.parts[index], of_part(gallery, index))
            templates.append(take(own, bounds_of(counts)[owners] + places % counts[owners]))
            filled.append(places < counts[owners])
        return Slots(tuple(templates), np.stack(filled, axis=1), places > 0)

    def owners(self, gallery: Samples) -> Integers:
        return np.repeat(np.arange(gallery.people), self._counts(gallery).max(axis=0))

    def score(self, shared: Fused, templates: Slots, probes: Features) -> Floats:
        groups = enrolments(templates.continues)
        terms = []
        for index in np.flatnonzero(shared.weights):
            filled = templates.filled[:, index]
            own = templates.parts[index] if filled.all() else take(templates.parts[index], filled)
            scores = self.parts[index].score(shared.parts[index], own, probes[index])
            deviations = best_by_owner(scores, groups[filled]) - shared.means[index]
            terms.append(deviations * (shared.weights[index] / shared.spreads[index]))
        fused: Floats = np.sum(terms, axis=0)[:, groups]
        return fused

    def align(self, shared: Fused, template: Slots, probe: Features) -> Alignment | None:
        """The first part's alignment."""
        return self.parts[0].align(shared.parts[0], template.parts[0], probe[0])

    def _counts(self, gallery: Samples) -> Integers:
        """(parts, people): how many templates each part makes."""
        return np.array([np.bincount(part.owners(gallery)) for part in self.parts])
