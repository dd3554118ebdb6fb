"""`hmmface forget`"""

from hmmface_cli.cli import console, models, options
from hmmface_cli.cli.app import app
from hmmface_cli.core.executor import ALL_CORES
from hmmface_cli.gallery.model_file import update_model


@app.command(epilog="Example: hmmface forget faces.hmmface ada")
def forget(
    model_file: models.ModelFile,
    person: models.Person,
    jobs: options.Jobs = ALL_CORES,
    as_json: options.Json = False,
) -> None:
    """Remove a person, and what a model learnt from them."""
    model = update_model(model_file, lambda model: model.forget(person, jobs=jobs))
    models.show_change(f"Forgot {person}.", model, model_file, as_json=as_json)
    if model.gallery.faces is None:
        console.note(
            "Note: a model of format 1 cannot be trained again from its file, so some of what"
            " training learnt from its people stays. `hmmface train` removes that too."
        )
