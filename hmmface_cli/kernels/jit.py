"""The one way that a kernel is compiled and cached."""

import gc
import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from hmmface_cli.kernels import compilation

Function = TypeVar("Function", bound=Callable[..., Any])

# These flags keep infinities and NaN meaningful, which `fastmath=True` does not.
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function, variant: str = "", *, allocates: bool = True) -> Function:
    """Compile a function that Python calls, and cache it on disk.

    numba does not notice a change in a callee from another file, so the cache folder is named
    after all the source that the kernel can reach. Processes that compile one function in two
    ways at once can mix up its cache, so call it with fixed types, or name each `variant`.
    A kernel that never `allocates` is spared the reference counting of its slices.
    """
    compiled = numba.njit(**OPTIONS, _nrt=allocates)(function)
    chosen = numba.config.CACHE_DIR
    root = Path(chosen or platformdirs.user_cache_path("hmmface") / "kernels")
    digest = _source_digest(function.__module__.rpartition(".")[2])
    numba.config.CACHE_DIR = str(root / (digest + variant))
    with suppress(RuntimeError):  # With nowhere to write, compile in every process.
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, into each of them.

    It always counts references. Left to itself it would follow its first caller, and a later one
    that counts them would free an array twice.
    """
    compiled = numba.njit(**OPTIONS, _nrt=True, forceinline=True, no_cpython_wrapper=True)(function)
    return cast(Function, compiled)


def by_precision(function: Function) -> dict[Any, Function]:
    """A kernel that never allocates, for each of the dtypes float32 and float64."""
    names = "float32", "float64"
    return {np.dtype(name): kernel(function, name, allocates=False) for name in names}


def plain(array: Any, dtype: Any = np.float64) -> Any:
    """`array` as a kernel takes it: contiguous, writable and of one dtype."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


@cache
def _source_digest(module: str) -> str:
    source = Path(__file__).with_name(f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from hmmface_cli\.kernels\.(\w+) import", source, re.MULTILINE)
    reachable = source + "".join(map(_source_digest, imported))
    return hashlib.sha256(reachable.encode()).hexdigest()[:16]


class _Cache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first importing all of the compiler, a third of start-up."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        context.refresh = lambda: None  # numba holds its compiler lock meanwhile.
        try:
            return super().load_overload(signature, context)
        finally:
            del context.refresh


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, span: compilation.Span) -> None:
        self.span = span

    def on_start(self, _: object) -> None:
        self.span.enter()

    def on_end(self, _: object) -> None:
        self.span.leave()


class _Tidier(_Listener):
    def on_end(self, happening: object) -> None:
        gc.collect(1)  # Or the compiler's garbage would be collected during timed work.
        super().on_end(happening)


event.register("numba:compiler_lock", _Listener(compilation.loading))
event.register("numba:compile", _Tidier(compilation.compiling))
