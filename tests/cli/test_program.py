"""What holds for the command line as a whole."""

import os
import signal
import subprocess
import sys
from functools import partial, reduce

import pytest
from typer.core import TyperOption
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


def test_every_single_valued_option_is_refused_twice(hmmface):
    hmmface("--help")
    seen = set()
    for words in command_lines(get_command(app)):
        command = reduce(lambda group, word: group.commands[word], words, get_command(app))
        for option in command.params if words else ():
            single = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if single and option.opts[0] not in seen:
                status, _, err = hmmface(*words, option.opts[-1], "1", f"{option.opts[0]}=2")
                assert (status, "given 2 times" in err) == (2, True), (words, option.opts)
                seen.add(option.opts[0])
    assert len(seen) > 15


@pytest.mark.parametrize(
    "options",
    [
        ["--set", "model.states=3", "--set", "Model.States=4"],
        ["--set", "model.states=3", "--set", "model={components: 1}"],
        ["--set", "model={states: 3}", "--set", "model.states=4"],
        ["--set", "split=first:3", "--split", "first:4"],
    ],
)
def test_a_key_cannot_be_set_twice(hmmface, options):
    status, _, err = hmmface("eval", "--db", "demo", *options)
    assert (status, "set twice" in err) == (2, True)


@pytest.mark.parametrize("failure", [OSError, MemoryError, EOFError, ZeroDivisionError])
def test_no_failure_of_verify_looks_like_a_rejection(hmmface, monkeypatch, failure):
    hmmface("verify", "--help")
    (verify,) = (each for each in app.registered_commands if each.callback.__name__ == "verify")

    def failing():
        raise failure

    monkeypatch.setattr(verify, "callback", failing)
    monkeypatch.setattr(verify, "name", "verify")
    status, _, err = hmmface("verify")
    assert (status, "Error" in err) == (2, True)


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
