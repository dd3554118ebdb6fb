"""Plain trees to checked settings, with errors as a dotted key and a message."""

from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import ValidationError

from hmmface_cli.config.section import Section
from hmmface_cli.core.errors import InputError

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
