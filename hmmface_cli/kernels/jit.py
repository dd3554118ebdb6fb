"""Compile kernels with numba, and keep them in a cache that survives damage.

numba trusts its cache: a truncated file raises, a zeroed block crashes the process, and a change
to a callee in another file goes unnoticed. So each signature of each kernel has its own folder,
named after all the source that it can reach, and a checksum that is verified before numba looks.
"""

import ctypes
import gc
import hashlib
import inspect
import math
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, wraps
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.extending import register_jitable

from hmmface_cli.kernels import compilation

Function = TypeVar("Function", bound=Callable[..., Any])

# These flags keep infinities and NaN meaningful, which `fastmath=True` does not.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "no_cfunc_wrapper": True,
}
_array_kind = attrgetter("dtype", "ndim", "flags.num")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, when it is first called with each signature."""
    compiled: dict[Hashable, Any] = {}
    load = cache(lambda signature: _load(function, signature))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if (dispatcher := compiled.get(kinds := _kinds(arguments))) is None:
            with compilation.loading():
                dispatcher = compiled[kinds] = load(tuple(map(numba.typeof, arguments)))
        return dispatcher(*arguments)

    return cast(Function, call)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, into each of them."""
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))


def plain(array: Any, dtype: Any = np.float64) -> Any:
    """Return `array` contiguous, writable and of one dtype, so that one signature serves."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


def aligned(*shape: int, dtype: Any = np.float64) -> Any:
    """Return an empty array that starts on a cache line, where vector loads are a third faster."""
    size = math.prod(shape)
    room = np.empty(size + 16, dtype)
    first = -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64 // room.itemsize
    return room[first : first + size].reshape(shape)


def _kinds(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return what decides the numba types of `values`, far faster than `numba.typeof`."""
    return tuple(
        [
            _array_kind(value)
            if isinstance(value, np.ndarray)
            else (_kinds(value) if isinstance(value, tuple) else type(value))
            for value in values
        ]
    )


def _load(function: Any, signature: tuple[Any, ...]) -> Any:
    """Return the function compiled for one signature, from the cache if that is intact."""
    folder = _cache_folder(function, signature)
    if not (intact := _is_intact(folder)):
        shutil.rmtree(folder, ignore_errors=True)
        if compilation.on_compile:
            compilation.on_compile()
    usable = intact or not folder.exists()
    dispatcher = _dispatcher(function, folder if usable else None)
    with suppress(OSError):  # On a full disk the kernel is compiled, but not saved.
        dispatcher.compile(signature)
        if usable and not dispatcher.stats.cache_hits:
            (folder / "checksum").write_bytes(_checksum(folder))
    if not dispatcher.signatures:  # The cache could not even be read.
        dispatcher = _dispatcher(function, None)
        dispatcher.compile(signature)
    gc.collect(1)  # Or the compiler's garbage would be collected during timed work.
    return dispatcher


def _dispatcher(function: Any, folder: Path | None) -> Any:
    """Return a numba dispatcher that caches in `folder`, or nowhere if it cannot write there."""
    chosen = numba.config.CACHE_DIR
    try:
        if folder is not None:
            with suppress(OSError, RuntimeError):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()  # Or numba would cache elsewhere.
                numba.config.CACHE_DIR = str(folder)
                return numba.njit(**_OPTIONS, cache=True)(function)
        return numba.njit(**_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = chosen


def _cache_folder(function: Any, signature: tuple[Any, ...]) -> Path:
    source = Path(inspect.getfile(function))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    constants = [getattr(value, "__name__", value) for value in cells]
    key = source, _source_digest(source), constants, signature, numba.__version__, sys.version
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("hmmface") / "kernels")
    return root / f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"


@cache
def _source_digest(path: Path) -> str:
    """Return a digest of a module and of the kernel modules that it imports."""
    source = path.read_text(encoding="utf-8")
    names = re.findall(r"^from hmmface_cli\.kernels\.(\w+) import", source, re.MULTILINE)
    imported = [_source_digest(Path(__file__).with_name(f"{name}.py")) for name in names]
    return hashlib.sha256("".join([source, *imported]).encode()).hexdigest()


def _is_intact(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / "checksum").read_bytes() == _checksum(folder)
    return False


def _checksum(folder: Path) -> bytes:
    files = sorted(folder.glob("*/*.nb[ic]"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()
