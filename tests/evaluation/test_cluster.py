import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

from hmmface_cli.cli import console
from hmmface_cli.core import executor
from tests.evaluation.samples import noisy_people, saved, without_times

LOOPBACK = ["--host", "127.0.0.1", "--protocol", "tcp", "--no-dashboard"]
LOOPBACK += ["--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """The address of a scheduler, and its two worker processes, which run in an empty folder."""
    folder = tmp_path / "cluster"
    folder.mkdir()
    with ExitStack() as processes:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            command += ["--scheduler-file", "scheduler.json"]
            process = processes.enter_context(subprocess.Popen(command, cwd=folder))
            processes.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        yield _address(folder / "scheduler.json"), workers


def _address(file):
    from distributed import Client

    for _ in range(2400):
        with suppress(OSError, ValueError):
            address = json.loads(file.read_text())["address"]
            break
        time.sleep(0.05)
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    return address


def test_a_cluster_that_loses_a_worker_equals_the_serial_result(
    dask, hmmface, tmp_path, monkeypatch
):
    address, workers = dask
    monkeypatch.chdir(tmp_path)
    saved(noisy_people([6] * 6, noise=30), tmp_path / "faces")
    command = ["sweep", "grid", "--db", "faces", "--vary", "states=3-8,99", "--json"]
    command += ["--vary", "symbols=24,182", "--split", "random:3x10"]
    serial = hmmface(*command, "--jobs", 1).json

    compare = ["compare", "--db", "faces", "-c", "lbph", "-c", "paper", "--metrics", "--json"]
    sent = hmmface(*compare, "--cluster", address).json
    assert without_times(sent) == without_times(hmmface(*compare).json)

    @contextmanager
    def killing(label):
        yield lambda done, total: label == "Trials" and done == 20 and workers[0].kill()

    monkeypatch.setattr(console, "progress", killing)
    assert without_times(hmmface(*command, "--cluster", address).json) == without_times(serial)
    assert (workers[0].wait(10) != 0, workers[1].poll()) == (True, None)


def test_an_absent_scheduler_is_bad_input(hmmface, tmp_path, monkeypatch):
    monkeypatch.setattr(executor, "PATIENCE", 0.2)
    faces = saved(noisy_people([6] * 2), tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        outcome = hmmface("sweep", "states", "--db", faces, "--cluster", address)
    assert (outcome.status, "no Dask scheduler" in outcome.err) == (2, True)


def test_without_dask_the_error_says_how_to_install_it(hmmface, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = hmmface("sweep", "states", "--db", "demo", "--cluster", "tcp://127.0.0.1:8786")
    assert (outcome.status, '".[cluster]"' in outcome.err) == (2, True)
