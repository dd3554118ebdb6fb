"""Find faces in a picture with YuNet (Wu, Peng and Yu 2023), through OpenCV.

A point is a complex number, x + iy, so that a scale and a rotation are one product.
"""

import cmath
import threading
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.fetching import fetch
from hmmface_cli.io.pixels import to_grey

Box: TypeAlias = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

FINE_SIDE, COARSE_SIDE = 1024, 192
"""The longer side of a picture in the two searches. YuNet sees faces of 10 to 300 pixels."""
BORDER = 32
"""Pixels around the coarse search, for a face that fills its picture."""

CANDIDATE, LIKELY, CERTAIN = 0.5, 0.7, 0.85
"""The confidence that earns a closer look, that both looks must average, and that is enough."""

FAINT = 0.1
"""The confidence that will do in a picture that is known to show a face."""
EYES_PER_HEIGHT = 0.34
"""The eye distance, as a share of the height of the detector's box."""

CLOSE_SIDE, CLOSE_EYES = 224, 84
"""A closer look, and the eye distance in it. Landmarks of smaller faces do not follow a tilt."""
CLOSE_LOOKS = 4
LEVEL = 0.05
"""A correction, in radians, after which no further look is needed."""

LANDMARKS = np.array([-0.5 - 0.52j, 0.5 - 0.52j, 0.04j, -0.42 + 0.5j, 0.42 + 0.5j])
"""The eyes, nose tip and mouth corners of an upright face, about their mean, in eye distances."""


class Pose(NamedTuple):
    """Where a face lies in a picture."""

    centre: complex
    """The mean of its landmarks."""
    axis: complex
    """From one eye to the other, as if it faced the camera."""

    def scaled(self, factor: float) -> "Pose":
        return Pose(self.centre * factor, self.axis * factor)


class Detection(NamedTuple):
    box: Floats
    """Left, top, right and bottom, which may lie outside the picture."""
    pose: Pose
    confidence: float
    landmarks: NDArray[np.complex128]
    """The eyes, nose tip and mouth corners, each pair from the picture's left."""


def detect(image: Image, least: float = CANDIDATE) -> list[Detection]:
    """Return the likely faces in a grey or RGB image of any size, for `refine` to confirm."""
    longer = max(image.shape[:2])
    fine = _resized(image, min(FINE_SIDE / longer, 1))
    coarse = _resized(fine, COARSE_SIDE / max(fine.shape[:2]))
    found = _search(coarse, longer / COARSE_SIDE, BORDER, least)
    if longer > 1.5 * COARSE_SIDE:
        found += _search(fine, max(longer / FINE_SIDE, 1), least=least)
    distinct: list[Detection] = []
    for new in sorted(found, key=lambda detection: -detection.confidence):
        if all(overlap(new.box, old.box) < 0.5 for old in distinct):
            distinct.append(new)
    return distinct


def refine(image: Image, pose: Pose, confidence: float) -> Pose | None:
    """Return a face's pose after looking at it enlarged and levelled, or None if it is no face.

    YuNet underestimates a tilt, so the look is repeated until the eyes are level.
    """
    middle, closer = CLOSE_SIDE * (0.5 + 0.5j), 0.0
    for _ in range(CLOSE_LOOKS):
        step = pose.axis / CLOSE_EYES
        view = warp(image, pose.centre - middle * step, step, (CLOSE_SIDE, CLOSE_SIDE))
        near = [seen for seen in _search(view) if abs(seen.pose.centre - middle) < CLOSE_EYES / 2]
        if not near:
            break
        centre, axis = near[0].pose
        pose = Pose(pose.centre + (centre - middle) * step, axis * step)
        closer = max(closer, near[0].confidence)
        if abs(cmath.phase(axis)) < LEVEL:
            break
    return pose if max(confidence, closer) >= CERTAIN or confidence + closer >= 2 * LIKELY else None


def mouth_corners(image: Image, pose: Pose) -> NDArray[np.complex128] | None:
    """Return a face's two mouth corners: the mean of a closer look and of its mirror image."""
    middle, step = CLOSE_SIDE * (0.5 + 0.5j), pose.axis / CLOSE_EYES
    view = warp(image, pose.centre - middle * step, step, (CLOSE_SIDE, CLOSE_SIDE))
    looks = [seen.landmarks[3:] for seen in _search(view)[:1]]
    mirrored = _search(np.ascontiguousarray(view[:, ::-1]))[:1]
    looks += [CLOSE_SIDE - seen.landmarks[:2:-1].conj() for seen in mirrored]
    return pose.centre + (np.mean(looks, axis=0) - middle) * step if looks else None


def detect_faint(image: Image) -> list[Detection]:
    """Return even unlikely faces, the likeliest first, for pictures such as infrared ones.

    Each is the mean of what is seen in the picture, in a copy with more local contrast, and in
    their mirror images. Its size comes from its box, which stays the same when a head turns.
    """
    import cv2

    seen, width = [], image.shape[1]
    for view in (image, cv2.createCLAHE(3, (3, 3)).apply(to_grey(image).astype(np.uint8))):
        seen += detect(view, FAINT)
        for box, pose, confidence, points in detect(np.ascontiguousarray(view[:, ::-1]), FAINT):
            box = np.array([width - box[2], box[1], width - box[0], box[3]])
            seen.append(Detection(box, pose, confidence, width - points[[1, 0, 2, 4, 3]].conj()))
    seen.sort(key=lambda each: -(each.confidence**4) * (each.box[3] - each.box[1]))
    found = []
    while seen:
        same = [each for each in seen if each is seen[0] or overlap(each.box, seen[0].box) > 0.6]
        seen = [each for each in seen[1:] if overlap(each.box, same[0].box) <= 0.6]
        weights = [each.confidence**4 for each in same]
        box = np.average([each.box for each in same], 0, weights)
        points = np.average([each.landmarks for each in same], 0, weights)
        size, tilt = EYES_PER_HEIGHT * (box[3] - box[1]), cmath.phase(np.vdot(LANDMARKS, points))
        middle = complex(box[0] + box[2], box[1] + box[3]) / 2 + 0.2j * size
        pose = Pose(complex(0.7 * points.mean() + 0.3 * middle), cmath.rect(size, tilt))
        found.append(Detection(box, pose, max(each.confidence for each in same), points))
    return found


def warp(image: Image, corner: complex, step: complex, shape: tuple[int, int]) -> Image:
    """Return the (rows, columns) grid that starts at `corner` and moves one `step` a column.

    Beyond the picture, its edge is repeated.
    """
    import cv2

    rows, columns = shape
    if abs(step) > 1.25:  # Average the pixels that the grid would skip.
        corners = corner + step * np.array([0, columns, rows * 1j, columns + rows * 1j])
        left, top = (max(int(axis.min()), 0) for axis in (corners.real, corners.imag))
        part = image[top : int(corners.imag.max()) + 2, left : int(corners.real.max()) + 2]
        image = _resized(part, 1 / abs(step))
        corner, step = (corner - complex(left, top)) / abs(step), step / abs(step)
    first = corner + (step - 1) * (0.5 + 0.5j)  # OpenCV counts from the centres of pixels.
    matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view: Image = cv2.warpAffine(
        image, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return view


def overlap(one: Floats | Box, other: Floats | Box) -> float:
    """Return the share of the smaller of two boxes that lies in the other."""
    boxes = np.array([one, other], float)
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
    return float(shared / max((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).min(), 1))


def _resized(image: Image, factor: float) -> Image:
    import cv2

    if factor == 1 or min(image.shape[:2]) * factor < 1:
        return image if factor == 1 else image[:1, :1]
    while factor < 0.5:  # OpenCV halves many times faster than it shrinks by other factors.
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        factor *= 2
    resized: Image = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
    return resized


def _search(
    image: Image, scale: float = 1, border: int = 0, least: float = CANDIDATE
) -> list[Detection]:
    """Return what YuNet sees, in pixels of a picture that is `scale` times as large."""
    import cv2

    code = cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR
    pixels = cv2.cvtColor(image.astype(np.uint8, copy=False), code)
    padded = cv2.copyMakeBorder(pixels, border, border, border, border, cv2.BORDER_REPLICATE)
    found = []
    for row in _yunet(padded, least).astype(float):
        box = (np.append(row[:2], row[:2] + row[2:4]) - border) * scale
        points = (row[4:14:2] - border + 1j * (row[5:14:2] - border)) * scale
        axis = np.vdot(LANDMARKS, points) / np.vdot(LANDMARKS, LANDMARKS)  # Least squares.
        pose = Pose(complex(points.mean()), complex(axis))
        found.append(Detection(box, pose, float(row[14]), points))
    return found


_networks = threading.local()
_loading = threading.Lock()


def _yunet(bgr: Image, least: float) -> NDArray[Any]:
    """Return (faces, 15): a box's corner and size, five landmarks and a confidence."""
    size = bgr.shape[1], bgr.shape[0]
    # A change of size is slow, so the searches and the closer looks each keep a network.
    kind = "close" if size == (CLOSE_SIDE,) * 2 else "coarse" if max(size) <= 256 else "fine"
    if not hasattr(_networks, kind):
        with _loading:
            setattr(_networks, kind, _network(_model_file()))
    network = getattr(_networks, kind)
    network.setInputSize(size)
    network.setScoreThreshold(least)
    rows: NDArray[Any] | None = network.detect(bgr)[1]
    return np.empty((0, 15)) if rows is None else rows


@cache
def _model_file() -> Path:
    try:
        return fetch("yunet")
    except InputError as error:
        raise InputError(
            f"finding faces in photographs needs the face detector. {error}."
            " Or train with --set image.crop=head, which needs none"
        ) from error


def _network(file: Path) -> Any:
    import cv2

    cv2.setNumThreads(1)  # Pictures are spread over the cores instead.
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    weights = np.fromfile(file, np.uint8)  # On Windows, OpenCV opens only ASCII paths.
    try:
        return cv2.FaceDetectorYN.create("onnx", weights, weights[:0], (32, 32), CANDIDATE)
    except cv2.error as error:
        raise InputError(f"{file}: not the YuNet face detector, or damaged") from error
