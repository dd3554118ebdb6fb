"""Fisher vectors: how the gradients in each region of a face differ from the usual.

Descriptors are like SIFT's: square-rooted histograms of gradients, in a square of cells. The right
half of a face is mirrored and pooled with the left, so a face turned one way is comparable with one
turned the other way. Each region has its own mixture of Gaussians. They have equal weights and one
covariance, and only their first moments are kept.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from hmmface_cli.config.section import Listed, Section
from hmmface_cli.core.arrays import Floats, Image, Integers, stored
from hmmface_cli.core.indices import evenly_spaced
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.kernels.pixels import DIRECTIONS, join_cells, root_histograms
from hmmface_cli.preprocessing.warps import Grid, Points, Warps, pixel_centres

CELLS = 4
"""Along each side of a descriptor."""

VALUES = CELLS * CELLS * DIRECTIONS

GAMMA = 0.3
"""Grey levels are raised to this power first, which evens out light and shade."""

FAINT = 0.4
"""A descriptor much shorter than this is not brought up to full length."""

FEW = 3.0
"""Nor is a Gaussian's summed offset, in standard deviations."""

TRAINING_FACES = 100
MAX_DESCRIPTORS, MAX_VECTOR = 100_000, 65_536

Cells = Annotated[
    tuple[Annotated[int, Field(ge=1, le=16)], ...], Field(min_length=1, max_length=4), Listed
]


class FisherConfig(Section):
    cells: Cells = (3, 5)
    """The side of a cell at each scale, in pixels of the prepared image."""
    step: int = Field(3, ge=1, le=16)
    """Pixels between descriptors."""
    components: int = Field(64, ge=1, le=VALUES)
    """The principal components that are kept of a descriptor."""
    rows: int = Field(5, ge=1, le=16)
    """Of regions."""
    columns: int = Field(2, ge=1, le=8)
    """Of regions in each half of the face."""
    gaussians: int = Field(32, ge=1, le=256)
    """In each region."""
    samples: int = Field(8000, ge=1, le=50_000)
    """The descriptors from which a region's Gaussians are learnt."""
    iterations: int = Field(3, ge=0, le=100)

    @property
    def regions(self) -> int:
        return self.rows * self.columns

    def check_size(self, pixels: int) -> None:
        """Refuse settings that would take too much memory, for images of this many pixels."""
        for count, limit, what in [
            (len(self.cells) * pixels // self.step**2, MAX_DESCRIPTORS, "descriptors"),
            (self.regions * self.gaussians * self.components, MAX_VECTOR, "values"),
        ]:
            if count > limit:
                raise ValueError(
                    f"gradients: {count:,} {what} for a face are more than the limit of {limit:,}"
                )


@stored("vocabulary")
class Vocabulary(NamedTuple):
    """The Gaussians of all regions."""

    whitening: Floats
    """(regions, VALUES, components)"""
    means: Floats
    """(regions, gaussians, components), after whitening."""
    slopes: Floats
    """(regions, gaussians, VALUES): of their log densities, but for a term that they share."""

    @staticmethod
    def of(whitening: Floats, means: Floats) -> "Vocabulary":
        return Vocabulary(whitening, means, means @ whitening.mT)

    def offsets(self, descriptors: Floats) -> tuple[Floats, Floats]:
        """Return each Gaussian's share of (regions, descriptors, VALUES), and its summed offset."""
        shares = self.slopes @ descriptors.mT
        shares -= np.vecdot(self.means, self.means)[..., None] / 2
        shares -= shares.max(axis=1, keepdims=True)
        np.exp(np.maximum(shares, -30, out=shares), out=shares)  # Subnormal numbers are slow.
        shares /= shares.sum(axis=1, keepdims=True)
        counts = shares.sum(axis=2, keepdims=True)
        return counts, shares @ descriptors @ self.whitening - counts * self.means


class FisherVectors:
    """Describes the frame from −`corner` to `corner`, in warped pictures of one `shape`."""

    def __init__(self, config: FisherConfig, shape: tuple[int, int], corner: complex) -> None:
        self.config, self._corner = config, corner
        rows, half = math.ceil(shape[0] * corner.imag), math.ceil(shape[1] * corner.real / 2)
        self.face = Grid(pixel_centres(rows, 2 * half, corner))

        cells, widest = np.array(config.cells)[:, None], max(config.cells)
        weights = np.maximum(1 - np.abs(np.arange(-widest, widest + 1)) / (cells + 0.5), 0)
        self._weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        margin = (CELLS + 1) * widest // 2 + 2
        left = pixel_centres(rows, 2 * half, corner, margin)[:, : half + 2 * margin]
        self._halves = Grid(np.vstack([left, -left.conj()]))

        # Number the histograms, and list each descriptor's first cell and the way to its others.
        height, width = left.shape
        numbers = np.arange(len(cells) * 2 * left.size).reshape(len(cells), 2, height, width)
        firsts = margin - (CELLS - 1) * np.array(config.cells) // 2
        self._corners = np.array(
            [
                numbers[scale][:, first + down[:, None], first + across].ravel()
                for down in self._spans(rows, config.rows)
                for across in self._spans(half, config.columns)
                for scale, first in enumerate(firsts)
            ]
        )
        self._offsets = np.tile(cells * numbers[0, 0, :CELLS, :CELLS].ravel(), (config.regions, 1))

    def fit(self, pictures: Image, warps: Warps) -> Vocabulary:
        """Return Gaussians fitted by expectation-maximisation to some of the descriptors."""
        config, random = self.config, np.random.default_rng(0)
        chosen = evenly_spaced(len(pictures), min(TRAINING_FACES, config.samples // 50 + 1))
        each = math.ceil(config.samples / len(chosen))
        found = (self._descriptors(pictures[index], warps[index]) for index in chosen)
        points = np.hstack([one[:, random.permutation(one.shape[1])[:each]] for one in found])
        mean = points.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(points.mT @ points / points.shape[1] - mean.mT @ mean)
        whitening = (axes / np.sqrt(np.abs(variances) + 1e-5)[:, None])[..., -config.components :]
        seeds = (random.choice(points, config.gaussians, axis=1) + mean) / 2
        vocabulary = Vocabulary.of(whitening.copy(), seeds @ whitening)
        for _ in range(config.iterations):
            counts, offsets = vocabulary.offsets(points)
            means = vocabulary.means + offsets / (counts + 1e-2)
            vocabulary = Vocabulary.of(vocabulary.whitening, means)
        return vocabulary

    def vectors(self, vocabulary: Vocabulary, pictures: Image, warps: Warps) -> Floats:
        """Return (pictures, regions, values), each region of unit length."""
        vectors = np.empty((len(pictures), *flattened(vocabulary.means).shape), np.float32)
        for vector, picture, warp in zip(vectors, pictures, warps, strict=True):
            offsets = vocabulary.offsets(self._descriptors(picture, warp))[1]
            offsets /= np.sqrt(np.vecdot(offsets, offsets))[..., None] + FEW
            vector[:] = unit_length(flattened(offsets))
        return vectors

    def shared_out(self, by_region: Floats, points: Points) -> Floats:
        """Return each region's amount, shared equally among the points of the frame within it."""
        rows, columns = self.config.rows, self.config.columns
        row = np.clip((1 + points.imag / self._corner.imag) / 2 * rows, 0, rows - 1)
        column = np.clip((1 - np.abs(points.real) / self._corner.real) * columns, 0, columns - 1)
        region = row.astype(int) * columns + column.astype(int)
        shares: Floats = by_region[region] / np.bincount(region.ravel())[region]
        shares += (by_region.sum() - shares.sum()) / shares.size  # Of regions without a point.
        return shares

    def _descriptors(self, picture: Image, warp: Warps) -> Floats:
        """Return (regions, descriptors, VALUES), for a picture with levels from 0 to 255."""
        halves = self._halves.sample(picture[None].astype(np.float32) ** GAMMA, warp[None])[0]
        histograms = root_histograms(halves, self._weights).reshape(-1, DIRECTIONS)
        joined = join_cells(histograms, self._corners, self._offsets, FAINT)
        return joined.reshape(self.config.regions, -1, VALUES)

    def _spans(self, length: int, count: int) -> list[Integers]:
        """Return the centres of the descriptors in `count` equal spans, which overlap a little."""
        centres = np.arange(0, length, self.config.step)
        centres += (length - centres[-1]) // 2
        size = min(math.ceil(1.1 * len(centres) / count), len(centres))
        firsts = np.linspace(0, len(centres) - size, count).round().astype(int)
        return [centres[first : first + size] for first in firsts]
