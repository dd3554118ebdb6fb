"""Let a named tuple of parameters remember the layouts that are derived from it.

Laying out a bank for the kernels costs as much as scoring one face with it. Parameters are never
changed in place, so what is derived from them stays true.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Kind = TypeVar("Kind", bound=type)
Method = TypeVar("Method", bound=Callable[..., Any])


def with_memory(kind: Kind) -> Kind:
    """Give a named tuple's instances a dictionary, which is not pickled."""
    namespace = {"__module__": kind.__module__, "__doc__": kind.__doc__}
    return cast(Kind, type(kind.__name__, (kind,), namespace | {"__getstate__": lambda _: None}))


def remembered(method: Method) -> Method:
    """Compute a method of a class `with_memory` once for each instance and arguments."""

    @wraps(method)
    def call(self: Any, *arguments: Any) -> Any:
        memory, key = self.__dict__, (method, *arguments)
        if (result := memory.get(key)) is None:
            result = memory[key] = method(self, *arguments)
        return result

    return cast(Method, call)
