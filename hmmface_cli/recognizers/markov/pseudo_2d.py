"""An embedded (pseudo-2-D) HMM for each person."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from hmmface_cli.config.section import Listed
from hmmface_cli.core.arrays import Integers
from hmmface_cli.hmm.embedded import Embedded, regions
from hmmface_cli.recognizers.markov.paper import HmmRecognizer
from hmmface_cli.recognizers.markov.settings import EmissionsConfig, MarkovConfig
from hmmface_cli.recognizers.recognizer import recognizer


class ModelConfig(EmissionsConfig):
    states: Annotated[tuple[PositiveInt, ...], Listed] = Field((3, 6, 6, 6, 3), min_length=1)
    """The number of states in each super-state, from the top."""


class EmbeddedConfig(MarkovConfig):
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


@recognizer("embedded")
class EmbeddedRecognizer(HmmRecognizer):
    """The paper's steps, with super-states in place of its one chain."""

    config: EmbeddedConfig
    Settings = EmbeddedConfig

    def structure(self, models: int) -> Embedded:
        return Embedded.initial(models, self.config.model.states, *self.config.grid)

    def regions(self, path: Integers) -> tuple[Integers, Integers]:
        return regions(path, self.config.model.states)
