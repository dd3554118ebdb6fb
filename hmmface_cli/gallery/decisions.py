"""From scores and thresholds to an answer for each probe."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats


class Candidate(NamedTuple):
    person: str
    score: float


class Match(NamedTuple):
    """What a model makes of one image."""

    person: str | None
    """The best candidate, or None for a stranger."""
    score: float
    """The best candidate's score."""
    threshold: float | None
    """What that score had to exceed; None in a closed set."""
    candidates: tuple[Candidate, ...]
    """The best first."""
    blank: bool = False
    """Whether the image was rejected, whatever its score, because it shows nothing."""


class Verdict(NamedTuple):
    """Whether an image shows the person claimed."""

    accepted: bool
    score: float
    threshold: float
    blank: bool = False


def best_match(
    scores: Floats, people: tuple[str, ...], thresholds: Floats | None, top: int, *, blank: bool
) -> Match:
    """The match for one probe's (people,) scores. A tie goes to the person enrolled first."""
    order = [int(scores.argmax())] if top == 1 else np.argsort(-scores, kind="stable")[:top]
    candidates = tuple(Candidate(people[index], float(scores[index])) for index in order)
    person, score = candidates[0]
    if thresholds is None:
        return Match(person, score, None, candidates)
    threshold = float(thresholds[order[0]])
    named = score > threshold and not blank
    return Match(person if named else None, score, threshold, candidates, blank)
