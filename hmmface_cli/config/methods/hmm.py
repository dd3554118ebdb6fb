"""A one-dimensional HMM for each person."""

from typing import Annotated, Literal

from pydantic import PositiveInt

from hmmface_cli.config.markov import EmissionsConfig, MarkovConfig
from hmmface_cli.config.section import AnyCase


class ModelConfig(EmissionsConfig):
    states: PositiveInt = 7
    topology: Annotated[Literal["left-right", "bakis", "ergodic"], AnyCase] = "left-right"


class HmmConfig(MarkovConfig):
    method: Literal["hmm"] = "hmm"
    model: ModelConfig = ModelConfig()

    @property
    def state_count(self) -> int:
        return self.model.states
