"""`hmmface segment head` and `lips`"""

from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from hmmface_cli.cli import options
from hmmface_cli.cli.app import command_group
from hmmface_cli.core.executor import ALL_CORES

if TYPE_CHECKING:
    from hmmface_cli.config.section import Section

Schema = TypeVar("Schema", bound="Section")

segment = command_group(
    "segment",
    "Find the head or track the lips, with deformable templates.",
    example="hmmface segment head photo.jpg --out found",
)

ColourSpace = Annotated[
    str | None,
    Option(
        "--colour-space",
        "--color-space",
        metavar="SPACE",
        help="rgb, ycbcr, lab, chromaticity, log or grey.",
    ),
]


@segment.command(epilog="Example: hmmface segment head photo.jpg talk.mp4 --out found")
def head(
    images: Annotated[list[str], Argument(metavar="IMAGE...", help="Images, folders or videos.")],
    follow: Annotated[bool, Option("--follow", help="Take a folder as frames of a video.")] = False,
    colour_space: ColourSpace = None,
    settings: options.Settings = None,
    jobs: options.Jobs = ALL_CORES,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Fit an ellipse to every face in each image, or follow one through a video.

    --out adds JSON, CSV, masks, overlays and probability maps.
    """
    from hmmface_cli.cli.segmenting import reporting, segment_heads
    from hmmface_cli.config.segmentation import HeadConfig

    config = _chosen(HeadConfig, colour_space, settings)
    with reporting("head", images, config, out, force=force, as_json=as_json) as output:
        segment_heads(images, config, output, follow=follow, jobs=jobs)


@segment.command(epilog="Example: hmmface segment lips talk.mp4 --box 130,200,190,230 --out found")
def lips(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A video, a GIF, a folder of frames or one image.")
    ],
    box: Annotated[
        str | None,
        Option(
            metavar="LEFT,TOP,RIGHT,BOTTOM",
            help="Roughly around the lips in the first frame. Without it, start from the head.",
        ),
    ] = None,
    colour_space: ColourSpace = None,
    settings: options.Settings = None,
    out: options.Out = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Track the outer contour of the lips, and the inner one while they are open.

    --out adds JSON, CSV, masks, probability maps, a contact sheet and an animation.
    """
    from hmmface_cli.cli.segmenting import parse_box, reporting, segment_lips
    from hmmface_cli.config.segmentation import LipsConfig

    config = _chosen(LipsConfig, colour_space, settings)
    start = None if box is None else parse_box(box)
    with reporting("lips", [source], config, out, force=force, as_json=as_json) as output:
        segment_lips(source, start, config, output)


def _chosen(schema: type[Schema], colour_space: str | None, settings: list[str] | None) -> Schema:
    from hmmface_cli.config.overrides import overridden, parse_overrides
    from hmmface_cli.config.section import validate

    overrides = parse_overrides(settings or ())
    if colour_space is not None:
        overrides["colour_space"] = colour_space
    return validate(schema, overridden(schema(), overrides))
