"""`hmmface forget`"""

from typing import TYPE_CHECKING

from hmmface_cli.cli import console, model_options, options
from hmmface_cli.cli.app import app

if TYPE_CHECKING:
    from hmmface_cli.gallery.face_model import FaceModel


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
    from hmmface_cli.gallery.model_file import update_model

    was_in_training = False

    def change(model: "FaceModel") -> "FaceModel":
        nonlocal was_in_training
        smaller = model.forget(person)
        was_in_training = smaller.newcomers == model.newcomers
        return smaller

    show_model(f"Forgot {person}.", update_model(model_file, change), model_file, as_json=as_json)
    if was_in_training:
        console.note("Note: what training learnt from them stays; train again to remove that too.")
