"""Trees of arrays as `.npy` members of a zip archive, and a plain description of their shape."""

from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib.format import read_array, write_array

from hmmface_cli.core.arrays import STORED_TYPES
from hmmface_cli.core.errors import InputError


def write_tree(archive: ZipFile, name: str, tree: Any) -> Any:
    """Write each array under `name`, and return the JSON from which `read_tree` rebuilds them."""
    if tree is None:
        return None
    if isinstance(tree, dict):
        items = enumerate(tree.items())
        return {
            "items": [[key, write_tree(archive, f"{name}/{n}", child)] for n, (key, child) in items]
        }
    if not isinstance(tree, tuple):
        return _write_array(archive, f"{name}.npy", np.asarray(tree))
    if type(tree) is tuple:
        return [write_tree(archive, f"{name}/{index}", child) for index, child in enumerate(tree)]
    names = {kind: name for name, kind in STORED_TYPES.items()}
    children = zip(type(tree)._fields, tree, strict=True)  # type: ignore[attr-defined]
    fields = {field: write_tree(archive, f"{name}/{field}", child) for field, child in children}
    return {"type": names[type(tree)], "fields": fields}


def read_tree(archive: ZipFile, node: Any) -> Any:
    """The tree that `write_tree` described as `node`."""
    if node is None:
        return None
    if isinstance(node, list):
        return tuple(read_tree(archive, child) for child in node)
    if "items" in node:
        return {key: read_tree(archive, child) for key, child in node["items"]}
    if "type" in node:
        fields = {field: read_tree(archive, child) for field, child in node["fields"].items()}
        record = STORED_TYPES[node["type"]](**fields)
        if hasattr(record, "check"):  # It raises ValueError unless its arrays agree.
            record.check()
        return record
    with archive.open(node["array"]) as member:
        while member.read(1 << 20):  # The CRC is checked before NumPy believes the header.
            pass
        member.seek(0)
        array = read_array(member, allow_pickle=False)
    return array.transpose(np.argsort(node["axes"]))


def _write_array(archive: ZipFile, name: str, array: np.ndarray[Any, Any]) -> Any:
    """Keep the order of the axes in memory, on which the speed of the kernels depends."""
    if array.dtype.hasobject:
        raise InputError(
            f"a model can hold only arrays, but {name.removesuffix('.npy')} is"
            f" {array.tolist()!r:.60}; have the method return its arrays"
        )
    axes = list(range(array.ndim))
    if not array.flags.c_contiguous:
        axes.sort(key=lambda axis: -abs(array.strides[axis]))
    with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
        write_array(member, np.asarray(array.transpose(axes), order="C"), allow_pickle=False)
    return {"array": name, "axes": axes}
