"""`hmmface verify`"""

from typer import Exit

from hmmface_cli.cli import model_options, options
from hmmface_cli.cli.app import app

REJECTED = 1


@app.command(epilog="Example: hmmface verify faces.hmmface ada photo.jpg --far 0.001")
def verify(
    model_file: model_options.ModelFile,
    person: model_options.Person,
    image: model_options.OneImage,
    false_accept_rate: model_options.FalseAcceptRate = None,
    threshold: model_options.Threshold = None,
    as_json: options.Json = False,
) -> None:
    """Say whether an image shows a person. The exit status is 1 if it does not."""
    from hmmface_cli.cli.showing import show
    from hmmface_cli.gallery.model_file import load_model
    from hmmface_cli.reports.matches import verdict_line

    model = load_model(model_file)
    verdict = model.verify(person, image, false_accept_rate=false_accept_rate, threshold=threshold)
    document = {"file": image, "person": person, **verdict._asdict()}
    show(model, [verdict_line(image, person, verdict)], document, as_json=as_json)
    if not verdict.accepted:
        raise Exit(REJECTED)
