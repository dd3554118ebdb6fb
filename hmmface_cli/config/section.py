"""What every part of a config has in common."""

from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Section(BaseModel):
    """A frozen group of settings in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _lower_case(value: Any) -> Any:
    return value.lower().replace("_", "-") if isinstance(value, str) else value


def listed(value: Any) -> Any:
    if value is None:
        return []
    if isinstance(value, str):
        return [] if value.lower() == "none" else value.replace(",", " ").split()
    return value if isinstance(value, list | tuple) else [value]


AnyCase = BeforeValidator(_lower_case)
"""Marks a choice of words that may be typed in any letter case."""

Listed = BeforeValidator(listed)
"""Marks a list that may be typed without brackets."""
