"""Short ways to run a recogniser on arrays."""

import numpy as np

from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import enroll, train
from hmmface_cli.recognizers.recognizer import recognizer_for


def dataset_of(images, labels, modalities=None):
    labels = np.asarray(labels)
    people = tuple(map(str, range(labels.max() + 1)))
    files = list(map(str, range(len(labels))))
    return Dataset("arrays", people, list(images), labels, files, modalities=modalities)


class Bench:
    def __init__(self, preset, dataset, overrides=None):
        self.recognizer = recognizer_for(load_config(preset, overrides))
        self.dataset = dataset
        self.cache = FeatureCache(self.recognizer, dataset.images)

    def train(self, gallery, background=None):
        gallery = np.asarray(gallery)
        split = Split(gallery if background is None else background, gallery, gallery[:0])
        return train(self.recognizer, self.cache, self.dataset, split)

    def enroll(self, model, images):
        more = enroll(self.recognizer, model.shared, self.cache, self.dataset, images)
        return model.joined(more)

    def score(self, model, probes):
        return model.score(self.cache, np.asarray(probes))

    def rate(self, model, probes):
        answers = np.array(model.people)[self.score(model, probes).argmax(axis=1)]
        return np.mean(answers == np.array(self.dataset.people)[self.dataset.labels[probes]])
