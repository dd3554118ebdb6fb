"""Models saved by earlier versions still open, and give the answers that they gave then."""

import json
from pathlib import Path

import numpy as np
import pytest

from hmmface_cli import load_model
from hmmface_cli.core.registry import entries
from hmmface_cli.gallery.model_file import FORMAT_VERSION
from tests.models.make import CONFIGS, answers, faces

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


def test_forgetting_takes_a_person_out_of_the_cohort_of_a_format_1_model():
    model, probes = load_model(FOLDER / "format-1/adapted.hmmface"), faces(6, 2).images
    cohort, templates = model.gallery.model.shared.cohort, model.gallery.model.templates
    np.testing.assert_allclose(cohort.people(templates)[:5], cohort.members[:, :-1], atol=1e-3)
    smaller = model.forget("p2")
    shared = smaller.gallery.model.shared
    likeness = shared.cohort.members[:, :-1] @ cohort.members[1, :-1]
    assert len(likeness) == 5 and likeness.max() < 0.8 and not shared.nuisance.size
    names = [match.person for match in smaller.identify(probes[:10:2], closed_set=True)]
    assert [names[0], *names[2:]] == ["p1", "p3", "p4", "p5"]
