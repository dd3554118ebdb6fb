"""`hmmface synthesize`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hmmface_cli.cli import console, options
from hmmface_cli.cli.app import app


@app.command("synthesize", epilog="Example: hmmface synthesize cuhk.hmmface sketches --out photos")
def synthesize_command(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A model of cross-synthesis or cross-shape.")
    ],
    images: Annotated[list[str], Argument(metavar="IMAGE...", help="Images or folders.")],
    out: Annotated[
        Path,
        Option(
            "--out",
            "-o",
            parser=options.destination,
            metavar="DIR",
            help="Write the files here.",
        ),
    ],
    shaded: Annotated[bool, Option("--shaded", help="Also draw each shape, lit.")] = False,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Save faces in the other modality, or their shapes.

    Give images of the probes' modality, or of the gallery's if the model has towards=probe.
    """
    from hmmface_cli.gallery.model_file import load_model
    from hmmface_cli.io.folders import image_files
    from hmmface_cli.reports.synthesis import save_syntheses

    saved, files = load_model(model), image_files(images)
    with console.progress("Pictures") as progress:
        written = save_syntheses(
            saved, files, out, with_shading=shaded, force=force, progress=progress
        )
    if as_json:
        results = [
            {"file": file, "picture": None} | {kind: str(path) for kind, path in paths.items()}
            for file, paths in written.items()
        ]
        console.print_json({"results": results, "synthetic": saved.synthetic})
        return
    for file, paths in written.items():
        console.say(f"{file} -> {', '.join(map(str, paths.values())) or 'no face'}")
    if saved.synthetic:
        console.say("The model was trained on synthetic faces.")
