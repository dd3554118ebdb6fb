"""Models saved by earlier versions still open, and give the answers that they gave then."""

import json
from pathlib import Path

import numpy as np
import pytest

from hmmface_cli import load_model
from hmmface_cli.core.registry import entries
from hmmface_cli.gallery.model_file import FORMAT_VERSION
from tests.models.make import CONFIGS, answers

FOLDER = Path(__file__).parent
MODELS = sorted(FOLDER.glob("format-*/*.hmmface"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_model_gives_the_same_answers(path):
    then = json.loads(path.with_suffix(".json").read_text())
    now = answers(load_model(path), np.load(path.with_name("probes.npy")))
    assert (now["people"], now["names"]) == (then["people"], then["names"])
    for key in ("scores", "thresholds"):
        np.testing.assert_allclose(now[key], then[key], atol=1e-3 * np.std(then["scores"]))


def test_every_method_has_a_stored_model():
    assert {config.method for config in CONFIGS.values()} == {
        name
        for name, entry in entries("method").items()
        if entry.built_in and entry.implementation.reads_pixels
    }
    assert {path.stem for path in FOLDER.glob(f"format-{FORMAT_VERSION}/*.hmmface")} == set(CONFIGS)
