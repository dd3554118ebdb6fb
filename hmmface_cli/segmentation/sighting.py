"""The likeliest face in an image, by its layout and its share of skin-coloured pixels."""

from collections.abc import Callable
from math import log, sqrt

from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.segmentation.layout import Pyramid, Sighting, sharpened, sightings
from hmmface_cli.segmentation.templates import Rectangle
from hmmface_cli.segmentation.window import Window, part_of, shrunk

SEARCH_SIDE = 1000
SMALLEST_RADIUS = 8
"""In pixels."""
BANDS = (1 / 16, 1 / 32, 1 / 64)
"""The smallest half-width sought in each pass, as a fraction of the image's longer side."""
CONVINCING, PLAUSIBLE, FAINT = 0.7, 0.55, 0.45
"""A score that ends the search, one that is a face, and one that needs other evidence."""
NEARBY_RADIUS = 26


def best_sighting(image: Image, thumbnail: Window, skin: Floats | None) -> Sighting | None:
    """Look for large faces first, and for smaller ones only while none convinces.

    `skin` is the thumbnail's log-ratios, or None in an image without colour.
    """
    pyramid, in_image = _pyramid(image, max(max(image.shape) // SEARCH_SIDE, 1))
    size = pyramid.levels[0].size

    def weighed(place: Sighting) -> Sighting:
        # There are more small places than large ones, and so more chances to be fooled.
        score = place.score + 0.06 * log(4 * place.radius / sqrt(size[0] * size[1]))
        if skin is not None:
            coverage = thumbnail.from_image(in_image(place).ellipse).grown(0.8).coverage(skin.shape)
            score += 0.2 * (float(coverage[skin > 0].sum() / max(coverage.sum(), 1e-6)) - 0.6)
        return place._replace(score=score)

    found: list[Sighting] = []
    largest = 0.66 * min(size)
    for band in BANDS:
        smallest = max(band * max(size), SMALLEST_RADIUS)
        found += map(weighed, sightings(pyramid, smallest, largest, count=10))
        largest = min(largest, smallest)
        if found and max(found).score >= CONVINCING:
            break
    return in_image(sharpened(pyramid, max(found))) if found else None


def sighting_near(image: Image, x: float, y: float, radius: float) -> Sighting | None:
    """A face of about this half-width, within about that distance of where it was."""
    part, origin = part_of(image, Rectangle.around(x, y, 2.2 * radius, 2.4 * radius))
    step = max(radius / NEARBY_RADIUS, 1)
    pyramid, in_image = _pyramid(part, step, origin)
    found = sightings(pyramid, 0.7 * radius / step, 1.45 * radius / step, count=3)
    if not found or max(found).score < PLAUSIBLE:
        return None
    return in_image(sharpened(pyramid, max(found)))


def _pyramid(
    image: Image, step: float, origin: tuple[int, int] = (0, 0)
) -> tuple[Pyramid, Callable[[Sighting], Sighting]]:
    """A smaller, grey copy to search, and the way back from its coordinates."""
    grey = shrunk(image, step).convert("L")
    across, down = image.shape[1] / grey.width, image.shape[0] / grey.height

    def in_image(place: Sighting) -> Sighting:
        x, y = origin[0] + place.x * across, origin[1] + place.y * down
        return place._replace(x=x, y=y, radius=place.radius * across)

    return Pyramid(grey), in_image
