"""The entry point: run a command and turn its failure into one line and an exit status."""

import atexit
import gc
import sys
import traceback
from importlib import import_module
from io import TextIOWrapper

from hmmface_cli.cli import console
from hmmface_cli.cli.app import app
from hmmface_cli.cli.console import complain
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.progress import showing

BAD_INPUT = 2
FAILURE = 1

COMMANDS = (
    *("eval", "compare", "sweep", "reproduce"),
    *("train", "identify", "verify", "enroll", "forget", "info", "explain", "synthesize"),
    *("segment", "data", "config"),
)
"""The modules of `commands`, in the order of `--help`."""


def main(arguments: list[str] | None = None) -> None:
    # Imports make many objects and little garbage, and none needs collecting on the way out.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):  # No locale's encoding holds every person's name.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    command = next(iter(sys.argv[1:] if arguments is None else arguments), None)
    failure = BAD_INPUT if command == "verify" else FAILURE  # Its 1 means "rejected".
    try:
        for name in [command] if command in COMMANDS else COMMANDS:
            import_module(f"hmmface_cli.cli.commands.{name}")
        with console.showing_compilation(), showing(console.progress):
            app(arguments, prog_name="hmmface")
    except InputError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        complain("out of memory")
    except Exception:
        traceback.print_exc()
    sys.exit(failure)
