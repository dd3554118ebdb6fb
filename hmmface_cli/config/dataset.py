"""How files become a database."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt, field_validator

from hmmface_cli.config.section import Section


def _choices(value: Any) -> list[str]:
    """Only commas part the entries, as names may hold spaces."""
    if value is None:
        return []
    entries = value if isinstance(value, list | tuple) else str(value).split(",")
    return [str(entry).strip() for entry in entries if str(entry).strip()]


def _sides(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    sides = re.fullmatch(r"\(?\s*(\d+)\s*[xX×*, ]\s*(\d+)\s*\)?", value)
    if sides is None:
        raise ValueError(f"expected rows x columns, such as 40x30, not {value!r:.60}")
    return sides.groups()


class DatasetConfig(Section):
    people: Annotated[tuple[str, ...], BeforeValidator(_choices)] = ()
    """Whom to keep: a count (30), or positions, ranges and names (1-5,9,anna)."""
    images: PositiveInt | None = None
    """How many of each person's images to keep; without labels, how many each person has."""
    pattern: str | None = Field(None, max_length=500)
    """A regular expression whose group finds the person in a file's name."""
    shape: Annotated[tuple[PositiveInt, PositiveInt] | None, BeforeValidator(_sides)] = None
    """The rows and columns of images that are stored as rows of pixels."""
    order: Literal["rows", "columns"] | None = None
    """Whether such an image was flattened row by row or column by column."""
    gallery: str | None = None
    probe: str | None = None
    background: int | None = Field(None, ge=0)
    """How many people of a paired database are set apart for training."""
    paired: bool = False
    """Whether `demo` draws both of its modalities."""
    seed: int = Field(0, ge=0)
    """Which people `demo` draws."""

    @field_validator("pattern")
    @classmethod
    def _has_a_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not re.compile(pattern).groups:
                raise ValueError("put brackets round the person, as in ^(.+)_[0-9]+")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern
