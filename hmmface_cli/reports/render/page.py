"""A report as one HTML page that needs no other file."""

import base64
import io
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import jinja2
import numpy as np
import PIL.Image

from hmmface_cli.core.arrays import Integers
from hmmface_cli.datasets.dataset import GALLERY
from hmmface_cli.evaluation.results import Evaluation
from hmmface_cli.reports.render.plots import Picture
from hmmface_cli.reports.render.table import SYNTHETIC
from hmmface_cli.reports.render.text import printable
from hmmface_cli.reports.report import Report

MOST_ERRORS = 1000
THUMBNAIL = (112, 112)


class _Face(NamedTuple):
    person: str
    style: str
    """The CSS class that holds its picture, so that each picture is in the page once."""


class _Error(NamedTuple):
    file: str
    times: int
    probe: _Face
    mistaken_for: _Face
    truth: _Face


def to_html(report: Report, pictures: Sequence[Picture]) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"printable": printable, "base64": _base64}
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    thumbnails: dict[str, bytes] = {}
    galleries = [
        (name, len(evaluation.details.mistakes), _errors(evaluation, thumbnails))
        for name, evaluation in report.pictured
        if evaluation.details
    ]
    configs = {
        name: json.dumps(evaluation.config.model_dump(mode="json"), indent=2)
        for name, evaluation in report.pictured
    }
    return template.render(
        report=report,
        synthetic=SYNTHETIC * report.synthetic,
        pictures=pictures,
        galleries=galleries,
        thumbnails=thumbnails,
        configs=configs,
    )


def _errors(evaluation: Evaluation, thumbnails: dict[str, bytes]) -> list[_Error]:
    assert evaluation.details is not None
    dataset, tested = evaluation.dataset, evaluation.details.tested
    labels = {person: label for label, person in enumerate(dataset.people)}

    @cache
    def style(image: int) -> str:
        name = f"f{dataset.digests[image][:12]}"
        picture, file = PIL.Image.fromarray(np.uint8(dataset.images[image])), io.BytesIO()
        picture.thumbnail(THUMBNAIL)
        picture.save(file, "JPEG", quality=85)
        thumbnails[name] = file.getvalue()
        return name

    def portrait(person: str, probe: int) -> _Face:
        """The image that was least often a probe. A saved model may know people with none."""
        images: Integers = np.flatnonzero(dataset.labels == labels.get(person, -1))
        images = dataset.in_modality(images[images != probe], GALLERY)
        return _Face(person, style(images[tested[images].argmin()]) if len(images) else "")

    errors = []
    for image, answer, times in evaluation.details.mistakes[:MOST_ERRORS]:
        person = dataset.person_of(image)
        faces = _Face(person, style(image)), portrait(answer, image), portrait(person, image)
        errors.append(_Error(dataset.files[image], times, *faces))
    return errors


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
