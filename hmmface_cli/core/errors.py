"""The one error type for a user's mistakes."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the file or key, and the fix where there is one."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put `source` before the message of any `InputError` that is raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
