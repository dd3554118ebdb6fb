"""Groups of settings, and their validation with errors that name the key."""

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model

from hmmface_cli.core.errors import InputError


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


Schema = TypeVar("Schema", bound=Section)


def validate(schema: type[Schema], tree: Any) -> Schema:
    """Check `tree` against `schema`, reporting its first fault."""
    try:
        return schema.model_validate(tree)
    except ValidationError as error:
        fault = error.errors()[0]
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        message = "unknown key; " + suggestion(str(fault["loc"][-1]), _keys(schema, fault["loc"]))
    elif fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "model_type":
        message = f"expected `key: value` settings, not {fault['input']!r:.60}"
    elif fault["type"] == "missing":
        message = "this key is needed"
    else:
        message = f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.60}"
    raise InputError(f"{key}: {message}" if key else message)


def suggestion(word: str, choices: list[str]) -> str:
    """The likely meaning of a mistyped word, or else all the choices."""
    close = get_close_matches(word, choices, n=1, cutoff=0.75)
    return f"did you mean {close[0]}?" if close else f"the choices are {', '.join(choices)}"


def _keys(schema: Any, location: tuple[int | str, ...]) -> list[str]:
    """The keys of the deepest section on the way to `location`."""
    for part in location[:-1]:
        field = schema.model_fields.get(part)
        if field is None or not hasattr(field.annotation, "model_fields"):
            break
        schema = field.annotation
    return list(schema.model_fields)


def keyword_settings(function: Callable[..., Any], base: type[Schema]) -> type[Schema]:
    """Return `base` with a key for each parameter of a plug-in's function after the first."""
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(function, eval_str=True).parameters.values())[1:]:
        name, default, kind = parameter.name, parameter.default, parameter.annotation
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if name in base.model_fields or name != name.lower() or name.startswith("_"):
            raise InputError(f"a plug-in's parameter cannot be called {name}; rename it")
        if kind is parameter.empty:
            kind = Any if default in (None, parameter.empty) else type(default)
        fields[name] = kind, ... if default is parameter.empty else default
    return create_model("Settings", __base__=base, **fields)
