"""Readings of the paper that no setting offers, patched in to measure what they would change."""

from unittest.mock import patch

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hmmface_cli.features.quantization import Levels
from hmmface_cli.features.svd import Svd
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.preprocessing import filters, preparation

fit_levels, initial_chains = Levels.fit, Chains.initial


def black_border(_features):
    def minimum(images):
        return filters.minimum(np.pad(images, [(0, 0), (1, 1), (1, 1)]))[:, 1:-1, 1:-1]

    return patch.dict(preparation.FILTERS, minimum=minimum)


def lapack_sign(_features):
    def extract(self, images):
        blocks = sliding_window_view(images, self.windows.down.size, axis=1).swapaxes(2, 3)
        left, values, _ = np.linalg.svd(blocks, full_matrices=False)
        return np.dstack([values[..., :2], left[..., 0, 0]])[:, :, None]

    return patch.object(Svd, "__call__", extract)


def rounded_levels(_features):
    def fit(points, counts):
        lowest, widths, counts = fit_levels(points, np.subtract(counts, 1))
        return Levels(lowest - widths / 2, widths, counts + 1)

    return patch.object(Levels, "fit", fit)


def ranges_of_all_images(features):
    return patch.object(
        Levels, "fit", lambda _, counts: fit_levels(features.reshape(-1, 3), counts)
    )


def last_state(_features):
    def initial(models, states, *more, **options):
        chains = initial_chains(models, states, *more, **options)
        return chains._replace(end=np.tile(np.eye(states)[-1], (models, 1)))

    return patch.object(Chains, "initial", initial)


READINGS = [black_border, lapack_sign, rounded_levels, ranges_of_all_images, last_state]
"""From the features of a whole database to a context in which that reading holds."""
