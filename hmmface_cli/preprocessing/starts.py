"""The face detector's results, as starts for the deformable templates."""

import cmath

from hmmface_cli.core.arrays import Image
from hmmface_cli.datasets.catalogue import locate
from hmmface_cli.preprocessing.detection import Pose, detect, mouth_corners, refine
from hmmface_cli.segmentation.layout import Detection
from hmmface_cli.segmentation.lip_corners import Corners

RADIUS, RISE = 1.1, 0.3
"""A face's half-width, and how far its centre lies above its landmarks', in eye distances."""


def has_detector() -> bool:
    """Return whether the detector is on this machine. The templates never download it."""
    return locate("yunet") is not None


def detected_faces(image: Image) -> list[Detection]:
    """Return the faces in an image, the largest first."""
    faces = []
    for centre, axis in _poses(image):
        middle = centre - 1j * RISE * axis
        faces.append(Detection(1, middle.real, middle.imag, RADIUS * abs(axis), cmath.phase(axis)))
    return faces


def detected_mouths(image: Image) -> list[Corners]:
    """Return the mouth corners of the faces in an image, the largest first."""
    found = ((mouth_corners(image, pose), pose) for pose in _poses(image))
    return [Corners(ends[0], ends[1], abs(pose.axis)) for ends, pose in found if ends is not None]


def _poses(image: Image) -> list[Pose]:
    poses = (refine(image, each.pose, each.confidence) for each in detect(image))
    return sorted(filter(None, poses), key=lambda pose: -abs(pose.axis))
