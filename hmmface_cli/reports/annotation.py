"""Copies of pictures with a box and a name on each face."""

from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from matplotlib.font_manager import findfont

from hmmface_cli.core.files import replacing
from hmmface_cli.gallery.matches import Match
from hmmface_cli.io.images import write_image
from hmmface_cli.io.video import read_frames
from hmmface_cli.reports.matches import decision
from hmmface_cli.reports.render.text import printable

NAMED, STRANGER = (0, 130, 60), (190, 60, 0)


def write_annotated(files: Sequence[str], matches: Sequence[Match], paths: Sequence[Path]) -> None:
    """Write each file's copy. That of a clip is the first frame of its main track."""
    for index, group in groupby(matches, lambda match: match.image):
        faces = list(group)
        first = faces[0].frames[0] if faces[0].frames else 0
        frame = next(islice(read_frames(files[index]), first, None)).image
        picture = PIL.Image.fromarray(frame.astype(np.uint8, copy=False)).convert("RGB")
        for match in faces:
            if not match.frames or match.frames[0] == first:
                _label(picture, match)
        with replacing(paths[index]) as file:
            write_image(file, picture, "jpeg", quality=90)


def _label(picture: PIL.Image.Image, match: Match) -> None:
    if match.box is None:
        return
    left, _, right, bottom = match.box
    size, colour = max((right - left) // 7, 11), NAMED if match.person else STRANGER
    draw, font = PIL.ImageDraw.Draw(picture), PIL.ImageFont.truetype(findfont("DejaVu Sans"), size)
    draw.rectangle(match.box, outline=colour, width=size // 8 + 1)
    text, corner = printable(decision(match)), (left, min(bottom, picture.height - 1.3 * size))
    draw.rectangle(
        (*corner, left + font.getlength(text) + size / 2, corner[1] + 1.3 * size), colour
    )
    draw.text((left + size / 4, corner[1]), text, "white", font)
