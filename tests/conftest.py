import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

pytest_plugins = ["tests.orl"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ["HMMFACE_DATA"]).resolve() if os.environ.get("HMMFACE_DATA") else None


@pytest.fixture(scope="session")
def data():
    """The folder of real databases. Tests that need it are skipped without it."""
    if DATA is None:
        pytest.skip("HMMFACE_DATA is not set")
    return DATA


@pytest.fixture(autouse=True)
def _data_from_this_machine_alone(monkeypatch):
    monkeypatch.setenv("HMMFACE_OFFLINE", "1")
    if DATA is not None:
        monkeypatch.setenv("HMMFACE_DATA", str(DATA))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def hmmface(capsys):
    """Run the command line in this process."""
    from hmmface_cli.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def no_drawing(monkeypatch):
    """Plots are slow, and most tests of reports do not look at them."""
    from hmmface_cli.reports.render import plots

    empty = b"", b"", b""
    monkeypatch.setattr(plots, "drawn", lambda plot, **_: plots.Picture(plot.name, "", *empty))
