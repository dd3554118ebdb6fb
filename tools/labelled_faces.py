"""Faces with landmarks or masks: IMM's and FASSEG's own, and those that dlib's predictor labels.

The last need `pip install dlib-bin face_recognition_models`.
"""

from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw

from hmmface_cli.densities.kmeans import nearest
from hmmface_cli.io.images import read_image
from hmmface_cli.io.video import read_frames
from hmmface_cli.segmentation.templates import Ellipse, Lips

FEATURES, OUTER_LIP, INNER_LIP = slice(0, 62), slice(46, 56), slice(56, 62)


DLIB_FEATURES, DLIB_OUTER_LIP = slice(17, 68), slice(48, 60)


class Marked(NamedTuple):
    image: np.ndarray
    landmarks: np.ndarray
    """(73, 2): x and y in pixels."""


def imm(data):
    photos = []
    for path in sorted((data / "imm").glob("*.jpg")):
        image = read_image(path, colour=True, side=None)
        lines = (path.parent / "asf" / f"{path.stem}.asf").read_text().splitlines()
        points = [line.split()[2:4] for line in lines if line[:1].isdigit() and "\t" in line]
        photos.append(Marked(image, np.array(points, float) * image.shape[1::-1]))
    return photos


def fasseg(data):
    """Each photo, and where its labels say skin (with the neck), eyes, nose or mouth."""
    facial = [(255, 255, 0), (0, 0, 255), (0, 255, 255), (0, 255, 0)]
    palette = np.array([(255, 0, 0), (127, 0, 0), *facial], np.float32)
    for path in sorted((data / "fasseg" / "Train_RGB").glob("*.bmp")):
        labels = read_image(path.parents[1] / "Train_Labels" / path.name, colour=True, side=None)
        kinds = nearest(labels.reshape(-1, 3).astype(np.float32), palette)
        yield read_image(path, colour=True, side=None), kinds.reshape(labels.shape[:2]) >= 2


def labeller():
    import dlib

    models = Path(find_spec("face_recognition_models").origin).with_name("models")
    predict = dlib.shape_predictor(str(models / "shape_predictor_68_face_landmarks.dat"))
    detect = dlib.get_frontal_face_detector()

    def labelled(images):
        """The images in which dlib finds a face."""
        return [
            Marked(image, np.array([(p.x, p.y) for p in predict(image, face).parts()]) + 0.5)
            for image in map(np.ascontiguousarray, images)
            for face in list(detect(image, int(len(image) < 200)))[:1]
        ]

    return labelled


def cuhk(data):
    """CUHK's training photos, model-labelled."""
    paths = sorted((data / "cuhk" / "Training photo").glob("*.jpg"))
    return labeller()(read_image(path, colour=True, side=None) for path in paths)


def grid(data, step=1):
    """Each clip's frames, model-labelled."""
    label, clips = labeller(), map(read_frames, sorted((data / "grid").glob("*.mpg")))
    return [label([frame.image for frame in clip][::step]) for clip in clips]


def centred(image):
    rows, columns = image.shape[:2]
    return Ellipse.around(columns / 2, rows / 2, 0.36 * columns, 0.38 * rows)


def off_centre(photo, random):
    """A random crop that keeps the face, at a random scale, in which a fixed ellipse fails."""
    crops = (_random_crop(photo, random) for _ in count())
    return next(crop for crop in crops if not holds_face(centred(crop.image), crop.landmarks))


def _random_crop(photo, random):
    low, high = photo.landmarks.min(axis=0), photo.landmarks.max(axis=0)
    room = (high - low) * (0.1, 0.45), (high - low) * 0.1
    size = np.array(photo.image.shape[1::-1])
    first = random.uniform(0, np.maximum(low - room[0], 0))
    last = random.uniform(np.minimum(high + room[1], size), size)
    target = np.rint((last - first) * np.exp(random.uniform(np.log(0.4), np.log(1.5)))).astype(int)
    crop = PIL.Image.fromarray(photo.image).resize(tuple(target), box=(*first, *last))
    return Marked(np.asarray(crop), (photo.landmarks - first) * target / (last - first))


def holds_face(ellipse, landmarks, features=FEATURES):
    """Whether the ellipse holds the brows, eyes, nose and lips, and is about the face's size."""
    if ellipse is None:
        return False
    radii = ellipse.radius_x, ellipse.radius_y
    reach = np.hypot(*((landmarks[features] - (ellipse.center_x, ellipse.center_y)) / radii).T)
    area = np.pi * np.prod(radii) / np.prod(np.ptp(landmarks, axis=0))
    return bool(reach.max() <= 1 and 0.8 <= area <= 2.2)


def rough_lip_box(outline, random):
    """The true box, 20% larger and moved by a tenth of its size in a random direction."""
    low, high = outline.min(axis=0), outline.max(axis=0)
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


def grabcut(image, iterations=5):
    """OpenCV's mask, from all but a border of a twentieth."""
    import cv2

    rows, columns = image.shape[:2]
    box = columns // 20, rows // 20, columns * 9 // 10, rows * 9 // 10
    cv2.setNumThreads(1)
    cv2.setRNGSeed(0)
    labels = cv2.grabCut(image, None, box, None, None, iterations, cv2.GC_INIT_WITH_RECT)[0]
    return labels % 2 == 1
