"""`hmmface explain`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hmmface_cli.cli import model_options, options
from hmmface_cli.cli.app import app


@app.command(epilog="Example: hmmface explain faces.hmmface photo.jpg -o why.png")
def explain(
    model_file: model_options.ModelFile,
    image: model_options.OneImage,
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
    top: model_options.Top = 5,
    false_accept_rate: model_options.FalseAcceptRate = None,
    threshold: model_options.Threshold = None,
    closed_set: model_options.ClosedSet = False,
    force: Annotated[
        bool, Option("--force", help="Replace a file that is not an earlier explanation.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Draw the states on a face, and where the winner gained."""
    from hmmface_cli.cli.showing import show
    from hmmface_cli.core.files import check_apart
    from hmmface_cli.gallery import explanation
    from hmmface_cli.gallery.model_file import load_model
    from hmmface_cli.reports.explanation import write_explanation
    from hmmface_cli.reports.matches import match_line, match_record

    check_apart(output, model_file, image)
    model = load_model(model_file)
    pixels = model.read(image)[0]
    has_no_threshold = model.calibration is None and (threshold, false_accept_rate) == (None, None)
    (match,) = model.identify(
        [pixels],
        top=max(top, 2),
        false_accept_rate=false_accept_rate,
        threshold=threshold,
        closed_set=closed_set or has_no_threshold,
    )
    found = explanation.explain(model, pixels, match)
    write_explanation(found, image, output, synthetic=model.synthetic, force=force)
    document = {**match_record(image, match), "picture": str(output)}
    show(model, [match_line(image, match), f"Wrote {output}."], document, as_json=as_json)
