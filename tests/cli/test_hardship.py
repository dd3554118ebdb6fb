"""Real processes that are killed, race one another, or run short of disk, memory or rights."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import PIL.Image
import pytest

import hmmface_cli
from hmmface_cli import load_model, save_model, train
from tests.models.make import faces

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")

MAIN = "from hmmface_cli.cli.main import main; main()"

PAUSE_WHILE_WRITING = """
import select, signal, sys
from hmmface_cli.gallery import model_file

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.

def paused(archive, name, tree, write=model_file.write_tree):
    if name == "owners":
        print("writing", flush=True)
        while not select.select([sys.stdin], [], [], 0.05)[0]:
            pass  # A blocking read can miss a signal that came just before it.
    return write(archive, name, tree)

model_file.write_tree = paused
"""

EACH_UNDER_A_MEMORY_CAP = """
import resource, sys
import hmmface_cli.api.evaluating, hmmface_cli.recognizers.markov.paper
from hmmface_cli.cli.main import main

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (150 << 20),) * 2)
for options in sys.argv[1:]:
    try:
        main(["eval", "--db", "demo", "-j1", *options.split()])
    except SystemExit as stop:
        print(stop.code)
"""


def start(code, *arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, text=True, **pipes, **options)


def writing_enrolment(model, person):
    """An `enroll` that has written half of the new file, and goes on at a line of input."""
    process = start(PAUSE_WHILE_WRITING + MAIN, "enroll", model, person, f"{person}.png")
    assert process.stdout.readline() == "writing\n", process.stderr.read()
    return process


def leftovers():
    return list(Path().glob(".*.partial"))


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, image in zip(("ada", "bo"), faces(2, 1, seed=1).images, strict=True):
        PIL.Image.fromarray(image).save(f"{name}.png")
    save_model(train(faces(5, 2), "nearest-pixel"), "model")
    return Path("model")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_during_enroll_damages_nothing(hmmface, model, blow):
    before = model.read_bytes()
    with writing_enrolment(model, "ada") as process:
        assert leftovers()[0].stat().st_size
        process.send_signal(blow)
        assert process.wait(60) != 0
        assert "Traceback" not in process.stderr.read()
    assert model.read_bytes() == before
    assert hmmface("enroll", model, "bo", "bo.png").status == 0
    assert load_model(model).people[5:] == ("bo",)
    assert not leftovers()


def test_two_enrolments_at_once_are_both_kept(model):
    announcing = f"import hmmface_cli.gallery.model_file; print(flush=True); {MAIN}"
    with (
        writing_enrolment(model, "ada") as first,
        start(announcing, "enroll", model.resolve(), "bo", "bo.png") as second,
    ):
        second.stdout.readline()
        time.sleep(1)
        assert second.poll() is None
        assert len(load_model(model).people) == 5
        for process in (first, second):
            assert process.communicate("\n", timeout=60)[1] == ""
    assert load_model(model).people[5:] == ("ada", "bo")


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_full_disk_damages_nothing(hmmface, model, share):
    import resource

    before, limits = model.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * len(before)), limits[1]))
    try:
        outcome = hmmface("enroll", model, "ada", "ada.png")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome == (1, "", "Error: model: File too large\n")
    assert model.read_bytes() == before
    assert not leftovers()


def test_a_disk_that_is_found_full_only_on_flushing_damages_nothing(hmmface, model, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = model.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    assert hmmface("forget", model, "p1") == (1, "", "Error: model: No space left on device\n")
    assert model.read_bytes() == before
    assert not leftovers()


@pytest.mark.parametrize(("locked", "message"), [("model", "read-only"), ("", "cannot be written")])
def test_a_write_protected_model_is_left_alone(hmmface, model, monkeypatch, locked, message):
    """Root may write anywhere, so the refusal is simulated."""

    def access(path, mode):
        return not (mode & os.W_OK and Path(locked).samefile(path))

    monkeypatch.setattr(os, "access", access)
    status, _, err = hmmface("forget", model, "p1")
    assert (status, message in err, load_model(model).changes) == (2, True, 0), err


def test_each_limit_of_a_config_or_a_split_is_refused_in_little_memory(tmp_path):
    with (tmp_path / "huge.yaml").open("wb") as file:
        file.truncate(1 << 32)
    (tmp_path / "deep.yaml").write_text("image: " + "[" * 100_000)
    aliases = (f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 50}]" for n in range(10))
    (tmp_path / "aliases.yaml").write_text("\n".join(["k0: &k0 x", *aliases]))
    limits = {
        "--config=huge.yaml": "256 KiB",
        "--config=deep.yaml": "16 levels",
        "--config=aliases.yaml": "20,000 values",
        "--set=quantization.levels=100000": "1,000,000 symbols",
        "--set=quantization.symbols=1000000000": "1000000",
        "--set=model.states=1000000000": "model.states",
        "--set=image.height=1000000000": "512",
        "--config=gaussian --set=model.components=1000000000": "64",
        "--split=random:5x1000000000": "100,000",
        "--split=all:20 --set=dataset.people=2 --set=dataset.images=40": "100,000",
    }
    out, err = start(EACH_UNDER_A_MEMORY_CAP, *limits, cwd=tmp_path).communicate(timeout=60)
    assert out.split() == ["2"] * len(limits), err
    for line, limit in zip(err.splitlines(), limits.values(), strict=True):
        assert limit in line


def test_an_install_that_cannot_be_written_to_works(model, tmp_path):
    """Root ignores permissions, so each cache's path is blocked by a file instead."""
    package, install = Path(hmmface_cli.__file__).parent, tmp_path / "install" / "hmmface_cli"
    shutil.copytree(package, install, ignore=shutil.ignore_patterns("__pycache__"))
    for module in install.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    before = sorted(install.rglob("*"))
    nowhere = str(tmp_path / "ada.png" / "nowhere")
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    Path("config.yaml").write_text("method: lbph")
    save_model(train(faces(5, 2), "config.yaml"), model)
    code = f"import hmmface_cli; assert hmmface_cli.__file__.startswith({str(install)!r}); {MAIN}"
    environment = os.environ | blocked | {"PYTHONPATH": str(install.parent)}
    out, err = start(code, "identify", model, "ada.png", env=environment).communicate(timeout=120)
    assert (err, "in 1 image" in out) == ("", True)
    assert sorted(install.rglob("*")) == before
