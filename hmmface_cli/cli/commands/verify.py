"""`hmmface verify`"""

from typer import Exit

from hmmface_cli.cli import models, options
from hmmface_cli.cli.app import app
from hmmface_cli.gallery.model_file import load_model
from hmmface_cli.reports.matches import verdict_line

REJECTED = 1


@app.command(epilog="Example: hmmface verify faces.hmmface ada photo.jpg --far 0.001")
def verify(
    model_file: models.ModelFile,
    person: models.Person,
    image: models.OneImage,
    false_accept_rate: models.FalseAcceptRate = None,
    threshold: models.Threshold = None,
    as_json: options.Json = False,
) -> None:
    """Say whether an image shows a person. The exit status is 1 if it does not."""
    model = load_model(model_file)
    verdict = model.verify(person, image, false_accept_rate=false_accept_rate, threshold=threshold)
    document = {"file": image, "person": person, **verdict._asdict()}
    models.show(model, [verdict_line(image, person, verdict)], document, as_json=as_json)
    if not verdict.accepted:
        raise Exit(REJECTED)
