"""Follow lips through frames, each frame starting from the last one's contour and densities."""

from collections.abc import Callable, Sequence
from math import dist

import numpy as np

from hmmface_cli.config.segmentation import LIPS, LipsConfig
from hmmface_cli.core.arrays import Image
from hmmface_cli.segmentation.colour import in_space
from hmmface_cli.segmentation.fitting import Slack, minimize, springs
from hmmface_cli.segmentation.layout import Detection, detect_near
from hmmface_cli.segmentation.lip_corners import Corners
from hmmface_cli.segmentation.lips import (
    CORE,
    MOUTH_DROP,
    MOUTH_WIDTH,
    Mouth,
    around,
    find_lips,
    fit_lips,
    inner_contour,
    mouth_box,
    opening_regions,
    stiffness,
)
from hmmface_cli.segmentation.regions import STRONGEST, Scorer, estimate_regions, separation
from hmmface_cli.segmentation.templates import Template

TRACK_RADIUS = 20
"""Half the mouth's width in the window where it is followed."""
NEAR_LAST = Slack(x=1.5, y=3, width=0.4, height=1.5, waist=0.7)
NEAR_REST = Slack(width=0.4, height=3, waist=1)
OPENING_ODDS = -1.0
"""The log-odds that a pixel of the mouth is its opening, which the densities may not have seen."""
RELEARN_EVERY, REOPEN_EVERY = 5, 50
"""Frames between re-estimating the mouth's densities, and the opening's."""
CHECK_EVERY = 12
"""Frames between checks of the lips' place and size against the face."""
STRAYED = 0.3
"""In half-widths of the face: lips this far from where it has its mouth are something else."""
LOST = 0.45
"""The share of the first frame's separation below which the lips are sought afresh."""


class LipTracker:
    """Call it with each frame in turn. What it keeps does not grow.

    It starts from a rough `box` around the lips, or else from the head. `find_corners` is a
    face detector, which is asked only for a start.

    >>> mouths = map(LipTracker(), frames)  # doctest: +SKIP
    """

    def __init__(
        self,
        box: Template | None = None,
        config: LipsConfig = LIPS,
        find_corners: Callable[[Image], Sequence[Corners]] = lambda frame: (),
    ) -> None:
        self._box, self._config, self._find_corners = box, config, find_corners
        self._track: _Track | None = None

    def __call__(self, frame: Image) -> Mouth | None:
        track = self._track
        if track is None:
            mouth = find_lips(frame, self._box, self._config, self._find_corners(frame))
        else:
            if (mouth := track.follow(frame)) and track.keeps_to_face(frame):
                return mouth
            mouth = self._recover(frame, track)
        if mouth:
            self._track = _Track(mouth, self._config)
        return mouth

    def _recover(self, frame: Image, track: "_Track") -> Mouth | None:
        """Return the same person's lips if possible. A box rules out looking for another's."""
        if face := track.face(frame):
            return fit_lips(frame, mouth_box(frame, face), self._config)
        if self._box is None:
            return find_lips(frame, None, self._config, self._find_corners(frame))
        mouth = fit_lips(frame, track.last.outer.grown(1.15), self._config)
        return mouth if mouth and mouth.separation > 0.75 * track.first.separation else None


class _Track:
    """One unbroken run of frames."""

    def __init__(self, first: Mouth, config: LipsConfig) -> None:
        self.first = self.last = first
        self._age = 0
        self._rest = first.outer
        self._face_radius: float | None = None
        self._config = config.in_space(first.colour_space)
        self._score = Scorer(*first.regions, *first.opening)

    def follow(self, frame: Image) -> Mouth | None:
        first, last = self.first, self.last
        view = around(frame, last.outer, TRACK_RADIUS, margin=0.5)
        pixels, start = in_space(view.rgb, last.colour_space), view.from_image(last.outer)
        mouth, skin, opening, lips = self._score(pixels)
        # The mouth's density may come to hold only teeth and shadow, so the lips' own counts too.
        likeliest = np.maximum(np.maximum(mouth, lips), opening + OPENING_ODDS)
        ratios = (likeliest - skin).clip(-STRONGEST, STRONGEST)
        held = springs(start, NEAR_LAST), springs(view.from_image(self._rest), NEAR_REST)
        outer = minimize(start, ratios, held=np.concatenate(held) * stiffness(last.colour_space))
        inside = outer.mask(ratios.shape)
        apart = separation(ratios, inside)
        if apart < LOST * first.separation:
            return None
        self._age += 1
        regions, within = last.regions, last.opening
        if self._age % RELEARN_EVERY == 0:
            core = outer.grown(*CORE).mask(ratios.shape)
            regions = estimate_regions(pixels, core, ~inside, regions)
            if self._age % REOPEN_EVERY == 0:
                within = opening_regions(view.rgb, outer, self._config)
            self._score = Scorer(*regions, *within)
        inner = inner_contour(opening - lips, outer)
        contours = view.to_image(outer), inner and view.to_image(inner), last.outer
        self.last = Mouth(*contours, regions, within, last.colour_space, apart)
        return self.last

    def face(self, frame: Image) -> Detection | None:
        """Return the face that the last lips belong to, if it is in sight."""
        lips = self.last.outer
        radius = self._face_radius or lips.radius_x / MOUTH_WIDTH
        return detect_near(frame, lips.center_x, lips.center_y - MOUTH_DROP * radius, radius)

    def keeps_to_face(self, frame: Image) -> bool:
        """False if the face has its mouth elsewhere. The lips' size at rest follows the face's."""
        if self._age % CHECK_EVERY != 1 or not (face := self.face(frame)):
            return True
        self._rest = self._rest.grown(face.radius / (self._face_radius or face.radius))
        self._face_radius = face.radius
        lips = self.last.outer
        return dist(face.below(MOUTH_DROP), (lips.center_x, lips.center_y)) < STRAYED * face.radius
