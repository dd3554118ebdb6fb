"""Pictures of fitted templates: overlays, masks, the paper's probability maps and animations."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, TypeAlias, TypeVar

import numpy as np
import PIL.Image
import PIL.ImageDraw
from PIL.GifImagePlugin import getdata, getheader

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.outputs import MARK
from hmmface_cli.io.images import Picture, write_image
from hmmface_cli.io.video import Frame
from hmmface_cli.segmentation.colour import in_space
from hmmface_cli.segmentation.head import Head
from hmmface_cli.segmentation.lips import Mouth
from hmmface_cli.segmentation.regions import Scorer
from hmmface_cli.segmentation.templates import Rectangle, Template
from hmmface_cli.segmentation.window import Window, shrunk, window

Found: TypeAlias = Head | Mouth

START_COLOUR, COLOURS = (255, 214, 0), ((0, 255, 80), (0, 220, 255))
MASK_LEVELS = (255, 128)
"""Inside the outer contour, and inside the inner one."""
PANEL_WIDTH, CAPTION_HEIGHT = 320, 22
MAP_RANGE = 12
"""In nats: how far below the likeliest pixel a probability map turns white."""


def overlay(image: Image, found: Sequence[Found], *, step: float = 1) -> PIL.Image.Image:
    """Return the image, `step` times smaller, with its contours."""
    picture = shrunk(image, step).convert("RGB")
    scale = picture.width / image.shape[1], picture.height / image.shape[0]
    for each in found:
        for contour, colour in zip(each.contours, COLOURS, strict=False):
            _trace(picture, contour.mapped(scale), colour)
    return picture


def mask(
    found: Sequence[Found], width: int, height: int, scale: tuple[float, float]
) -> PIL.Image.Image:
    """Black outside the contours, which are first multiplied by `scale`."""
    levels = np.zeros((height, width), np.uint8)
    for each in found:
        for contour, level in zip(each.contours, MASK_LEVELS, strict=False):
            levels[contour.mapped(scale).mask(levels.shape)] = level
    return PIL.Image.fromarray(levels)


def close_up(image: Image, found: Found | None, width: int, caption: str) -> PIL.Image.Image:
    """Return the contours and their surroundings, under a caption."""
    return _captioned(_traced(_surroundings(image, found, width), found), caption)


def probability_maps(image: Image, found: Found) -> PIL.Image.Image:
    """Return the four panels of the paper's Figure 4. Dark means probable."""
    view = _surroundings(image, found, PANEL_WIDTH)
    densities = Scorer(*found.regions)(in_space(view.rgb, found.colour_space))
    inside, outside = 255 * ((densities.max() - densities) / MAP_RANGE).clip(0, 1)
    placed = _traced(view, found)
    _trace(placed, view.from_image(found.start), START_COLOUR)
    name = "head" if isinstance(found, Head) else "lips"
    panels = {
        "(a) Start (yellow) and fit": placed,
        f"(b) P({name}) > P(background)": shrunk(255 * (densities[0] <= densities[1]), 1),
        f"(c) P(pixel | {name})": shrunk(inside, 1),
        "(d) P(pixel | background)": shrunk(outside, 1),
    }
    return tiled([_captioned(panel, caption) for caption, panel in panels.items()], columns=2)


def tiled(pictures: list[PIL.Image.Image], *, columns: int) -> PIL.Image.Image:
    width, height = np.max([picture.size for picture in pictures], axis=0) + 4
    size = width * min(columns, len(pictures)), height * math.ceil(len(pictures) / columns)
    sheet = PIL.Image.new("RGB", size, "white")
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (index % columns * width + 2, index // columns * height + 2))
    return sheet


def _surroundings(image: Image, found: Found | None, width: int) -> Window:
    box: Template = Rectangle(0, 0, image.shape[1], image.shape[0])
    if found:
        outer = found.contours[0]
        reach = 1.8 * outer.radius_x, (2.2 if isinstance(found, Head) else 1.3) * outer.radius_x
        box = Rectangle.around(outer.center_x, outer.center_y, *reach)
    return window(image, box, 2 * max(box.radius_x, box.radius_y / 1.25) / width)


def _traced(view: Window, found: Found | None) -> PIL.Image.Image:
    picture = shrunk(view.rgb, 1)
    for contour, colour in zip(found.contours if found else (), COLOURS, strict=False):
        _trace(picture, view.from_image(contour), colour)
    return picture


def _trace(picture: PIL.Image.Image, contour: Template, colour: tuple[int, int, int]) -> None:
    thickness = 1 + int(contour.radius_x / 70)
    PIL.ImageDraw.Draw(picture).line(contour.outline().ravel().tolist(), colour, thickness, "curve")


def _captioned(picture: PIL.Image.Image, caption: str) -> PIL.Image.Image:
    panel = PIL.Image.new("RGB", (picture.width, picture.height + CAPTION_HEIGHT), "white")
    panel.paste(picture, (0, CAPTION_HEIGHT))
    PIL.ImageDraw.Draw(panel).text((2, 3), caption, "black", font_size=14)
    return panel


FoundT = TypeVar("FoundT", bound=Found | None)

ANIMATION, MASKS = "-overlay.gif", "-masks"
"""How the names of a clip's animation and of its folder of masks end."""
ANIMATION_SIDE = 720
SHEET_FRAMES, SHEET_COLUMNS, SHEET_WIDTH = 80, 10, 150


def save_still(stem: Path, picture: Picture, found: Sequence[Found]) -> None:
    """A mask of the file's own size, an overlay and the probability maps."""
    _save(mask(found, picture.width, picture.height, picture.scale), stem, "mask")
    _save_fit(stem, picture.image, found)


def saving_still(
    stem: Path, frames: Iterable[tuple[Frame, FoundT]]
) -> Iterator[tuple[Frame, FoundT]]:
    """Pass on the only frame of an image, while writing its pictures."""
    for frame, found in frames:
        save_still(stem, Picture.whole(frame.image), _listed(found))
        yield frame, found


def saving_clip(
    stem: Path, frames: Iterable[tuple[Frame, FoundT]]
) -> Iterator[tuple[Frame, FoundT]]:
    """Pass frames on, while writing their masks, an animation and a contact sheet."""
    masks = Path(f"{stem}{MASKS}")
    masks.mkdir()
    sheet: list[PIL.Image.Image] = []
    stride, explained = 1, False
    with Path(f"{stem}{ANIMATION}").open("wb") as file:
        animation = _Animation(file)
        for index, (frame, found) in enumerate(frames):
            rows, columns = frame.image.shape[:2]
            shown = _listed(found)
            write_image(
                masks / f"{index:06}.png", mask(shown, columns, rows, (1, 1)), compress_level=1
            )
            step = max(max(rows, columns) / ANIMATION_SIDE, 1)
            animation.add(overlay(frame.image, shown, step=step), frame.seconds)
            if found and not explained:
                _save_fit(stem, frame.image, shown)
                explained = True
            if index % stride == 0:
                sheet.append(close_up(frame.image, found, SHEET_WIDTH, str(index)))
            if len(sheet) > SHEET_FRAMES:
                sheet, stride = sheet[::2], 2 * stride
            yield frame, found
        file.write(b";")  # The end of a GIF.
    _save(tiled(sheet, columns=SHEET_COLUMNS), stem, "sheet")


class _Animation:
    """A GIF written frame by frame, since `Image.save` would hold them all."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size: tuple[int, int] | None = None
        self._owed = 0.0

    def add(self, picture: PIL.Image.Image, seconds: float) -> None:
        # Players slow down any frame shorter than 20 ms, so a fast clip leaves some out.
        self._owed += seconds * 1000
        if self._size and self._owed < 20:
            return
        duration = min(round(self._owed, -1), 600_000)
        self._owed -= duration
        fitted = picture.resize(self._size or picture.size)
        indexed = fitted.quantize(method=PIL.Image.Quantize.FASTOCTREE)
        if self._size is None:
            self._size = picture.size
            self._file.writelines(getheader(indexed, info={"loop": 0, "comment": MARK})[0])
        self._file.writelines(getdata(indexed, duration=duration, include_color_table=True))


def _listed(found: Found | None) -> list[Found]:
    return [found] if found else []


def _save_fit(stem: Path, image: Image, found: Sequence[Found]) -> None:
    _save(overlay(image, found), stem, "overlay")
    if found:
        _save(probability_maps(image, found[0]), stem, "probability")


def _save(picture: PIL.Image.Image, stem: Path, kind: str) -> None:
    write_image(f"{stem}-{kind}.png", picture, compress_level=1)
