"""`hmmface identify`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hmmface_cli.cli import console, models, options
from hmmface_cli.cli.app import app
from hmmface_cli.core.executor import ALL_CORES
from hmmface_cli.gallery.model_file import load_model
from hmmface_cli.io.video import pictures_and_clips
from hmmface_cli.reports.destinations import picture_paths
from hmmface_cli.reports.matches import matches_document, matches_table


@app.command(epilog="Example: hmmface identify faces.hmmface new-photos --out named")
def identify(
    model_file: models.ModelFile,
    images: models.Images,
    top: models.Top = 1,
    false_accept_rate: models.FalseAcceptRate = None,
    threshold: models.Threshold = None,
    closed_set: models.ClosedSet = False,
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            parser=options.destination,
            metavar="DIR",
            help="Write copies here, with each face boxed and named.",
        ),
    ] = None,
    force: options.Force = False,
    jobs: options.Jobs = ALL_CORES,
    as_json: options.Json = False,
) -> None:
    """Name each face in pictures and clips."""
    model, files = load_model(model_file), pictures_and_clips(images)
    copies = picture_paths(files, out, ".jpg", force=force) if out else []
    with console.progress("Identifying") as progress:
        matches = model.identify(
            files,
            top=top,
            false_accept_rate=false_accept_rate,
            threshold=threshold,
            closed_set=closed_set,
            jobs=jobs,
            progress=progress,
        )
    if copies:
        from hmmface_cli.reports.annotation import write_annotated  # It loads Matplotlib.

        write_annotated(files, matches, copies)
        console.note(
            f"Wrote {copies[0]}" + f" and {len(copies) - 1:,} more" * (len(copies) > 1) + "."
        )
    if as_json:
        console.print_json(matches_document(model, files, matches))
    else:
        console.print_table(matches_table(model, files, matches))
