"""`hmmface enroll`"""

from pathlib import Path

from hmmface_cli.cli import models, options
from hmmface_cli.cli.app import app
from hmmface_cli.core.errors import InputError
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.model_file import update_model
from hmmface_cli.io.images import has_image_suffix
from hmmface_cli.io.video import pictures_and_clips
from hmmface_cli.reports.matches import enrolment_line


@app.command(epilog="Example: hmmface enroll faces.hmmface ada ada-1.jpg ada-2.jpg")
def enroll(
    model_file: models.ModelFile,
    person: models.Person,
    images: models.Images,
    as_json: options.Json = False,
) -> None:
    """Add a person to a model, or more images of one. Nobody else is retrained."""
    if has_image_suffix(person) and Path(person).is_file():
        raise InputError(f"{person} is an image; put the person's name before their images")
    files, outcome = pictures_and_clips(images), ""

    def change(model: FaceModel) -> FaceModel:
        nonlocal outcome
        enrolled = model.enroll(person, files)
        outcome = enrolment_line(person, len(files), model, enrolled)
        return enrolled

    model = update_model(model_file, change)
    models.show_change(outcome, model, model_file, as_json=as_json)
