"""A one-dimensional HMM for each person, over strips or over a grid read line by line."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from hmmface_cli.config.section import AnyCase
from hmmface_cli.core.arrays import Integers
from hmmface_cli.hmm.settings import Topology
from hmmface_cli.hmm.structure import Linear
from hmmface_cli.recognizers.markov.paper import MarkovRecognizer
from hmmface_cli.recognizers.markov.settings import EmissionsConfig, MarkovConfig
from hmmface_cli.recognizers.recognizer import recognizer


class ModelConfig(EmissionsConfig):
    states: PositiveInt = 7
    topology: Annotated[Topology, AnyCase] = "left-right"


class HmmConfig(MarkovConfig):
    model: ModelConfig = ModelConfig()

    @property
    def state_count(self) -> int:
        return self.model.states

    @model_validator(mode="after")
    def _every_state_has_a_block(self) -> Self:
        if self.model.states > (blocks := math.prod(self.grid)):
            raise ValueError(
                f"model.states: {self.model.states} states are more than the {blocks} blocks"
            )
        return self


@recognizer("hmm")
class LinearRecognizer(MarkovRecognizer[HmmConfig]):
    Settings = HmmConfig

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
