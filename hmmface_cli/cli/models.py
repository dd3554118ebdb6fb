"""What the commands that use a model share: their options, and how they print."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hmmface_cli.cli import console
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.thresholds import UNCALIBRATED
from hmmface_cli.reports.matches import SYNTHETIC_MODEL, holdings, model_document

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file made by `hmmface train`.")]
Person = Annotated[str, Argument(metavar="PERSON", help="A person's name.")]
OneImage = Annotated[str, Argument(metavar="IMAGE", help="A picture or a clip.")]
Images = Annotated[
    list[str], Argument(metavar="IMAGE...", help="Pictures, clips, or folders of them.")
]
FalseAcceptRate = Annotated[
    float | None,
    Option(
        "--false-accept-rate",
        "--far",
        metavar="RATE",
        help="The share of strangers' faces that may be accepted. [default: 0.02]",
    ),
]
Threshold = Annotated[
    float | None,
    Option("--threshold", metavar="SCORE", help="Accept scores above this instead."),
]
ClosedSet = Annotated[
    bool, Option("--closed-set", help="There are no strangers: always name the best candidate.")
]
Top = Annotated[int, Option("--top", "--top-k", "-k", min=1, help="How many candidates to list.")]


def show(
    model: FaceModel, lines: Sequence[str], document: dict[str, Any], *, as_json: bool
) -> None:
    """Print a result of a few lines."""
    if as_json:
        console.print_json({**document, "synthetic": model.synthetic})
        return
    for line in [*lines, SYNTHETIC_MODEL] if model.synthetic else lines:
        console.say(line)


def show_change(outcome: str, model: FaceModel, path: Path, *, as_json: bool) -> None:
    """Print what was done to a model, and what it now holds."""
    document = {"file": str(path), **model_document(model)}
    show(model, [f"{outcome} {holdings(model, str(path))}."], document, as_json=as_json)
    if not document["calibrated"]:
        console.note(f"Note: {UNCALIBRATED}.")
