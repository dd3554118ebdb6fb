"""Settings of HMMs on a caller's own sequences."""

from pydantic import Field

from hmmface_cli.config.choices import (
    MAX_COMPONENTS,
    MAX_ITERATIONS,
    MAX_STATES,
    MAX_SYMBOLS,
    Algorithm,
    Covariance,
    Start,
    Topology,
)
from hmmface_cli.config.section import Section


class SequenceSettings(Section):
    states: int = Field(ge=1, le=MAX_STATES)
    topology: Topology
    start: Start
    algorithm: Algorithm
    max_iterations: int = Field(ge=0, le=MAX_ITERATIONS)
    tolerance: float = Field(ge=0)
    symbols: int | None = Field(ge=1, le=MAX_SYMBOLS)
    emission_floor: float = Field(ge=0, le=1)
    components: int = Field(ge=1, le=MAX_COMPONENTS)
    covariance: Covariance
    relative_variance_floor: float = Field(ge=1e-12)
