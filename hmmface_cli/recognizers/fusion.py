"""The weighted sum of several recognisers' normalised scores."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hmmface_cli.config.methods.fusion import FusionConfig
from hmmface_cli.core.arrays import Booleans, Floats, Image, Integers, stored, take
from hmmface_cli.core.indices import bounds_of, places_in_runs
from hmmface_cli.recognizers import weighting
from hmmface_cli.recognizers.model import best_by_owner
from hmmface_cli.recognizers.recognizer import Alignment, Recognizer, recognizer_for
from hmmface_cli.recognizers.samples import Features, Samples, at_most, enrolments
from hmmface_cli.recognizers.weighting import Rehearsal, of_part

MAX_REHEARSED = 600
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


class Fusion(Recognizer[FusionConfig, Fused, Slots]):
    feature_keys: ClassVar[set[str]] = {"method", "image", "parts"}

    def __init__(self, config: FusionConfig) -> None:
        super().__init__(config)
        self.parts = [recognizer_for(part) for part in config.framed_parts()]

    @property
    def enrolls_apart(self) -> bool:
        return all(part.enrolls_apart for part in self.parts)

    @property
    def needs_colour(self) -> bool:
        return any(part.needs_colour for part in self.parts)

    def prepare(self, images: Sequence[Image]) -> Floats:
        return self.parts[0].prepare(images)

    def extract(self, images: Sequence[Image]) -> Features:
        return tuple(part.extract(images) for part in self.parts)

    def fit(self, background: Samples) -> Fused:
        shared = tuple(part.fit(of_part(background, n)) for n, part in enumerate(self.parts))
        some = at_most(background, MAX_REHEARSED)
        trials = list(weighting.rehearsals(some, self.config.folds))
        # With nothing to hold out, the images matched against themselves still give the scales.
        itself = Rehearsal(*np.ones((3, len(some.labels)), bool))
        outcomes = [weighting.rehearse(self.parts, some, trial) for trial in trials or [itself]]
        means, spreads = weighting.normalization(outcomes)
        weights = np.array(self.config.weights or np.ones(len(self.parts)))
        if trials and not self.config.weights:
            weights = weighting.learnt_weights(outcomes, spreads)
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


RECOGNIZER = Fusion
