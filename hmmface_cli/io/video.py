"""Read the frames of a video or an animated picture, one at a time."""

import logging
import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import imageio.v3 as iio
import numpy as np

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.files import read_file
from hmmface_cli.io.decoding import count_frames, decode_frames
from hmmface_cli.io.folders import folder_entries, image_files, is_image, natural_order
from hmmface_cli.io.images import SIGNATURE_BYTES, has_image_suffix, image_format, read_image
from hmmface_cli.io.pixels import check_size, in_channels, turned

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

DEFAULT_SECONDS = 1 / 25
MOST_MISSING = 0.5
"""In seconds: a video that ends earlier than its header says by more than this was cut short."""

_VIDEO_NAME = re.compile(r"[^.].*\.(3gp|avi|flv|m2?ts|m4v|mkv|mov|mp4|mpe?g|ogv|webm|wmv)", re.I)
_ANIMATED = ("GIF", "PNG", "WebP", "TIFF", "AVIF")
# Only formats that hold their own frames: a playlist would have FFmpeg open what it names.
_CONTAINERS = (
    "asf,avi,dv,flv,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg,yuv4mpegpipe"
)

_log = logging.getLogger(__name__)
_OPENING: dict[str, Any] = {"container_options": {"format_whitelist": _CONTAINERS}}


class Frame(NamedTuple):
    image: Image
    seconds: float
    """How long it is shown."""


def is_clip(path: str) -> bool:
    """Return whether a file is a video or an animation rather than one image."""
    if not Path(path).is_file():  # A pipe can be read only once.
        return False
    head = read_file(path, SIGNATURE_BYTES)
    kind = image_format(head)
    if kind is None:
        return bool(head) and not has_image_suffix(path)
    return kind in _ANIMATED and count_frames(read_file(path)) > 1


def pictures_and_clips(paths: Iterable[str]) -> list[str]:
    """As `image_files`, with the videos of each folder after its images.

    Without PyAV, the videos of a folder that also has images are passed over.
    """
    files = []
    for path in paths:
        entries = folder_entries(path) if Path(path).is_dir() else []
        clips = [entry.address for entry in entries if _VIDEO_NAME.fullmatch(entry.parts[-1])]
        if not clips or any(map(is_image, entries)):
            files += image_files(path)
            if clips and not find_spec("av"):
                _log.warning("%s: its videos are left out; `pip install av` to read them.", path)
                continue
        files += sorted(clips, key=natural_order)
    return files


def read_frames(path: str | Path) -> Iterator[Frame]:
    """Yield each frame of a video or an animation as a player shows it, or the one of an image."""
    path = str(path)
    if not is_clip(path):
        return still_frames([path])
    is_animation = image_format(read_file(path, SIGNATURE_BYTES))
    return _checked(path, _animation(path) if is_animation else _video(path))


def still_frames(paths: Iterable[str]) -> Iterator[Frame]:
    return (Frame(read_image(path, colour=True, side=None), DEFAULT_SECONDS) for path in paths)


def _checked(path: str, frames: Iterator[Frame]) -> Iterator[Frame]:
    count = 0
    with naming(path):
        try:
            for frame in frames:
                yield frame
                count += 1
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Pillow's and FFmpeg's decoders raise dozens of kinds.
            reason = getattr(error, "strerror", None) or error
            unreadable = "not an image or a video that can be read"
            fault = f"damaged at frame {count}" if count else unreadable
            raise InputError(f"{fault} ({reason})") from error
        if not count:
            raise InputError("the file holds no frames of video")


def _animation(path: str) -> Iterator[Frame]:
    for image, seconds in decode_frames(read_file(path)):
        yield Frame(in_channels(image, colour=True), seconds or DEFAULT_SECONDS)


def _video(path: str) -> Iterator[Frame]:
    """imageio decodes. It tells nothing of turns, pixel shape or packets, so PyAV looks first."""
    try:
        import av
    except ImportError:
        raise InputError(
            'not an image, and a video needs PyAV: run `pip install ".[video]"` in the checkout,'
            " or `pip install av`"
        ) from None
    with Path(path).open("rb") as file, av.open(file, "r", **_OPENING) as container:
        first = _first_frame(container)
        if first is None:
            return
        stream = container.streams.video[0]
        seconds = float(1 / stream.guessed_rate) if stream.guessed_rate else DEFAULT_SECONDS
        width = round(first.width * (stream.sample_aspect_ratio or 1))
        check_size(width, first.height)
        stretch = None if width == first.width else [("scale", f"{width}:{first.height}")]
        turn = _display_turn(first)
    with Path(path).open("rb") as file, iio.imopen(file, "r", plugin="pyav", **_OPENING) as video:
        for image in video.iter(thread_type="AUTO", filter_sequence=stretch):
            yield Frame(turned(image, *turn), seconds)


def _first_frame(container: "InputContainer") -> "VideoFrame | None":
    """Also check the length: FFmpeg takes the end of half a download for the end of the video."""
    if not container.streams.video:
        return None
    stream = container.streams.video[0]
    check_size(stream.codec_context.width or 1, stream.codec_context.height or 1)
    first, reached = None, 0.0
    for packet in container.demux():  # Sound too, since it may outlast the pictures.
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if first is None and packet.stream is stream:
            first = next(iter(stream.decode(packet)), None)
    stated = _stated_seconds(container)
    if reached < stated - MOST_MISSING:
        raise InputError(f"cut short: it ends after {reached:.1f} of its {stated:.1f} seconds")
    return first


def _stated_seconds(container: "InputContainer") -> float:
    """Return the length in the header, or 0 for a format whose length is only estimated."""
    kind, stream = container.format.name.partition(",")[0], container.streams.video[0]
    if kind == "avi":
        return float(stream.frames * (stream.time_base or 0))
    return (container.duration or 0) / 1e6 if kind in ("mov", "matroska") else 0


def _display_turn(frame: "VideoFrame") -> tuple[bool, bool, bool]:
    """Return the arguments of `turned`. The matrix shows (x, y) at (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32, 5).tolist()
    return (True, b < 0, c < 0) if abs(b) > abs(a) else (False, d < 0, a < 0)
