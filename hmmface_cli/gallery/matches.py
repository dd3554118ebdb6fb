"""The answers of `identify` and `verify`."""

from typing import NamedTuple

from hmmface_cli.preprocessing.detection import Box


class Candidate(NamedTuple):
    person: str
    score: float


class Match(NamedTuple):
    """What a model makes of one face, or of a picture that has none.

    Attributes
    ----------
    person : str or None
        The best candidate, or None for a stranger.
    score : float or None
        The best candidate's score. None if no face was found.
    threshold : float or None
        What that score had to exceed. None in a closed set.
    candidates : tuple of (person, score)
        The best first.
    blank : bool
        Whether the picture shows no face, and so is nobody whatever its score.
    image : int
        Which of the given images it is in, counted from 0.
    box : (left, top, right, bottom) or None
        The face, in pixels of that image. For a track, in its first frame.
    frames : (first, last) or None
        In a clip, the frames of the face's track, counted from 0.
    """

    person: str | None
    score: float | None
    threshold: float | None
    candidates: tuple[Candidate, ...]
    blank: bool = False
    image: int = 0
    box: Box | None = None
    frames: tuple[int, int] | None = None


class Verdict(NamedTuple):
    """Whether a picture shows the person claimed.

    Attributes
    ----------
    accepted : bool
        Whether any of its faces scores above the threshold.
    score : float or None
        The highest score of its faces. None if no face was found.
    threshold : float
        It rises with the number of faces, so that the false accept rate holds for the picture.
    blank : bool
        Whether the picture shows no face.
    box : (left, top, right, bottom) or None
        The face that has that score.
    """

    accepted: bool
    score: float | None
    threshold: float
    blank: bool = False
    box: Box | None = None
