"""The frames of a video or an animated picture, one at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import PIL.Image
from PIL.ImageSequence import Iterator as pages

from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.files import read_file
from hmmface_cli.io.decoding import in_plain_mode
from hmmface_cli.io.images import (
    SIGNATURE_BYTES,
    has_image_suffix,
    image_format,
    read_image,
)
from hmmface_cli.io.pixels import check_size, to_levels

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

DEFAULT_SECONDS = 1 / 25
MOST_MISSING = 0.5
"""In seconds: a video that ends earlier than its header says by more than this was cut short."""

_ANIMATED = ("Gif", "Png", "WebP", "Tiff")
# Only formats that hold their own frames: a playlist would have FFmpeg open what it names.
_CONTAINERS = (
    "asf,avi,dv,flv,h264,hevc,ivf,m4v,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg,yuv4mpegpipe"
)


class Frame(NamedTuple):
    image: Image
    seconds: float
    """How long it is shown."""


def is_clip(path: str) -> bool:
    """Whether a file is a video or an animation rather than one image."""
    if not Path(path).is_file():  # A pipe can be read only once.
        return False
    head = read_file(path, SIGNATURE_BYTES)
    kind = image_format(head)
    if kind is None:
        return bool(head) and not has_image_suffix(path)
    if kind in _ANIMATED:
        # If it cannot be opened, `read_image` says what is wrong.
        with suppress(Exception), PIL.Image.open(path) as picture:
            return bool(getattr(picture, "is_animated", False))
    return False


def read_frames(path: str | Path) -> Iterator[Frame]:
    """Each upright frame of a video or an animation, or the one of an image."""
    path = str(path)
    if not is_clip(path):
        return still_frames([path])
    return _checked(path, _animation if image_format(read_file(path, SIGNATURE_BYTES)) else _video)


def still_frames(paths: Iterable[str]) -> Iterator[Frame]:
    return (Frame(read_image(path, colour=True, side=None), DEFAULT_SECONDS) for path in paths)


def _checked(path: str, reader: Callable[[str], Iterator[Frame]]) -> Iterator[Frame]:
    count = 0
    try:
        for frame in reader(path):
            yield frame
            count += 1
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except MemoryError:
        raise
    except Exception as error:  # Pillow's and FFmpeg's decoders raise dozens of kinds.
        reason = getattr(error, "strerror", None) or error
        fault = f"damaged at frame {count}" if count else "not an image or a video that can be read"
        raise InputError(f"{path}: {fault} ({reason})") from error
    if not count:
        raise InputError(f"{path}: the file holds no frames of video")


def _animation(path: str) -> Iterator[Frame]:
    with PIL.Image.open(path) as picture:
        for page in pages(picture):
            check_size(*page.size)
            image = to_levels(np.asarray(in_plain_mode(page, colour=True)))
            yield Frame(image, page.info.get("duration", 0) / 1000 or DEFAULT_SECONDS)


def _video(path: str) -> Iterator[Frame]:
    try:
        import av
    except ImportError:
        raise InputError(
            'not an image, and a video needs PyAV: run `pip install ".[video]"` in the checkout,'
            " or `pip install av`"
        ) from None
    options: dict[str, Any] = {"container_options": {"format_whitelist": _CONTAINERS}}
    if hasattr(av.container.Container, "metadata_errors"):
        options["metadata_errors"] = "replace"  # Else an older PyAV refuses a title in Latin-1.
    with Path(path).open("rb") as file, av.open(file, "r", **options) as container:
        for stream in container.streams.video[:1]:
            decoder = stream.codec_context
            check_size(decoder.width or 1, decoder.height or 1)
            decoder.thread_type = "AUTO"
            seconds = float(1 / stream.guessed_rate) if stream.guessed_rate else DEFAULT_SECONDS
            for frame in _decoded(container, stream):
                image = frame.to_ndarray(format="rgb24")
                yield Frame(np.rot90(image, round(frame.rotation / 90)), seconds)


def _decoded(container: "InputContainer", stream: "VideoStream") -> Iterator["VideoFrame"]:
    """FFmpeg takes the end of half a download for the end of the video, so we compare."""
    reached, stated = 0.0, _stated_seconds(container, stream)
    for packet in container.demux():  # Sound too, since it may outlast the pictures.
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream:
            yield from stream.decode(packet)
    if reached < stated - MOST_MISSING:
        raise InputError(f"cut short: it ends after {reached:.1f} of its {stated:.1f} seconds")


def _stated_seconds(container: "InputContainer", stream: "VideoStream") -> float:
    """The length in the header, or 0 for a format whose length is only estimated."""
    kind = container.format.name.partition(",")[0]
    if kind == "avi":
        return float(stream.frames * (stream.time_base or 0))
    return (container.duration or 0) / 1e6 if kind in ("mov", "matroska") else 0
