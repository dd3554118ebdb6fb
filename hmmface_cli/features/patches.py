"""Overlapping patches of images, and images from patches."""

import numpy as np

from hmmface_cli.config.methods.cross import PatchesConfig
from hmmface_cli.core.arrays import Floats, Integers


class Patches:
    """One layout of patches that covers images of one size."""

    def __init__(self, config: PatchesConfig, rows: int, columns: int, channels: int = 1) -> None:
        (height, tops), (width, lefts) = config.along(rows), config.along(columns)
        corners = np.add.outer(np.multiply(tops, columns), lefts) * channels
        offsets = np.add.outer(np.arange(height) * columns * channels, np.arange(width * channels))
        self.shape = rows, columns
        self.indices: Integers = np.add.outer(corners.ravel(), offsets.ravel())
        """(patches, values): indices into a flattened image."""

    def cut(self, images: Floats) -> Floats:
        """(images, rows, columns, and perhaps channels) to (patches, images, values)."""
        return images.reshape(len(images), -1).take(self.indices, axis=1).swapaxes(0, 1)

    def paste(self, patches: Floats) -> Floats:
        """The inverse of `cut` for one channel, with the mean where patches overlap."""
        coverage = np.bincount(self.indices.ravel()).astype(np.float32)
        sums = np.zeros((len(coverage), patches.shape[1]), np.float32)
        for indices, patch in zip(self.indices, patches, strict=True):
            sums[indices] += patch.T
        return np.ascontiguousarray(sums.T / coverage).reshape(-1, *self.shape)
