"""Face shape from one picture, by CCA between a subspace of pictures and one of depth maps.

The idea is Lei, Bai, He and Li's (CVPR 2008). Here the pictures' subspace is that of a Gaussian
kernel on their gradients, so that each pose has its own mapping, and overlapping regions of the
face are mapped apart and then blended.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from hmmface_cli.config.base import Config
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.core.arrays import Floats, Image, stored
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import PROBE
from hmmface_cli.features.fisher import GAMMA
from hmmface_cli.features.subspaces import Subspace
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.kernels.pixels import root_histograms
from hmmface_cli.preprocessing.depth import filled
from hmmface_cli.preprocessing.warps import pixel_centres
from hmmface_cli.recognizers.cross.paired import Regularization, canonical_correlation, pairs
from hmmface_cli.recognizers.recognizer import Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples, modalities_of

MAX_PAIRS = 512
CELL = 4
"""Pixels between the gradient histograms."""
FACE = 0.8 + 0.9j
"""The half-axes of the ellipse that holds the face, in half pictures."""
REGIONS, REACH = np.add.outer([-0.6j, 0, 0.6j], [-0.6, 0, 0.6]).ravel(), 0.55
"""The centres and the width of the regions' Gaussian windows, in half pictures."""
DEEPEST = 5
"""In median deviations from the face's median depth. A wall beyond that is moved up to it."""
SUBSPACE = 192
"""The most dimensions that the pictures' subspace, and the depth maps', have in one region."""


class RegisteredConfig(ImageConfig):
    registered: ClassVar[bool] = True
    height: int = Field(56, ge=2 * CELL, le=128)
    width: int = Field(48, ge=2 * CELL, le=128)


class CrossShapeConfig(Config):
    image: RegisteredConfig = RegisteredConfig()
    components: int = Field(32, ge=1)
    """The most pairs of canonical directions that a region keeps."""
    regularization: Regularization = 0.001


@stored("cross-shape")
class ShapeModel(NamedTuple):
    anchors: Floats
    """(pictures, cells, directions): the gradients of the training pictures."""
    widths: Floats
    """(regions, 1, 1): of the kernels."""
    pictures: Subspace
    """From a picture's likeness to each anchor to its canonical variates, in each region."""
    depths: Subspace
    """From a relief to its own."""
    shapes: Subspace
    """From a picture's variates to a depth map."""


@recognizer("cross-shape")
class CrossShape(Recognizer[CrossShapeConfig, ShapeModel, Floats]):
    """The gallery holds depth maps. A score is the cosine between canonical variates."""

    Settings = CrossShapeConfig
    template_per_image = True
    learning_keys = ("components", "regularization")

    def __init__(self, config: CrossShapeConfig) -> None:
        super().__init__(config)
        points = pixel_centres(config.image.height, config.image.width)
        self.face = np.hypot(points.real / FACE.real, points.imag / FACE.imag) <= 1
        """The pixels of a prepared picture that show the face."""
        windows = np.exp(-np.square(np.abs(points - REGIONS[:, None, None]) / REACH) / 2)
        self._windows = windows.astype(np.float32)

    def prepare(self, images: Sequence[Image]) -> Floats:
        return super().prepare([filled(to_grey(image)) for image in images])

    def synthesize(self, shared: ShapeModel, pictures: Floats) -> Floats:
        """Return the depth maps of prepared pictures, at the background's mean distance."""
        maps = shared.shapes.reconstruct(self._variates(shared, pictures))
        weights = flattened(self._windows)[:, None] ** 2
        blend: Floats = (maps * weights).sum(axis=0) / weights.sum(axis=0)
        return blend.reshape(pictures.shape)

    def fit(self, background: Samples) -> ShapeModel:
        if background.modalities is None:
            raise InputError("cross-shape learns from a paired database with depth as its gallery")
        sides = (background.features[side] for side in pairs(background, MAX_PAIRS))
        maps, pictures = (np.concatenate([side, side[..., ::-1]]) for side in sides)
        anchors, reliefs = _gradients(pictures), self.reliefs(maps)
        distances = self._distances(anchors, anchors)
        widths = distances.mean(axis=(1, 2), keepdims=True) + 1e-9
        likeness = np.exp(-distances / widths)
        windowed = (reliefs - reliefs.mean(axis=0)) * flattened(self._windows)[:, None]

        source = _principal_mixtures(likeness)
        target = _principal_mixtures(windowed @ windowed.mT) @ windowed
        first, second, _ = canonical_correlation(
            likeness @ source.mT,
            windowed @ target.mT,
            regularization=self.config.regularization,
            components=self.config.components,
        )
        onto = Subspace(likeness.mean(axis=1, keepdims=True), first.axes @ source)
        mean = reliefs.mean(axis=0)
        depths = Subspace(mean, second.axes @ target * flattened(self._windows)[:, None])
        distance = np.median(maps[:, self.face], axis=1).mean()
        back = Subspace(mean + distance, onto.project(likeness).mT @ (reliefs - mean))
        return ShapeModel(anchors, widths, onto, depths, back)

    def enroll(self, shared: ShapeModel, gallery: Samples) -> Floats:
        variates = shared.depths.project(self.reliefs(gallery.features))
        if (are_pictures := modalities_of(gallery) == PROBE).any():
            variates[:, are_pictures] = self._variates(shared, gallery.features[are_pictures])
        return unit_length(flattened(variates.swapaxes(0, 1)))

    def score(self, shared: ShapeModel, templates: Floats, probes: Floats) -> Floats:
        return unit_length(flattened(self._variates(shared, probes).swapaxes(0, 1))) @ templates.T

    def reliefs(self, maps: Floats) -> Floats:
        """Return prepared depth maps less their distance from the camera, flattened."""
        reliefs = maps - np.median(maps[:, self.face], axis=1)[:, None, None]
        limits = DEEPEST * np.median(np.abs(reliefs[:, self.face]), axis=1)[:, None, None]
        return flattened(reliefs.clip(-limits, limits))

    def _variates(self, shared: ShapeModel, pictures: Floats) -> Floats:
        """Return (regions, pictures, components)."""
        distances = self._distances(_gradients(pictures), shared.anchors)
        return shared.pictures.project(np.exp(-distances / shared.widths))

    def _distances(self, gradients: Floats, anchors: Floats) -> Floats:
        """Return the squared distances within each window, (regions, pictures, anchors)."""
        distances = []
        for window in flattened(self._windows[:, CELL // 2 :: CELL, CELL // 2 :: CELL]):
            one, other = (flattened(each * window[:, None]) for each in (gradients, anchors))
            squares = np.vecdot(one, one)[:, None] + np.vecdot(other, other)
            distances.append(squares - 2 * one @ other.T)
        return np.array(distances)


def _gradients(pictures: Floats) -> Floats:
    """Return histograms of signed gradients at even contrast, (pictures, cells, directions)."""
    weights, margin = np.bartlett(2 * CELL + 3)[None, 1:-1] / (CELL + 1), CELL + 2
    centres = slice(margin + CELL // 2, -margin, CELL)
    padded = (np.pad(picture**GAMMA, margin, "edge") for picture in pictures)
    cells = np.array(
        [root_histograms(each, weights)[0, centres, centres].copy() for each in padded]
    )
    cells = cells.reshape(len(cells), -1, cells.shape[-1])
    contrast = np.linalg.norm(cells, axis=-1, keepdims=True)
    cells /= contrast + 0.5 * contrast.mean(axis=1, keepdims=True) + 1e-6
    return unit_length(flattened(cells)).reshape(cells.shape)


def _principal_mixtures(products: Floats) -> Floats:
    """Return the principal axes of vectors, given their inner products, as mixtures of them."""
    energies, mixtures = np.linalg.eigh(products)
    energies = np.maximum(energies, 1e-5 * energies[:, -1:] + 1e-12)
    axes: Floats = (mixtures / np.sqrt(energies[:, None])).mT[:, -SUBSPACE:]
    return axes
