"""The arguments and options of the commands that use a model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file made by `hmmface train`.")]
Person = Annotated[str, Argument(metavar="PERSON", help="A person's name.")]
OneImage = Annotated[str, Argument(metavar="IMAGE", help="An image file.")]
Images = Annotated[list[str], Argument(metavar="IMAGE...", help="Image files, or folders of them.")]
FalseAcceptRate = Annotated[
    float | None,
    Option(
        "--false-accept-rate",
        "--far",
        metavar="RATE",
        help="The share of strangers' images that may be accepted. [default: 0.02]",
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
