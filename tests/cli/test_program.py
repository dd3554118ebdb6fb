"""What holds for the command line as a whole."""

import os
import signal
import subprocess
import sys
from functools import partial

import pytest
from typer.main import get_command

from hmmface_cli.cli.app import app

PROGRAM = [sys.executable, "-m", "hmmface_cli"]


def command_lines(command, words=()):
    yield words
    for name, child in getattr(command, "commands", {}).items():
        yield from command_lines(child, (*words, name))


def test_every_help_has_an_example_and_fits_80_columns(hmmface):
    assert "..." not in hmmface("--help").out.partition("Commands:")[2]
    for words in command_lines(get_command(app)):
        status, out, _ = hmmface(*words, "--help")
        assert status == 0
        assert f"hmmface {' '.join(words)}" in " ".join(out.partition("Example")[2].split())
        assert max(map(len, out.splitlines())) <= 80, words


def test_help_imports_neither_numba_nor_numpy():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "matplotlib"}


def test_the_version_is_shown(hmmface):
    assert hmmface("--version").out.startswith("hmmface 0.")


def test_an_ascii_locale_prints_any_text():
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*PROGRAM, "config", "list"], env=ascii_only, capture_output=True)
    assert "3×3" in done.stdout.decode()


def test_the_shell_completes_commands():
    line = {"_HMMFACE_COMPLETE": "complete_bash", "COMP_WORDS": "hmmface sw", "COMP_CWORD": "1"}
    done = subprocess.run(PROGRAM, env=os.environ | line, capture_output=True, text=True)
    assert done.stdout.split() == ["sweep"]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_ctrl_c_ends_without_a_traceback(tmp_path):
    os.mkfifo(pipe := tmp_path / "slow.yaml")
    command = [*PROGRAM, "eval", "--db", "demo", "-c", pipe]
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=interruptible) as child:
        with pipe.open("w"):  # This waits until the command reads its config.
            child.send_signal(signal.SIGINT)
        assert (child.wait(), child.stderr.read().strip()) == (130, b"")
