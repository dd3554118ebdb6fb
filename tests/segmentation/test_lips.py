import gc
import sys
import tracemalloc
from collections import deque
from itertools import cycle, islice
from typing import get_args

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.config.segmentation import LIPS, ColourSpace, LipsConfig
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.io.video import read_frames
from hmmface_cli.preprocessing.starts import detected_mouths
from hmmface_cli.segmentation.drawing import SKIN_TONES, photograph
from hmmface_cli.segmentation.lip_corners import Corners
from hmmface_cli.segmentation.lip_tracking import LipTracker
from hmmface_cli.segmentation.lips import find_lips
from hmmface_cli.segmentation.templates import Rectangle
from tests.segmentation import cases


def overlap(found, truth):
    return cases.overlap(found.mask((200, 240)), truth.mask((200, 240)))


def test_a_talking_face_from_an_automatic_start(talk):
    for frame, mouth in zip(talk, map(LipTracker(), (each.image for each in talk)), strict=True):
        assert mouth.outer.parameters == pytest.approx(frame.outer.parameters, abs=2.5)
        if frame.inner.radius_y == 0:
            assert mouth.inner is None
        if frame.inner.radius_y > 4:
            assert overlap(mouth.inner, frame.inner) > 0.7


@pytest.mark.parametrize("skin", SKIN_TONES[::2])
def test_other_skin_tones(skin):
    track = LipTracker()
    for frame in cases.talking_face(8, skin=skin, seed=3):
        assert overlap(track(frame.image).outer, frame.outer) > 0.8


@pytest.mark.parametrize("space", get_args(ColourSpace))
def test_a_rough_box_in_every_colour_space(talk, space):
    image, _, outer, _ = talk[6]
    box, config = outer.grown(1.2).mapped((1, 1), (3, -2)), LipsConfig(colour_space=space)
    for pixels in (image, to_grey(image)):
        assert overlap(find_lips(pixels, box, config).outer, outer) > 0.75


@pytest.mark.parametrize("boxed", [False, True])
def test_lips_are_found_again_after_a_blank_a_jump_and_a_change_of_light(talk, boxed):
    track = LipTracker(talk[0].outer.grown(1.2) if boxed else None)
    assert track(talk[0].image)
    assert track(np.zeros_like(talk[0].image)) is None
    dim = photograph(talk[10].image * (0.5, 0.55, 0.7))
    for image, frame in ((talk[1].image, talk[1]), (talk[9].image, talk[9]), (dim, talk[10])):
        assert overlap(track(image).outer, frame.outer) > 0.75


def test_the_lips_grow_with_a_face_that_comes_nearer():
    frames = list(cases.talking_face(38, nearing=0.012))
    *_, last = map(LipTracker(), (frame.image for frame in frames))
    assert last.outer.radius_x == pytest.approx(frames[-1].outer.radius_x, rel=0.05)


def test_slowly_fading_light(talk):
    track = LipTracker()
    for gain, frame in zip(np.linspace(1, 0.4, len(talk)), talk, strict=True):
        assert overlap(track(photograph(frame.image * gain)).outer, frame.outer) > 0.75


@given(st.floats(0, 239), st.floats(0, 199), st.floats(1.5, 500), st.floats(1.5, 500))
def test_any_box_gives_ordered_contours_or_none(talk, x, y, radius_x, radius_y):
    track = LipTracker(Rectangle.around(x, y, radius_x, radius_y))
    for mouth in filter(None, (track(frame.image) for frame in talk[:3])):
        for lips in mouth.contours:
            assert lips.left < lips.right and lips.top <= lips.corners <= lips.bottom


def test_memory_does_not_grow(talk):
    images = [frame.image for frame in talk]
    mouths, sizes = map(LipTracker(), cycle(images + images[::-1])), []
    deque(islice(mouths, 60), 0)
    tracemalloc.start()
    for _ in range(2):
        deque(islice(mouths, 100), 0)
        gc.collect()
        # Python's cache of attribute names takes thousands of frames to fill.
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 10_000


@pytest.mark.parametrize(("shown", "least"), [(np.asarray, 0.8), (to_grey, 0.76)])
def test_imm_from_the_detectors_corners(data, shown, least):
    overlaps = []
    for image, landmarks in cases.imm(data, 5):
        lips = find_lips(shown(image), detected=detected_mouths(shown(image))).outer
        truth = PIL.Image.new("1", (800, 600))
        PIL.ImageDraw.Draw(truth).polygon((landmarks[46:56] - 0.5).ravel().tolist(), 1)
        overlaps.append(cases.overlap(lips.mask(image.shape), np.asarray(truth)))
    assert np.mean(overlaps) >= least


def test_a_box_outranks_the_corners_of_another_mouth(talk):
    image, _, outer, _ = talk[6]
    elsewhere = [Corners(20 + 30j, 60 + 30j, 45)]
    assert find_lips(image, outer, LIPS, elsewhere).outer == find_lips(image, outer).outer


def test_a_shaded_upper_lip_is_no_opening(data):
    assert not any(find_lips(image).inner for image, _ in cases.imm(data, 7))


def test_a_shaken_camera_does_not_leave_the_contour_on_the_teeth(data):
    track = LipTracker()
    for index, frame in enumerate(read_frames(data / "grid" / "brbk7n.mpg")):
        shift = round(12.5 * np.sin(1.3 * index / 3)), round(25 * np.sin(index / 3))
        lips = track(np.roll(frame.image, shift, (0, 1))).outer
        assert lips.radius_y > 0.3 * lips.radius_x


def test_grid_clips_never_lose_the_lips(data):
    for path in sorted((data / "grid").iterdir()):
        mouths = list(map(LipTracker(), (frame.image for frame in read_frames(path))))
        assert len(mouths) == 75 and all(mouths)
        centres = [(mouth.outer.center_x, mouth.outer.center_y) for mouth in mouths]
        assert np.ptp(centres, axis=0).max() < 20
