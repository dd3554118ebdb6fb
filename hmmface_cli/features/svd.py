"""SVD coefficients of windows (sections 3.3 and 3.4 of the paper)."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hmmface_cli.core.arrays import Floats
from hmmface_cli.features.extraction import Extractor, feature
from hmmface_cli.features.windows import Windows
from hmmface_cli.kernels.svd import block_svd

PAPER_COEFFICIENTS = ("sigma1", "sigma2", "u11")


@feature("svd")
class Svd(Extractor):
    keys = ("coefficients",)

    @property
    def names(self) -> tuple[str, ...]:
        names = self.settings.coefficients or PAPER_COEFFICIENTS
        height, width = self.windows.size
        for name in names:
            entries = {"u": height, "v": width}.get(name[0])
            if int(name[-1]) > min(height, width) or (entries and int(name[1]) > entries):
                raise ValueError(f"features.coefficients: a {height}×{width} block has no {name}")
        return names

    def __call__(self, images: Floats) -> Floats:
        return svd_features(images, self.windows, self.names).astype(np.float32, "C")


def svd_features(images: Floats, windows: Windows, names: Sequence[str]) -> Floats:
    """(images, rows, columns, coefficients) for names such as sigma2, u11 and v31.

    uIJ and vIJ are entry I of the Jth singular vector, whose sign makes u1J positive.
    """
    down, across = windows
    strips = sliding_window_view(images, across.size, axis=2)[:, :, :: across.step].swapaxes(1, 2)
    strips = strips.reshape(-1, down.length, across.size)
    rows = max((int(name[1]) for name in names if name[0] == "u"), default=1)
    if any(name[0] == "v" for name in names):
        rows = down.size
    ranks = max(int(name[-1]) for name in names)
    values, left = block_svd(strips, down.size, down.step, ranks, rows)

    def coefficient(name: str) -> Floats:
        rank = int(name[-1]) - 1
        if name[0] == "s":
            return values[..., rank]
        entry = int(name[1]) - 1
        if name[0] == "u":
            return left[..., entry, rank]
        column = sliding_window_view(strips[..., entry], down.size, axis=1)[:, :: down.step]
        scaled: Floats = np.einsum("...i,...i->...", column, left[..., rank])  # σv = Xᵀu
        return scaled / np.where(values[..., rank] > 0, values[..., rank], np.inf)

    features = np.stack([coefficient(name) for name in names], axis=-1)
    return features.reshape(len(images), *windows.shape[::-1], len(names)).swapaxes(1, 2)
