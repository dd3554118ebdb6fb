"""`hmmface identify`"""

from hmmface_cli.cli import console, model_options, options
from hmmface_cli.cli.app import app
from hmmface_cli.core.executor import ALL_CORES


@app.command(epilog="Example: hmmface identify faces.hmmface new-photos --top 3")
def identify(
    model_file: model_options.ModelFile,
    images: model_options.Images,
    top: model_options.Top = 1,
    false_accept_rate: model_options.FalseAcceptRate = None,
    threshold: model_options.Threshold = None,
    closed_set: model_options.ClosedSet = False,
    jobs: options.Jobs = ALL_CORES,
    as_json: options.Json = False,
) -> None:
    """Name the person in each image, or call them a stranger."""
    from hmmface_cli.gallery.model_file import load_model
    from hmmface_cli.io.folders import image_files
    from hmmface_cli.reports.matches import matches_document, matches_table

    model, files = load_model(model_file), image_files(images)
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
    if as_json:
        console.print_json(matches_document(model, files, matches))
    else:
        console.print_table(matches_table(model, files, matches))
