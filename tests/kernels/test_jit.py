import errno
import os

import numba
import pytest

from hmmface_cli.kernels import compilation
from hmmface_cli.kernels.jit import kernel


def double(value):
    return 2 * value


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Call a kernel as a new process would, and return whether it had to be compiled."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def run(value=21):
        calls = []
        monkeypatch.setattr(compilation, "on_compile", lambda: calls.append(1))
        assert kernel(double)(value) == 2 * value
        return bool(calls)

    return run


DAMAGE = {
    "emptied": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: data[:16] + bytes(len(data) // 2) + data[16 + len(data) // 2 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_costs_one_compilation(compiles, tmp_path, damage):
    assert compiles()
    for pattern in ["*.nbi", "*.nbc", "checksum"]:
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
        assert [compiles(), compiles()] == [True, False]


def test_a_full_disk_costs_a_compilation_each_time(compiles, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", full)
        assert [compiles(), compiles()] == [True, True]
    assert [compiles(), compiles()] == [True, False]


def test_each_signature_has_its_own_entry(compiles):
    assert [compiles(1), compiles(0.25), compiles(3), compiles(0.75)] == [True, True, False, False]
