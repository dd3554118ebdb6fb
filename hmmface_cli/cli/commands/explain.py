"""`hmmface explain`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hmmface_cli.cli import console, models, options
from hmmface_cli.cli.app import app
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import check_apart
from hmmface_cli.gallery import explanation
from hmmface_cli.gallery.model_file import load_model
from hmmface_cli.reports.matches import match_line, match_record


@app.command(epilog="Example: hmmface explain faces.hmmface photo.jpg -o why.png")
def explain(
    model_file: models.ModelFile,
    image: models.OneImage,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            parser=options.destination,
            metavar="PICTURE",
            help="A PNG, SVG or PDF file.",
        ),
    ],
    top: models.Top = 5,
    false_accept_rate: models.FalseAcceptRate = None,
    threshold: models.Threshold = None,
    closed_set: models.ClosedSet = False,
    force: Annotated[
        bool, Option("--force", help="Replace a file that is not an earlier explanation.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Draw the states on a face, and where the winner gained."""
    from hmmface_cli.reports.explanation import write_explanation  # It loads Matplotlib.

    check_apart(output, model_file, image)
    model = load_model(model_file)
    is_uncalibrated = not model.gallery.calibration and (threshold, false_accept_rate) == (
        None,
        None,
    )
    match, *others = model.identify(
        image,
        top=max(top, 2),
        false_accept_rate=false_accept_rate,
        threshold=threshold,
        closed_set=closed_set or is_uncalibrated,
    )
    if not match.candidates:
        raise InputError(f"{image} shows no face")
    if others:
        console.note(f"{image} shows {len(others) + 1} faces; this is the most prominent.")
    found = explanation.explain(model.gallery, model.faces_in(image)[0].images[0], match)
    write_explanation(found, image, output, synthetic=model.synthetic, force=force)
    document = {**match_record(image, match), "picture": str(output)}
    models.show(model, [match_line(image, match), f"Wrote {output}."], document, as_json=as_json)
