"""Agreement with dlib's 68 landmarks, on faces that come with none.

It needs `pip install dlib-bin face_recognition_models`.
"""

from importlib.util import find_spec
from pathlib import Path

import dlib
import numpy as np

from hmmface_cli.config.segmentation import HEAD, LIPS
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io.images import read_image
from hmmface_cli.io.video import read_frames
from hmmface_cli.segmentation.lip_tracking import LipTracker
from tests.segmentation import accuracy
from tests.segmentation.accuracy import in_clutter, in_grey, row
from tests.segmentation.cases import Marked, overlap, polygon_mask

FEATURES, OUTER_LIP = slice(17, 68), slice(48, 60)
CLOSED, OPEN = 0.04, 0.12
"""The gap between the lips, over the mouth's width."""


def labeller():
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


def photos(name, marked):
    random = np.random.default_rng(0)
    scenes = [in_clutter(photo, random.uniform(0.7, 2), random) for photo in marked]
    if marked[0].image.ndim == 2:
        scenes = list(map(in_grey, scenes))
    find = accuracy.outer_lips(LIPS)
    row(
        name,
        accuracy.held(scenes, accuracy.found_by(HEAD), FEATURES),
        accuracy.lip_overlap(marked, find, 1, OUTER_LIP),
        accuracy.lip_overlap(marked, lambda image, _: find(image, None), 1, OUTER_LIP),
    )


def clips(marked_clips):
    overlaps, gaps, opened = [], [], []
    for frames in marked_clips:
        track = LipTracker()
        for image, points in frames:
            mouth, truth = track(image), polygon_mask(points[OUTER_LIP], image.shape)
            overlaps.append(overlap(mouth.outer.mask(truth.shape), truth) if mouth else 0.0)
            gaps.append(np.hypot(*(points[62] - points[66])) / np.hypot(*(points[48] - points[54])))
            opened.append(bool(mouth and mouth.inner))
    row(f"GRID, {len(overlaps)} frames: mean and least overlap", np.mean(overlaps), min(overlaps))
    for name, chosen in (("Open", np.greater(gaps, OPEN)), ("Closed", np.less(gaps, CLOSED))):
        row(f"{name} mouths taken for open", f"{np.sum(chosen & opened)}/{chosen.sum()}")


def main(data):
    labelled = labeller()
    paths = sorted((data / "cuhk" / "Training photo").glob("*.jpg"))
    cuhk = labelled(read_image(path, colour=True, side=None) for path in paths)
    row("Photos", "Head, in clutter", "Lips from a box", "Lips from the head")
    photos("CUHK", cuhk)
    photos("CUHK, grey", list(map(in_grey, cuhk)))
    photos("ORL", labelled(list(load_dataset("orl").images)[::5]))
    videos = sorted((data / "grid").glob("*.mpg"))
    clips(labelled(frame.image for frame in read_frames(path)) for path in videos)
