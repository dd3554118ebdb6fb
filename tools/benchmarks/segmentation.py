"""Heads and lips beside OpenCV, and the template's energy beside summing its area.

With the argument `heads`, `lips`, or `crop` and some presets, print the tables of
docs/segmentation.md instead. All need HMMFACE_DATA.
"""

import os
import sys
from collections import deque
from pathlib import Path

import cv2
import numpy as np

from hmmface_cli.io.images import read_image
from hmmface_cli.io.video import read_frames
from hmmface_cli.kernels.templates import enclosed
from hmmface_cli.preprocessing.starts import detected_mouths
from hmmface_cli.segmentation.fitting import running_sums
from hmmface_cli.segmentation.head import HeadTracker, find_head
from hmmface_cli.segmentation.layout import SCALE_STEP
from hmmface_cli.segmentation.lip_tracking import LipTracker
from hmmface_cli.segmentation.templates import Ellipse
from tools.benchmarks import segmentation_accuracy as accuracy
from tools.benchmarks.timing import best_seconds, report
from tools.labelled_faces import fasseg, grabcut, imm


def head(data):
    photo = read_image(data / "imm" / "01_01.jpg", colour=True, side=None)
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    cv2.setNumThreads(1)

    def detect():
        # Our first pass, which is enough for this photo, also has these steps and this least size.
        grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
        return cascade.detectMultiScale(grey, SCALE_STEP, minSize=(100, 100))

    ours, once, haar = best_seconds(
        lambda: find_head(photo), lambda: grabcut(photo, 1), detect, rounds=3
    )
    report("Head, 800×600", ours, once, "GrabCut, 1 iteration")
    report("Head, 800×600", ours, haar, "Haar cascade, a box only")


def tracking(data):
    frames = [frame.image for frame in read_frames(data / "grid" / "brbk7n.mpg")]
    heads, lips, once = best_seconds(
        lambda: deque(map(HeadTracker(), frames), 0),
        lambda: deque(map(LipTracker(find_corners=detected_mouths), frames), 0),
        lambda: grabcut(frames[0], 1),
        rounds=3,
    )
    for name, seconds in (("Head", heads), ("Lips", lips)):
        case = f"{name}, a frame of 360×288, start included ({len(frames) / seconds:,.0f} a second)"
        report(case, seconds / len(frames), once, "GrabCut, 1 iteration")


def evaluation(count=100):
    ratios = np.random.default_rng(0).normal(size=(600, 800))
    ellipse, sums = Ellipse(280, 120, 520, 440), running_sums(ratios)
    parameters, profile = ellipse.parameters, ellipse.profile()
    box, coverage = np.s_[120:440, 280:520], ellipse.coverage(ratios.shape).astype(float)
    ours, whole = best_seconds(
        lambda: [enclosed(sums, parameters, profile) for _ in range(count)],
        lambda: [np.einsum("ij,ij", ratios[box], coverage[box]) for _ in range(count)],
    )
    report(f"{count} energies of a 240×320 ellipse", ours, whole, "NumPy, mask ready-made")


def main(table="speed", *presets):
    data = Path(os.environ["HMMFACE_DATA"])
    if table == "heads":
        accuracy.heads(imm(data), list(fasseg(data)))
    elif table == "lips":
        accuracy.all_lips(data)
    elif table == "crop":
        accuracy.cropping(data, presets or ("paper", "best"))
    else:
        head(data)
        tracking(data)
        evaluation()


if __name__ == "__main__":
    main(*sys.argv[1:])
