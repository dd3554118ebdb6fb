"""A one-dimensional HMM for each person, over strips or over a grid read line by line."""

import math

import numpy as np

from hmmface_cli.config.methods.hmm import HmmConfig
from hmmface_cli.core.arrays import Integers
from hmmface_cli.hmm.structure import Linear
from hmmface_cli.recognizers.markov import MarkovRecognizer


class LinearRecognizer(MarkovRecognizer[HmmConfig]):
    def structure(self, models: int) -> Linear:
        states, topology = self.config.model.states, self.config.model.topology
        if self.config.training.start == "flat":
            return Linear.initial(models, states, topology)
        stay = max(1 - states / math.prod(self.config.grid), 0.5)
        return Linear.initial(models, states, topology, stay=stay)

    def regions(self, path: Integers) -> tuple[Integers, Integers]:
        if path.shape[1] == 1:
            return path[:, 0], np.zeros_like(path)
        return np.zeros(len(path), np.intp), path


RECOGNIZER = LinearRecognizer
