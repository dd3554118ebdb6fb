"""What the methods that learn from pairs of images, patch by patch, have in common."""

from functools import cached_property
from typing import TypeVar

import numpy as np

from hmmface_cli.config.methods.cross import PairedConfig
from hmmface_cli.core.arrays import Floats
from hmmface_cli.features.patches import Patches
from hmmface_cli.recognizers.feature_cache import MEMORY_BUDGET
from hmmface_cli.recognizers.recognizer import Recognizer, Shared, Templates
from hmmface_cli.recognizers.samples import Samples, pairs

MAX_PAIRS = 1024

WORKING_BYTES = 32
"""For each value of a pair: two views, their mirror images, and a centred copy of each."""

Settings = TypeVar("Settings", bound=PairedConfig)


class LearningFromPairs(Recognizer[Settings, Shared, Templates]):
    @cached_property
    def patches(self) -> Patches:
        return Patches(self.config.patches, *self.config.grid)

    def views(self, background: Samples) -> list[Floats]:
        """Corresponding images in the gallery's modality and in the probes'."""
        bytes_per_pair = WORKING_BYTES * self.patches.indices.size
        sides = pairs(background, min(MAX_PAIRS, MEMORY_BUDGET // bytes_per_pair))
        views = [background.features[side] for side in sides]
        if self.config.mirror:
            return [np.concatenate([view, view[:, :, ::-1]]) for view in views]
        return views
