"""Facial extraction (the paper's section 4): fit an ellipse to a face, and follow it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hmmface_cli.config.segmentation import HEAD, ColourSpace, HeadConfig
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.segmentation.colour import chromaticity, in_space, is_grey
from hmmface_cli.segmentation.fitting import Fit, Slack, fit_template, springs
from hmmface_cli.segmentation.layout import (
    FACE_SHAPE,
    FAINT,
    PLAUSIBLE,
    SMALLEST_RADIUS,
    Detection,
    best_detection,
    convincing_detections,
    detect_near,
)
from hmmface_cli.segmentation.regions import STRONGEST, Regions
from hmmface_cli.segmentation.templates import Ellipse, Rectangle
from hmmface_cli.segmentation.window import Window, window

# Skin of every tone lies along one line in chromaticity, from nearly grey to orange: tones differ
# mostly in brightness, which is left out. The rest of the world is nearly grey, or anything.
GENERIC = Regions(
    inside=Mixtures(
        weights=np.array([0.5, 0.5]),
        means=np.array([[163.0, 126.0], [192.0, 121.0]]),
        covariances=np.array([[[110.0, -10.0], [-10.0, 30.0]], [[330.0, -60.0], [-60.0, 60.0]]]),
    ),
    outside=Mixtures(
        weights=np.array([0.5, 0.5]),
        means=np.array([[135.0, 134.0], [135.0, 134.0]]),
        covariances=np.array([[[50.0, 0.0], [0.0, 20.0]], [[2500.0, -600.0], [-600.0, 900.0]]]),
    ),
)
LIKELIEST = 2.0
"""In nats below the likeliest pixel."""


def skin_ratios(rgb: Floats) -> Floats:
    """Return (rows, columns): the log-likelihood ratio of skin to anything else."""
    return GENERIC.log_ratios(chromaticity(rgb))


def median_start(ratios: Floats) -> Ellipse | None:
    """Return an ellipse at the median of the likeliest pixels, well inside their spread."""
    rows, columns = np.nonzero(ratios > max(ratios.max() - LIKELIEST, 0))
    if len(rows) < 12:
        return None
    x, y = np.median(columns), np.median(rows)
    radius = max(min(2 * np.median(np.abs(columns - x)), np.sqrt(len(rows) / 5)), 2)
    return Ellipse.around(x + 0.5, y + 0.5, radius, FACE_SHAPE * radius)


THUMBNAIL_SIDE = 128
FIT_RADIUS = 20
"""The ellipse's half-width in the window where it is fitted."""
CORE = (0.9, 0.9)
NEAR_LAYOUT = Slack(x=0.3, y=0.2, width=0.3, height=0.25)
HEAD_SHAPED = Slack(width=3, height=3, aspect=0.6)
OVAL = 0.25
"""The layout's score for an outline alone."""
DISTINCT, CLEAR = 0.45, 0.8
"""How far a skin-coloured ellipse must stand out with a faint layout in it, and with none."""


class Head(NamedTuple):
    """A face in pixels of the image."""

    ellipse: Ellipse
    start: Ellipse
    regions: Regions
    colour_space: ColourSpace
    layout: Detection | None
    """Where its eyes, nose and mouth lie, if they were made out."""

    @property
    def contours(self) -> tuple[Ellipse]:
        return (self.ellipse,)

    @property
    def shows_features(self) -> bool:
        """False if it passes for a head mainly because it is an oval that stands out."""
        return self.layout is not None and self.layout.score >= PLAUSIBLE


def find_head(image: Image, config: HeadConfig = HEAD) -> Head | None:
    """Return the most convincing face in a grey or RGB image, if there is one.

    >>> from hmmface_cli import load_dataset
    >>> face = load_dataset("demo", people=1).images[0]
    >>> find_head(face).shows_features
    True
    """
    rows, columns = image.shape[:2]
    if min(rows, columns) < 2 * SMALLEST_RADIUS:
        return None
    thumbnail = window(image, Rectangle(0, 0, columns, rows), max(rows, columns) / THUMBNAIL_SIDE)
    skin = None if is_grey(thumbnail.rgb) else skin_ratios(thumbnail.rgb)
    config = config.in_space("grey") if skin is None else config
    detection = None if config.start == "colour" else best_detection(image, thumbnail, skin)
    if detection and detection.score >= FAINT:
        head = fit_head(image, detection.ellipse, NEAR_LAYOUT, config)._replace(layout=detection)
        if head.shows_features or (skin is not None and standing_out(image, head) > DISTINCT):
            return head
    for start in _featureless_starts(thumbnail, skin, detection, config):
        head = fit_head(image, start, HEAD_SHAPED, config)
        if config.start == "colour" or _is_clear_oval(image, head):
            return head
    return None


def find_heads(
    image: Image, config: HeadConfig = HEAD, detected: Sequence[Detection] | None = None
) -> list[Head]:
    """Return every head in an image, the most convincing first.

    `detected` are a face detector's faces. Without one, the layout search finds the others.
    """
    first = find_head(image, config)
    heads = [first] if first else []
    if config.start == "colour":
        return heads
    if detected and not any(_holds(head, face) for head in heads for face in detected):
        heads = []
    if detected is None:
        detected = convincing_detections(image) if first else ()
    for face in detected:
        if not any(_holds(head, face) for head in heads):
            own = config.in_space("grey") if is_grey(_around(image, face.ellipse).rgb) else config
            heads.append(fit_head(image, face.ellipse, NEAR_LAYOUT, own)._replace(layout=face))
    return heads


def _holds(head: Head, face: Detection) -> bool:
    oval = head.ellipse
    across, down = (
        (face.x - oval.center_x) / oval.radius_x,
        (face.y - oval.center_y) / oval.radius_y,
    )
    return across**2 + down**2 < 1


def fit_head(
    image: Image, start: Ellipse, slack: Slack, config: HeadConfig, regions: Regions | None = None
) -> Head:
    """Fit the ellipse and its densities, which begin as `regions` if those are known."""
    around = _around(image, start)
    fit = _fit(around, around.from_image(start), slack, config, regions)
    return Head(around.to_image(fit.template), start, fit.regions, config.colour_space, None)


def standing_out(image: Image, head: Head) -> float:
    """The share of face-like pixels inside the ellipse, less their share in a ring around it."""
    around = _around(image, head.ellipse)
    facial = head.regions.log_ratios(in_space(around.rgb, head.colour_space)) > 0
    ellipse = around.from_image(head.ellipse)
    inside = ellipse.mask(facial.shape)
    ring = ellipse.grown(1.35).mask(facial.shape) & ~inside
    in_frame = inside.sum() > 2.7 * ellipse.radius_x * ellipse.radius_y
    if not in_frame or ring.sum() < 0.5 * inside.sum():
        return 0
    return float(facial[inside].mean() - facial[ring].mean())


def _featureless_starts(
    thumbnail: Window, skin: Floats | None, detection: Detection | None, config: HeadConfig
) -> Iterator[Ellipse]:
    """Yield where a head may be that shows no eyes and mouth, as in profile."""
    if skin is None and detection and detection.score > OVAL:
        yield detection.ellipse
    if skin is not None and config.start != "layout" and (median := median_start(skin)):
        yield thumbnail.to_image(_fit(thumbnail, median, HEAD_SHAPED, config).template)


def _is_clear_oval(image: Image, head: Head) -> bool:
    width, height = head.ellipse.radius_x, head.ellipse.radius_y
    large = width >= max(SMALLEST_RADIUS, max(image.shape) / 40)
    return large and 1.1 < height / width < 2 and standing_out(image, head) > CLEAR


def _around(image: Image, ellipse: Ellipse) -> Window:
    radius = max(ellipse.radius_x, ellipse.radius_y / 2)
    return window(image, ellipse.grown(1.7, 1.5), radius / FIT_RADIUS)


def _fit(
    view: Window, start: Ellipse, slack: Slack, config: HeadConfig, regions: Regions | None = None
) -> Fit[Ellipse]:
    pixels, held = in_space(view.rgb, config.colour_space), springs(start, slack)
    densities, iterations = (regions, 2) if regions else (config.components, 4)
    return fit_template(
        pixels, start, densities, held=held, strongest=STRONGEST, core=CORE, iterations=iterations
    )


SAME_SIZE = Slack(x=3, y=1.5, width=0.2, height=0.2)
STILL_THERE = 0.4
"""How far the ellipse must stand out, by the last frame's densities, with no layout in it."""


class HeadTracker:
    """Call it with each frame in turn. It keeps only the last head.

    >>> heads = map(HeadTracker(), frames)  # doctest: +SKIP
    """

    def __init__(self, config: HeadConfig = HEAD) -> None:
        self._config = config
        self._last: Head | None = None

    def __call__(self, frame: Image) -> Head | None:
        followed = self._last and self._follow(frame, self._last)
        self._last = followed or find_head(frame, self._config)
        return self._last

    def _follow(self, frame: Image, last: Head) -> Head | None:
        config = self._config.in_space(last.colour_space)
        before = last.layout.ellipse if last.layout else last.ellipse
        place = before.center_x, before.center_y, before.radius_x
        if config.start != "colour" and (seen := detect_near(frame, *place)):
            seen = seen._replace(radius=(seen.radius + before.radius_x) / 2)  # Less jitter.
            head = fit_head(frame, seen.ellipse, NEAR_LAYOUT, config, last.regions)
            return head._replace(layout=seen)
        # The face has turned away or is covered, and only its colours are left to follow.
        head = fit_head(frame, last.ellipse, SAME_SIZE, config, last.regions)
        if standing_out(frame, head._replace(regions=last.regions)) < STILL_THERE:
            return None
        return head
