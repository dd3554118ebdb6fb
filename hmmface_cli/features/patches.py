"""Overlapping patches of images, and images from patches."""

import numpy as np

from hmmface_cli.arrays import Floats, Integers
from hmmface_cli.config.methods.cross import PatchesConfig


class Patches:
    """One layout of patches that covers images of one size."""

    def __init__(self, config: PatchesConfig, rows: int, columns: int) -> None:
        (height, tops), (width, lefts) = config.along(rows), config.along(columns)
        corners = np.add.outer(np.multiply(tops, columns), lefts)
        offsets = np.add.outer(np.arange(height) * columns, np.arange(width))
        self.shape = rows, columns
        self.pixels: Integers = np.add.outer(corners.ravel(), offsets.ravel())
        """(patches, values): indices into a flattened image."""

    def cut(self, images: Floats) -> Floats:
        """(images, rows, columns) to (patches, images, values)."""
        return images.reshape(len(images), -1).take(self.pixels, axis=1).swapaxes(0, 1)

    def paste(self, patches: Floats) -> Floats:
        """The inverse of `cut`, with the mean where patches overlap."""
        coverage = np.bincount(self.pixels.ravel()).astype(np.float32)
        sums = np.zeros((len(coverage), patches.shape[1]), np.float32)
        for pixels, patch in zip(self.pixels, patches, strict=True):
            sums[pixels] += patch.T
        return np.ascontiguousarray(sums.T / coverage).reshape(-1, *self.shape)
