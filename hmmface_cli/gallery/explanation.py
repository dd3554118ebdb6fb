"""Why a model chose as it did for one image."""

from itertools import pairwise, product, starmap
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, take
from hmmface_cli.gallery.gallery import Gallery
from hmmface_cli.gallery.matches import Match
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.recognizers.recognizer import Alignment

PATCHES = 8
"""Along each side of an image that is covered patch by patch."""


class Gain(NamedTuple):
    """Where the winner gained on the runner-up, or scored if there is none."""

    image: Image
    by_pixel: Floats
    by_covering: bool
    """Whether it was measured by covering patches, and not read from the alignments."""


class Explanation(NamedTuple):
    match: Match
    face: Floats
    """The image as the method sees it."""
    alignment: Alignment | None
    """With the winner, if the method has states."""
    gain: Gain


def explain(gallery: Gallery, image: Image, match: Match) -> Explanation:
    """Explain the `match` that `identify` found for the face in `image`, which is cut out."""
    model, recognizer = gallery.model, gallery.model.recognizer
    image = gallery.appearance.exposed(image) if gallery.appearance else image
    rivals = [model.people.index(candidate.person) for candidate in match.candidates[:2]]
    face, features = recognizer.prepare([image])[0], recognizer.extract([image])
    scores = recognizer.score(model.shared, model.templates, features)[0]
    best = [np.where(model.owners == rival, scores, -np.inf).argmax() for rival in rivals]
    templates = [take(model.templates, np.array([index])) for index in best]
    alignments = [recognizer.align(model.shared, template, features) for template in templates]
    if alignments[0] is not None and alignments[0].face is not None:
        face = alignments[0].face
    # A fusion's alignment is one part's, which says nothing of the other parts' scores.
    if alignments[0] is None or recognizer.config.method == "fusion":
        gain = Gain(to_grey(image), _by_covering(gallery, image, rivals), by_covering=True)
    else:
        evidence = np.array([_spread(found, face) for found in alignments if found])
        gain = Gain(face, _lead(evidence), by_covering=False)
    return Explanation(match, face, alignments[0], gain)


def _lead(scores: Floats) -> Floats:
    """The first entry less the second, if there is one."""
    lead: Floats = scores[0] - scores[1:].sum(axis=0)
    return lead


def _spread(alignment: Alignment, face: Floats) -> Floats:
    """Each window's evidence, shared among its pixels."""
    pixels = np.zeros(face.shape)
    boxes = alignment.boxes.reshape(-1, 4).clip(0)
    for (left, top, right, bottom), evidence in zip(boxes, alignment.evidence.flat, strict=True):
        window = pixels[top:bottom, left:right]
        window += evidence / window.size
    return pixels


def _by_covering(gallery: Gallery, image: Image, rivals: list[int]) -> Floats:
    """How much of the lead is lost when each patch is replaced by its mean."""
    cuts = [np.unique(np.linspace(0, side, PATCHES + 1, dtype=int)) for side in image.shape[:2]]
    down, across = (list(starmap(slice, pairwise(side))) for side in cuts)
    patches = list(product(down, across))
    copies = [image.copy() for _ in patches]
    for copy, patch in zip(copies, patches, strict=True):
        copy[patch] = image[patch].mean(axis=(0, 1))
    whole, *covered = _lead(gallery.score([image, *copies])[:, rivals].T)
    pixels = np.zeros(image.shape[:2])
    for patch, lead in zip(patches, covered, strict=True):
        pixels[patch] = (whole - lead) / pixels[patch].size
    return pixels
