"""What a model's training faces look like, measured in a way that no method affects.

Calibration knows only pictures like those. A score says little about any other picture, be it a
bare wall, a much darker face or one from a very different camera.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.config.image import ImageConfig
from hmmface_cli.core.arrays import Booleans, Floats, Image, Integers, stored
from hmmface_cli.features.orientations import OrientationsConfig, orientation_histograms
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.preparation import prepare

LEAST_SHAPE = 0.07
"""Half of the least that we found in a face. As a share of contrast, it holds in poor light too."""

LEAST_LIKENESS = 0.3
"""Gratings and noise correlate less than this with a mean face."""

USUAL_DISTANCE = 2.2
"""From a face to the mean of other people's, in the databases that we measured."""

EXPOSURE_MARGIN = 1.2
"""How many times darker or brighter than every training face a probe may be, and stay as it is."""


@stored("appearance")
class Appearance(NamedTuple):
    mean_face: Floats
    """(rows, columns, bins): the mean histograms of edge orientations."""
    usual_distance: Floats
    """From one person's histograms to the mean of the others'."""
    least_likeness: Floats
    """The correlation with the mean face below which a picture is no face."""
    brightness: Floats
    """The lowest, the median and the highest mean grey level."""

    @staticmethod
    def of(faces: Sequence[Image], labels: Integers) -> "Appearance":
        edges = _edges(faces)
        mean_face = edges.mean(axis=0)
        # A person's own faces pull the mean towards them, by their share of all the faces.
        others = 1 - np.bincount(labels)[labels] / len(labels)
        distances = _distances(edges, mean_face)[others > 0] / others[others > 0]
        people = len(np.unique(labels)) - 1
        usual = (people * distances.sum() / max(len(distances), 1) + USUAL_DISTANCE) / (people + 1)
        least = min(0.45 * np.median(_likeness(edges, mean_face)), LEAST_LIKENESS)
        brightness = np.quantile([_sample(face).mean() for face in faces], [0, 0.5, 1])
        return Appearance(mean_face, np.array(usual), np.array(least), brightness)

    def novelty(self, faces: Sequence[Image]) -> float:
        """Return how far one person's faces lie from the mean face: 1 for the usual person."""
        return float(_distances(_edges(faces), self.mean_face).mean() / self.usual_distance)

    def are_faces(self, images: Sequence[Image]) -> Booleans:
        """Return whether the edges of each image run roughly as a face's do."""
        return _likeness(_edges(images), self.mean_face) >= self.least_likeness

    def exposed(self, face: Image) -> Image:
        """Return a face at the usual brightness if it is outside the range of the training faces.

        A method that compares grey levels would give it to the darkest or brightest person.
        """
        (lowest, usual, highest), level = self.brightness.tolist(), float(_sample(face).mean())
        if not level or lowest / EXPOSURE_MARGIN <= level <= highest * EXPOSURE_MARGIN:
            return face
        return np.minimum(face * np.float32(usual / level), 255)


def are_blank(images: Sequence[Image]) -> Booleans:
    """Return whether each image holds nothing but noise and even slopes of light."""
    thumbnails = prepare(images, ImageConfig(height=6, width=6, resampling="bilinear"))
    shape = np.abs(np.diff(np.diff(thumbnails, axis=1), axis=2)).mean(axis=(1, 2))
    contrast = np.array([_sample(image).std() for image in images])
    blank: Booleans = shape < LEAST_SHAPE * contrast + 1e-3
    return blank


def _sample(image: Image) -> Image:
    """Return about a thousand of an image's grey levels."""
    return to_grey(image[:: len(image) // 32 + 1, :: image.shape[1] // 32 + 1])


def _edges(faces: Sequence[Image]) -> Floats:
    thumbnails = prepare(faces, ImageConfig(height=32, width=32))
    return orientation_histograms(thumbnails, OrientationsConfig())


def _distances(edges: Floats, mean_face: Floats) -> Floats:
    distances: Floats = np.linalg.norm(flattened(edges - mean_face), axis=1)
    return distances


def _likeness(edges: Floats, mean_face: Floats) -> Floats:
    """Correlate only which orientation lies where, as a horizon has a face's commonest one."""
    both = np.concatenate([edges, mean_face[None]])
    both -= both.mean(axis=3, keepdims=True)
    both -= both.mean(axis=(1, 2), keepdims=True)
    vectors = unit_length(flattened(both))
    likeness: Floats = vectors[:-1] @ vectors[-1]
    return likeness
