"""`hmmface forget`"""

from hmmface_cli.cli import model_options, options
from hmmface_cli.cli.app import app


@app.command(epilog="Example: hmmface forget faces.hmmface ada")
def forget(
    model_file: model_options.ModelFile,
    person: model_options.Person,
    as_json: options.Json = False,
) -> None:
    """Remove a person's name and templates from a model.

    What the part shared by all people learnt from them in training stays; to remove that too,
    train again without them.
    """
    from hmmface_cli.cli.showing import show_model
    from hmmface_cli.recognition.model_file import update_model

    model = update_model(model_file, lambda model: model.forget(person))
    show_model(f"Forgot {person}.", model, model_file, as_json=as_json)
