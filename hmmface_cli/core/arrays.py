"""Array types, and operations on trees of arrays.

A tree is an array, None, or a tuple, named tuple or dictionary of trees. Features and all that a
recogniser learns are trees, so that cutting, joining and saving them is written once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.errors import InputError

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Image: TypeAlias = NDArray[Any]
"""(rows, columns) or (rows, columns, RGB), from 0 to 255: uint8, or float32 for finer steps."""

Tree = TypeVar("Tree")

STORED_TYPES: dict[str, Any] = {}


def stored(name: str) -> Callable[[type[Tree]], type[Tree]]:
    """Let model files hold a named tuple. `name` and the fields are part of the file format."""

    def register(kind: type[Tree]) -> type[Tree]:
        STORED_TYPES[name] = kind
        return kind

    return register


def map_trees(function: Callable[..., Any], tree: Tree, *others: Tree) -> Tree:
    """Apply `function` to the corresponding arrays of trees of one structure."""
    first: Any = tree
    if first is None:
        return tree
    if isinstance(first, tuple):
        children = [map_trees(function, *nodes) for nodes in zip(first, *others, strict=True)]
        first = getattr(first, "_make", tuple)(children)
    elif isinstance(first, dict):
        trees: Any = first, *others
        first = {key: map_trees(function, *(each[key] for each in trees)) for key in first}
    else:
        first = function(first, *others)
    result: Tree = first
    return result


def leaves(tree: Any) -> Iterator[NDArray[Any]]:
    """Every array of a tree."""
    if isinstance(tree, tuple | dict):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from leaves(child)
    elif tree is not None:
        yield tree


def bytes_in(tree: Any) -> int:
    return sum(array.nbytes for array in leaves(tree))


def take(tree: Tree, indices: Integers | Booleans | slice) -> Tree:
    """Select along the first axis of every array."""
    return map_trees(lambda array: array[indices], tree)


def concatenate(trees: Sequence[Tree]) -> Tree:
    """Join along the first axis of every array, padding shorter later axes with zeros."""
    if len(trees) == 1:
        return trees[0]
    return map_trees(_joined, *trees)


def gather(trees: Iterable[Tree]) -> Tree:
    """As `concatenate`, for trees that are made one by one and need not all be held twice."""
    rest = iter(trees)
    joined = concatenate(list(islice(rest, 2)))
    for tree in rest:
        joined = map_trees(_appended, joined, tree)
    return joined


def _appended(own: NDArray[Any], array: NDArray[Any]) -> NDArray[Any]:
    if own.dtype != array.dtype or np.greater(array.shape[1:], own.shape[1:]).any():
        return _joined(own, array)
    start = len(own)
    own.resize((start + len(array), *own.shape[1:]), refcheck=False)  # In place, with zeros.
    own[start:, *map(slice, array.shape[1:])] = array
    return own


def _joined(*arrays: NDArray[Any]) -> NDArray[Any]:
    shapes = np.array([array.shape for array in arrays])
    joined = np.zeros((shapes[:, 0].sum(), *shapes[:, 1:].max(axis=0)), np.result_type(*arrays))
    for array, end in zip(arrays, shapes[:, 0].cumsum(), strict=True):
        joined[end - len(array) : end, *map(slice, array.shape[1:])] = array
    return joined


def check_rows(tree: Any, count: int, source: str) -> None:
    """Refuse what a method returned unless it is a tree whose arrays all have `count` rows."""
    for array in list(leaves(tree)) or [tree]:
        if not isinstance(array, np.ndarray) or array.dtype.hasobject:
            raise InputError(f"{source} returned {array!r:.60}, and not an array")
        if array.shape[:1] != (count,):
            raise InputError(f"{source} returned the shape {array.shape}, and not {count} rows")


def as_vectors(returned: Any, count: int, length: int | None = None) -> Floats:
    """Return a plug-in's output as float32 (count, length), or say what is wrong with it."""
    try:
        rows = np.asarray(returned)
    except ValueError:
        raise InputError("returned vectors of unequal lengths") from None
    if rows.dtype.kind not in "biuf" or not rows.ndim:
        raise InputError(f"returned {returned!r:.60}, and not an array of numbers")
    if len(rows) != count or not rows.size:
        raise InputError(f"returned the shape {rows.shape}, and not {count} rows of numbers")
    with np.errstate(over="ignore"):
        vectors: Floats = rows.reshape(count, -1).astype(np.float32)
    if length not in (None, vectors.shape[1]):
        raise InputError(f"returned vectors of unequal lengths, {length} and {vectors.shape[1]}")
    if not np.isfinite(vectors).all():
        raise InputError("returned NaN or infinity")
    return vectors
