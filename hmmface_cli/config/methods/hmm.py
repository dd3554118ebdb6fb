"""A one-dimensional HMM for each person."""

import math
from typing import Annotated, Literal, Self

from pydantic import PositiveInt, model_validator

from hmmface_cli.config.choices import Topology
from hmmface_cli.config.markov import EmissionsConfig, MarkovConfig
from hmmface_cli.config.section import AnyCase


class ModelConfig(EmissionsConfig):
    states: PositiveInt = 7
    topology: Annotated[Topology, AnyCase] = "left-right"


class HmmConfig(MarkovConfig):
    method: Literal["hmm"] = "hmm"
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
