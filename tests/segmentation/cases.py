"""Inputs with known answers, shared by the tests and the benchmark."""

from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw

from hmmface_cli.imaging.reading import read_image
from hmmface_cli.segmentation.fitting import fit_template
from hmmface_cli.segmentation.templates import Lips, Rectangle

FEATURES, OUTER_LIP, INNER_LIP = slice(0, 62), slice(46, 56), slice(56, 62)


class Marked(NamedTuple):
    image: np.ndarray
    landmarks: np.ndarray
    """(73, 2): x and y in pixels."""


def rectangle_error(seed, inside=100, outside=10):
    """The paper's Figure 2: the worst edge's error in pixels, for regions of these variances."""
    random = np.random.default_rng(seed)
    size = random.integers(24, 80, 2)
    corner = random.integers(8, 120 - size)
    truth = Rectangle(*corner, *(corner + size))
    variances = np.where(truth.mask((128, 128)), inside, outside)
    image = random.normal(200, np.sqrt(variances))
    found = fit_template(image[..., None], Rectangle(6, 6, 122, 122)).template
    return np.abs(found.parameters - truth.parameters).max()


def imm(data):
    photos = []
    for path in sorted((data / "imm").glob("*.jpg")):
        image = read_image(path, colour=True, side=None)
        lines = (path.parent / "asf" / f"{path.stem}.asf").read_text().splitlines()
        points = [line.split()[2:4] for line in lines if line[:1].isdigit() and "\t" in line]
        photos.append(Marked(image, np.array(points, float) * image.shape[1::-1]))
    return photos


def off_centre(photo, random):
    """A random crop that keeps the face, at a random scale."""
    low, high = photo.landmarks.min(axis=0), photo.landmarks.max(axis=0)
    room = (high - low) * (0.1, 0.45), (high - low) * 0.1
    size = np.array(photo.image.shape[1::-1])
    first = random.uniform(0, np.maximum(low - room[0], 0))
    last = random.uniform(np.minimum(high + room[1], size), size)
    target = np.rint((last - first) * np.exp(random.uniform(np.log(0.4), np.log(1.5)))).astype(int)
    crop = PIL.Image.fromarray(photo.image).resize(tuple(target), box=(*first, *last))
    return Marked(np.asarray(crop), (photo.landmarks - first) * target / (last - first))


def holds_face(ellipse, landmarks):
    """Whether the ellipse holds the brows, eyes, nose and lips, and is about the face's size."""
    if ellipse is None:
        return False
    radii = ellipse.radius_x, ellipse.radius_y
    reach = np.hypot(*((landmarks[FEATURES] - (ellipse.center_x, ellipse.center_y)) / radii).T)
    area = np.pi * np.prod(radii) / np.prod(np.ptp(landmarks, axis=0))
    return bool(reach.max() <= 1 and 0.8 <= area <= 2.2)


def rough_lip_box(landmarks, random):
    """The true box, 20% larger and moved by a tenth of its size in a random direction."""
    low, high = landmarks[OUTER_LIP].min(axis=0), landmarks[OUTER_LIP].max(axis=0)
    angle = random.uniform(0, 2 * np.pi)
    centre = (low + high) / 2 + 0.1 * (high - low) * (np.cos(angle), np.sin(angle))
    return Lips.around(*centre, *(0.6 * (high - low)))


def polygon_mask(points, shape):
    """The pixels whose centres are inside."""
    low = np.floor(points.min(axis=0)).astype(int)
    width, height = np.ceil(points.max(axis=0)).astype(int) - low
    fine = PIL.Image.new("L", (8 * width, 8 * height))
    PIL.ImageDraw.Draw(fine).polygon((8 * (points - low) - 0.5).ravel().tolist(), 255)
    whole = PIL.Image.new("L", shape[1::-1])
    whole.paste(fine.reduce(8), tuple(low))
    return np.asarray(whole) > 127


def overlap(one, other):
    """Intersection over union."""
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)
