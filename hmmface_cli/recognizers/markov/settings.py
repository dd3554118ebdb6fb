"""The settings of the one-dimensional and the embedded HMM, and their limits."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from hmmface_cli.config.base import Config, unless
from hmmface_cli.config.section import AnyCase, Section, listed
from hmmface_cli.core.errors import InputError
from hmmface_cli.features.extraction import WindowedConfig
from hmmface_cli.features.svd import PAPER_COEFFICIENTS
from hmmface_cli.hmm.settings import (
    MAX_COMPONENTS,
    MAX_FULL_DIMENSIONS,
    MAX_ITERATIONS,
    MAX_STATES,
    MAX_SYMBOLS,
    Adaptation,
    Algorithm,
    Covariance,
    Refinement,
    Start,
    Topology,
    Tying,
)

MAX_CODEBOOK = 4096
DEFAULT_CODEBOOK = 256
MAX_PARAMETERS = 2_000_000
MAX_PARAMETERS_IN_ALL = 80_000_000


def _named_levels(levels: Any) -> Any:
    """One number is for every feature, and three are for the paper's."""
    if isinstance(levels, dict):
        return levels
    names = {1: ("all",), 3: PAPER_COEFFICIENTS}.get(len(numbers := listed(levels)))
    return dict(zip(names, numbers, strict=True)) if names else levels


class QuantizationConfig(Section):
    kind: Annotated[Literal["uniform", "kmeans"] | None, AnyCase] = None
    levels: Annotated[dict[str, PositiveInt], BeforeValidator(_named_levels)] = Field(
        {"sigma1": 10, "sigma2": 7, "u11": 18}
    )
    symbols: int | None = Field(None, ge=1, le=MAX_SYMBOLS)
    """The size of a codebook, or a total to which the levels are scaled."""


class EmissionsConfig(Section):
    emissions: Annotated[Literal["discrete", "gaussian"], AnyCase] = "discrete"
    emission_floor: float = Field(1e-4, gt=0, le=1)
    smoothing: float = Field(0, ge=0, le=100)
    components: int = Field(1, ge=1, le=MAX_COMPONENTS)
    covariance: Annotated[Covariance, AnyCase] = "diagonal"
    tied: Annotated[Tying, AnyCase] = "none"
    variance_floor: float = Field(0, ge=0, le=1e12)
    relative_variance_floor: float = Field(0.05, ge=0, le=100)
    scoring: Annotated[Literal["forward", "viterbi"], AnyCase] = "forward"


class TrainingConfig(Section):
    algorithm: Annotated[Algorithm, AnyCase] = "baum-welch"
    start: Annotated[Start, AnyCase] = "flat"
    images: Annotated[Literal["pooled", "one-by-one"], AnyCase] = "pooled"
    max_iterations: int = Field(10, ge=0, le=MAX_ITERATIONS)
    tolerance: float = Field(0.01, ge=0)
    adaptation: Annotated[Adaptation, AnyCase] = "none"
    relevance: float = Field(4, gt=0, le=1e9)
    refinement: Annotated[Refinement, AnyCase] = "none"
    refinement_steps: int = Field(4, ge=1, le=MAX_ITERATIONS)
    refinement_scale: float = Field(3, gt=0, le=1e6)


class MarkovConfig(WindowedConfig):
    quantization: QuantizationConfig = QuantizationConfig()
    model: EmissionsConfig
    training: TrainingConfig = TrainingConfig()

    @property
    def state_count(self) -> int:
        raise NotImplementedError

    @property
    def uniform(self) -> bool:
        """Whether symbols come from uniform levels, which is the default for SVD features alone."""
        kind = self.quantization.kind
        return kind == "uniform" or (kind is None and self.features.kind == "svd")

    @property
    def levels(self) -> list[int]:
        """The number of levels of each feature."""
        named, symbols = self.quantization.levels, self.quantization.symbols
        levels = [named.get(name) or named["all"] for name in self.feature_names]
        return closest_factors(symbols, levels) if symbols else levels

    @property
    def alphabet(self) -> int:
        if self.uniform:
            return math.prod(self.levels)
        return self.quantization.symbols or DEFAULT_CODEBOOK

    @property
    def parameters(self) -> int:
        """Of one person's emissions, apart from the few symbols that a plain model lists."""
        model, training = self.model, self.training
        if model.emissions == "discrete":
            lists_all = model.smoothing or {training.adaptation, training.refinement} != {"none"}
            return self.state_count * (self.alphabet if lists_all else 1)
        dimensions = len(self.feature_names)
        each = dimensions**2 if model.covariance == "full" else dimensions
        return self.state_count * model.components * each

    def check_people(self, count: int) -> None:
        if count * self.parameters > MAX_PARAMETERS_IN_ALL:
            raise InputError(
                f"model: {self.parameters:,} parameters for each of {count:,} people are more than "
                f"the limit of {MAX_PARAMETERS_IN_ALL:,} in all"
            )

    def unused_keys(self) -> dict[str, str]:
        discrete, symbolic = self.model.emissions == "discrete", "model.emissions is discrete"
        mixture_keys = (
            "components",
            "covariance",
            "tied",
            "variance_floor",
            "relative_variance_floor",
        )
        adapts, refines = self.training.adaptation == "map", self.training.refinement != "none"
        refinement_keys = "refinement_steps", "refinement_scale"
        return (
            super().unused_keys()
            | unless(self.uniform, "quantization.kind is uniform", "quantization", "levels")
            | unless(discrete, symbolic, "quantization", "kind", "levels", "symbols")
            | unless(discrete, symbolic, "model", "emission_floor", "smoothing")
            | unless(not discrete, "model.emissions is gaussian", "model", *mixture_keys)
            | unless(adapts, "training.adaptation is map", "training", "relevance")
            | unless(refines, "training.refinement is chosen", "training", *refinement_keys)
        )

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.state_count > MAX_STATES:
            raise ValueError(f"model.states: more than the limit of {MAX_STATES} in all")
        if self.model.emissions == "gaussian":
            self._check_covariance()
        elif self.uniform:
            self._check_levels()
        elif self.alphabet > MAX_CODEBOOK:
            raise ValueError(f"quantization.symbols: a codebook has at most {MAX_CODEBOOK}")
        if self.parameters > MAX_PARAMETERS:
            raise ValueError(
                f"model: {self.parameters:,} parameters for each person are more than "
                f"the limit of {MAX_PARAMETERS:,}"
            )
        if self.training.adaptation == "map" and self.training.images == "one-by-one":
            raise ValueError("training.images: MAP adaptation needs pooled images")
        return self

    def _check_covariance(self) -> None:
        dimensions, full = len(self.feature_names), self.model.covariance == "full"
        if full and dimensions > MAX_FULL_DIMENSIONS:
            raise ValueError(
                f"model.covariance: full allows {MAX_FULL_DIMENSIONS} features, not {dimensions}"
            )

    def _check_levels(self) -> None:
        levels, names = self.quantization.levels, self.feature_names
        if missing := [name for name in names if name not in levels and "all" not in levels]:
            raise ValueError(
                f"quantization.levels: none for {missing[0]}; give them, or one number for all "
                "features, or choose others with features.coefficients"
            )
        if unused := sorted(levels.keys() - {*names, *PAPER_COEFFICIENTS, "all"}):
            raise ValueError(
                f"quantization.levels.{unused[0]}: not among the features, {', '.join(names[:9])}"
            )
        if self.alphabet > MAX_SYMBOLS:
            raise ValueError(f"quantization.levels: more than the limit of {MAX_SYMBOLS:,} symbols")
        if self.model.smoothing and max(self.levels) > MAX_CODEBOOK:
            raise ValueError(f"model.smoothing: allows {MAX_CODEBOOK} levels for each feature")


class ChainConfig(EmissionsConfig):
    states: PositiveInt = 7
    topology: Annotated[Topology, AnyCase] = "left-right"


class HmmConfig(MarkovConfig):
    model: ChainConfig = ChainConfig()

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


def closest_factors(count: int, like: Sequence[int]) -> list[int]:
    """The factors of `count` that are closest to `like`, by least squares of their logarithms."""
    return list(_closest(count, tuple(like))[1])


@cache
def _closest(count: int, like: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
    if len(like) == 1:
        return math.log(count / like[0]) ** 2, (count,)
    if count == 1:
        return sum(math.log(level) ** 2 for level in like), (1,) * len(like)
    small = [factor for factor in range(1, math.isqrt(count) + 1) if count % factor == 0]
    half, candidates = len(like) // 2, []
    for factor in {*small, *(count // factor for factor in small)}:
        first, second = _closest(factor, like[:half]), _closest(count // factor, like[half:])
        candidates.append((first[0] + second[0], first[1] + second[1]))
    return min(candidates)


def symbol_overrides(config: Config, count: int) -> dict[str, Any]:
    """Overrides that give `config` exactly `count` symbols."""
    if not isinstance(config, MarkovConfig) or config.model.emissions != "discrete":
        raise InputError("only an HMM with discrete emissions has symbols; try -c paper")
    if not 1 <= count <= MAX_SYMBOLS:
        raise InputError(f"the number of symbols must be from 1 to {MAX_SYMBOLS:,}, not {count}")
    if not config.uniform:
        return {"quantization.symbols": count}
    levels = dict(zip(config.feature_names, closest_factors(count, config.levels), strict=True))
    unset = {"quantization.symbols": None} if config.quantization.symbols else {}
    return {"quantization.levels": levels} | unset
