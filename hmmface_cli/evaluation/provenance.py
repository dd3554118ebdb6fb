"""What made a result: the command, the versions and the machine."""

import os
import platform
import re
import shlex
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

_PACKAGES = ("hmmface", "numpy", "numba", "pillow")


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}


def provenance(command: str | None = None) -> dict[str, Any]:
    """By default, the command is this process's."""
    return {
        "command": command or shlex.join(["hmmface", *sys.argv[1:]]),
        "hardware": f"{_processor()}, {os.cpu_count()} cores, {platform.system()}",
        "versions": versions(),
    }


def _processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return platform.processor() or platform.machine()
