"""Templates for one more person, on a shared part that stays as it is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hmmface_cli.core.arrays import Image
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import Model, enroll


def enrolled_apart(model: Model, person: str, images: Sequence[Image], usual: float) -> Model:
    """A model of `person` alone, enrolled in batches of about the `usual` number of images.

    A template of many more images is broader, and strangers would match it more often than
    calibration has seen.
    """
    batches = max(round(len(images) / usual), 1)
    order = np.arange(len(images))
    labels = order * batches // len(images)
    dataset = Dataset(person, (person,) * batches, images, labels, files=[person] * len(images))
    cache = FeatureCache(model.recognizer, images)
    added = enroll(model.recognizer, model.shared, cache, dataset, order)
    return replace(added, people=(person,), owners=np.zeros_like(added.owners))
