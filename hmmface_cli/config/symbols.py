"""The settings that give a config a number of symbols, with its levels spelled out."""

from typing import Any

from hmmface_cli.config.base import Config
from hmmface_cli.config.factors import closest_factors
from hmmface_cli.config.markov import MAX_SYMBOLS, MarkovConfig
from hmmface_cli.core.errors import InputError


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
