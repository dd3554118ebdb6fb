"""An embedded HMM for each person."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from hmmface_cli.config.markov import EmissionsConfig, MarkovConfig
from hmmface_cli.config.section import Listed


class ModelConfig(EmissionsConfig):
    states: Annotated[tuple[PositiveInt, ...], Listed] = Field((3, 6, 6, 6, 3), min_length=1)
    """The number of states in each super-state, from the top."""


class EmbeddedConfig(MarkovConfig):
    method: Literal["embedded"] = "embedded"
    model: ModelConfig = ModelConfig()

    @property
    def state_count(self) -> int:
        return sum(self.model.states)

    @model_validator(mode="after")
    def _every_state_has_a_window(self) -> Self:
        (rows, columns), states = self.grid, self.model.states
        if len(states) > rows or max(states) > columns:
            raise ValueError(
                f"model.states: {len(states)} super-states of up to {max(states)} do not fit "
                f"{rows} rows of {columns} windows; change them, or blocks.height and blocks.width"
            )
        return self
