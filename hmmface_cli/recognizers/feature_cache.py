"""The features of many images, computed once if they fit in memory and on demand if not."""

from collections.abc import Sequence

import numpy as np

from hmmface_cli.core.arrays import Image, Integers, bytes_in, concatenate, take
from hmmface_cli.core.clock import working_clock
from hmmface_cli.core.executor import one_blas_thread, parallel_map
from hmmface_cli.core.indices import chunks
from hmmface_cli.recognizers.recognizer import AnyRecognizer
from hmmface_cli.recognizers.samples import Features

MEMORY_BUDGET = 256 << 20
"""Bytes of features that are held at once."""

IMAGES_AT_ONCE = 64


class FeatureCache:
    """What a recogniser makes of each image, for use by any number of splits."""

    @one_blas_thread()
    def __init__(self, recognizer: AnyRecognizer, images: Sequence[Image], jobs: int = 1) -> None:
        self._recognizer = recognizer
        self._images = images
        self._kept: Features = None
        first = recognizer.extract([images[0]])
        self.bytes_per_image = bytes_in(first)
        self.seconds_per_image = 0.0
        """The time that `take` saves by not describing an image again, which timings add back."""
        if self.bytes_per_image * len(images) <= MEMORY_BUDGET:
            started = working_clock()  # After whatever only a first call pays for.
            self._kept = concatenate([first, *self._describe(np.arange(1, len(images)), jobs)])
            self.seconds_per_image = (working_clock() - started) / max(len(images) - 1, 1)

    def __len__(self) -> int:
        return len(self._images)

    def take(self, indices: Integers, jobs: int = 1) -> Features:
        """The features of some images."""
        if self._kept is not None:
            return take(self._kept, indices)
        return concatenate(self._describe(indices, jobs))

    def _describe(self, indices: Integers, jobs: int) -> list[Features]:
        def describe(chunk: slice) -> Features:
            return self._recognizer.extract([self._images[index] for index in indices[chunk]])

        return list(parallel_map(describe, chunks(len(indices), IMAGES_AT_ONCE), jobs))
