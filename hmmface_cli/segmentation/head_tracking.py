"""Follow one head through frames."""

from hmmface_cli.config.segmentation import HEAD, HeadConfig
from hmmface_cli.core.arrays import Image
from hmmface_cli.segmentation.head import NEAR_LAYOUT, Head, find_head, fit_head, standing_out
from hmmface_cli.segmentation.search import Give
from hmmface_cli.segmentation.sighting import sighting_near

SAME_SIZE = Give(x=3, y=1.5, width=0.2, height=0.2)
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
        if config.start != "colour" and (seen := sighting_near(frame, *place)):
            seen = seen._replace(radius=(seen.radius + before.radius_x) / 2)  # Less jitter.
            head = fit_head(frame, seen.ellipse, NEAR_LAYOUT, config, last.regions)
            return head._replace(layout=seen)
        # The face has turned away or is covered, and only its colours are left to follow.
        head = fit_head(frame, last.ellipse, SAME_SIZE, config, last.regions)
        if standing_out(frame, head._replace(regions=last.regions)) < STILL_THERE:
            return None
        return head
