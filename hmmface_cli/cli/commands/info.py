"""`hmmface info`"""

from hmmface_cli.cli import console, models, options
from hmmface_cli.cli.app import app
from hmmface_cli.gallery.model_file import load_model
from hmmface_cli.reports.matches import model_document, people_table


@app.command(epilog="Example: hmmface info faces.hmmface")
def info(model_file: models.ModelFile, as_json: options.Json = False) -> None:
    """Show who is in a model, with its preset and thresholds."""
    model = load_model(model_file)
    if as_json:
        console.print_json({"file": str(model_file), **model_document(model)})
    else:
        console.print_table(people_table(model, str(model_file)))
