"""The picture files for one image or one clip."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import PIL.Image
from PIL.GifImagePlugin import getdata, getheader

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.outputs import MARK
from hmmface_cli.io.images import Picture, write_image
from hmmface_cli.io.video import Frame
from hmmface_cli.reports.overlays import Found, close_up, mask, overlay, probability_maps, tiled

Finding = TypeVar("Finding", bound=Found | None)

ANIMATION, MASKS = "-overlay.gif", "-masks"
"""How the names of a clip's animation and of its folder of masks end."""
ANIMATION_SIDE = 720
SHEET_FRAMES, SHEET_COLUMNS, SHEET_WIDTH = 80, 10, 150


def save_still(stem: Path, picture: Picture, found: Found | None) -> None:
    """A mask of the file's own size, an overlay and the probability maps."""
    _save(mask(found, picture.width, picture.height, picture.scale), stem, "mask")
    _save_fit(stem, picture.image, found)


def saving_still(
    stem: Path, frames: Iterable[tuple[Frame, Finding]]
) -> Iterator[tuple[Frame, Finding]]:
    """Pass on the only frame of an image, while writing its pictures."""
    for frame, found in frames:
        save_still(stem, Picture.whole(frame.image), found)
        yield frame, found


def saving_clip(
    stem: Path, frames: Iterable[tuple[Frame, Finding]]
) -> Iterator[tuple[Frame, Finding]]:
    """Pass frames on, while writing their masks, an animation and a contact sheet."""
    masks = Path(f"{stem}{MASKS}")
    masks.mkdir()
    sheet: list[PIL.Image.Image] = []
    stride, explained = 1, False
    with Path(f"{stem}{ANIMATION}").open("wb") as file:
        animation = _Animation(file)
        for index, (frame, found) in enumerate(frames):
            rows, columns = frame.image.shape[:2]
            write_image(
                masks / f"{index:06}.png", mask(found, columns, rows, (1, 1)), compress_level=1
            )
            step = max(max(rows, columns) / ANIMATION_SIDE, 1)
            animation.add(overlay(frame.image, found, step=step), frame.seconds)
            if found and not explained:
                _save_fit(stem, frame.image, found)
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


def _save_fit(stem: Path, image: Image, found: Found | None) -> None:
    _save(overlay(image, found), stem, "overlay")
    if found:
        _save(probability_maps(image, found), stem, "probability")


def _save(picture: PIL.Image.Image, stem: Path, kind: str) -> None:
    write_image(f"{stem}-{kind}.png", picture, compress_level=1)
