"""Facial extraction (the paper's section 4): an ellipse around the face."""

from collections.abc import Iterator
from typing import NamedTuple

from hmmface_cli.config.segmentation import HEAD, ColourSpace, HeadConfig
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.segmentation.colour import in_space, is_grey
from hmmface_cli.segmentation.fitting import Fit, fit_template
from hmmface_cli.segmentation.layout import Sighting
from hmmface_cli.segmentation.regions import STRONGEST, Regions
from hmmface_cli.segmentation.search import Give, springs
from hmmface_cli.segmentation.sighting import FAINT, PLAUSIBLE, SMALLEST_RADIUS, best_sighting
from hmmface_cli.segmentation.skin import median_start, skin_ratios
from hmmface_cli.segmentation.templates import Ellipse, Rectangle
from hmmface_cli.segmentation.window import Window, window

THUMBNAIL_SIDE = 128
FIT_RADIUS = 20
"""The ellipse's half-width in the window where it is fitted."""
CORE = (0.9, 0.9)
NEAR_LAYOUT = Give(x=0.3, y=0.2, width=0.3, height=0.25)
HEAD_SHAPED = Give(width=3, height=3, aspect=0.6)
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
    layout: Sighting | None
    """Where its eyes, nose and mouth lie, if they were made out."""

    @property
    def contours(self) -> tuple[Ellipse]:
        return (self.ellipse,)

    @property
    def shows_features(self) -> bool:
        """False if it passes for a head mainly because it is an oval that stands out."""
        return self.layout is not None and self.layout.score >= PLAUSIBLE


def find_head(image: Image, config: HeadConfig = HEAD) -> Head | None:
    """The most convincing face in a grey or RGB image, if there is one.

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
    sighting = None if config.start == "colour" else best_sighting(image, thumbnail, skin)
    if sighting and sighting.score >= FAINT:
        head = fit_head(image, sighting.ellipse, NEAR_LAYOUT, config)._replace(layout=sighting)
        if head.shows_features or (skin is not None and standing_out(image, head) > DISTINCT):
            return head
    for start in _featureless_starts(thumbnail, skin, sighting, config):
        head = fit_head(image, start, HEAD_SHAPED, config)
        if config.start == "colour" or _is_clear_oval(image, head):
            return head
    return None


def fit_head(
    image: Image, start: Ellipse, give: Give, config: HeadConfig, regions: Regions | None = None
) -> Head:
    """Fit the ellipse and its densities, which begin as `regions` if those are known."""
    around = _around(image, start)
    fit = _fit(around, around.from_image(start), give, config, regions)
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
    thumbnail: Window, skin: Floats | None, sighting: Sighting | None, config: HeadConfig
) -> Iterator[Ellipse]:
    """Where a head may be that shows no eyes and mouth, as in profile."""
    if skin is None and sighting and sighting.score > OVAL:
        yield sighting.ellipse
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
    view: Window, start: Ellipse, give: Give, config: HeadConfig, regions: Regions | None = None
) -> Fit[Ellipse]:
    pixels, held = in_space(view.rgb, config.colour_space), springs(start, give)
    densities, iterations = (regions, 2) if regions else (config.components, 4)
    return fit_template(
        pixels, start, densities, held=held, strongest=STRONGEST, core=CORE, iterations=iterations
    )
