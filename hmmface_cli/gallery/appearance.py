"""What a model's training faces look like, measured in a way that no method affects.

Calibration knows only pictures like those. A score says little about any other picture, be it a
bare wall, a much darker face or one from a very different camera.
"""

import math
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

USUAL_DISTANCES = np.array([2.2, 0.6])
"""In edges and in shading, from a face to the mean of many, in the databases that we measured."""

FEW_PEOPLE = 10
"""Fewer may all be shaded alike by chance, so their shading is given more room."""

EXPOSURE_MARGIN = 1.03
"""How many times darker or brighter than every training face a probe may be, and stay as it is."""


@stored("appearance")
class Appearance(NamedTuple):
    mean_face: Floats
    """(rows, columns, bins): the mean histograms of edge orientations."""
    mean_shading: Floats
    """(values,): the mean of coarse thumbnails, each at one brightness and contrast."""
    usual_distances: Floats
    """From those two means to the face of somebody who is not in them."""
    least_likeness: Floats
    """The correlation with the mean face below which a picture is no face."""
    brightness: Floats
    """The lowest, the median and the highest mean grey level."""
    box: Floats
    """The part of a picture that the method sees, in which edges and shading are measured."""

    @staticmethod
    def of(faces: Sequence[Image], labels: Integers, box: Sequence[float]) -> "Appearance":
        edges, shading = _measured(faces, box)
        mean_face, mean_shading = edges.mean(axis=0), shading.mean(axis=0)
        people = len(np.unique(labels))
        usual = USUAL_DISTANCES * math.sqrt(1 + 1 / people)
        if people > 1:
            # A person's own faces pull the means towards them, by their share of all the faces.
            others = 1 - np.bincount(labels)[labels] / len(labels)
            distances = _distances(edges - mean_face, shading - mean_shading) / others[:, None]
            usual += (distances.mean(axis=0) - usual) * (people - 1) / people
        usual[1] *= 1.25 if people < FEW_PEOPLE else 1
        least = min(0.45 * np.median(_likeness(edges, mean_face)), LEAST_LIKENESS)
        brightness = np.quantile([_sample(face).mean() for face in faces], [0, 0.5, 1])
        return Appearance(
            mean_face, mean_shading, usual, np.array(least), brightness, np.array(box)
        )

    def compare(self, images: Sequence[Image], shading_weight: float) -> tuple[Booleans, Floats]:
        """Return whether each image's edges run roughly as a face's do, and its novelty.

        Novelty is the distance from the mean face, in edges or in shading, whichever is greater.
        Before that is weighted, the usual new person has 1 in each.
        """
        edges, shading = _measured(images, self.box.tolist())
        distances = _distances(edges - self.mean_face, shading - self.mean_shading)
        novelty = (distances * np.array([1, shading_weight]) / self.usual_distances).max(axis=1)
        return _likeness(edges, self.mean_face) >= self.least_likeness, novelty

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


def _measured(faces: Sequence[Image], box: Sequence[float]) -> tuple[Floats, Floats]:
    """Return each face's histograms of edges, and its shading."""
    thumbnails = prepare(faces, ImageConfig(box=box, height=32, width=32))
    coarse = flattened(thumbnails.reshape(-1, 8, 4, 8, 4).mean(axis=(2, 4)))
    shading = unit_length(coarse - coarse.mean(axis=1, keepdims=True))
    return orientation_histograms(thumbnails, OrientationsConfig()), shading


def _distances(*differences: Floats) -> Floats:
    return np.transpose([np.linalg.norm(flattened(each), axis=1) for each in differences])


def _likeness(edges: Floats, mean_face: Floats) -> Floats:
    """Correlate only which orientation lies where, as a horizon has a face's commonest one."""
    both = np.concatenate([edges, mean_face[None]])
    both -= both.mean(axis=3, keepdims=True)
    both -= both.mean(axis=(1, 2), keepdims=True)
    vectors = unit_length(flattened(both))
    likeness: Floats = vectors[:-1] @ vectors[-1]
    return likeness
