from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.segmentation import ColourSpace, HeadConfig
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.preparation import cropped
from hmmface_cli.preprocessing.starts import detected_faces
from hmmface_cli.segmentation.drawing import FACE_HEIGHT, SKIN_TONES, clutter, draw_head, photograph
from hmmface_cli.segmentation.head import HeadTracker, find_head, find_heads
from hmmface_cli.segmentation.templates import Ellipse
from tests.segmentation import cases

SHAPE = 180, 240


def crop_head(image):
    return cropped(image, ImageConfig(crop="head"))


def portrait(x=150, y=80, radius=36, *, wall=None, skin=SKIN_TONES[1], seed=1):
    background = (
        clutter(np.random.default_rng(seed), *SHAPE) if wall is None else np.full((*SHAPE, 3), wall)
    )
    image = photograph(draw_head(background, x, y, radius, skin=skin, seed=seed))
    return image, Ellipse.around(x, y, radius, FACE_HEIGHT * radius)


def featureless(face, skin=SKIN_TONES[2]):
    return photograph(np.where(face.mask(SHAPE)[..., None], skin, (60, 90, 160)))


def assert_found(head, face, least=0.82):
    assert head is not None
    assert cases.overlap(head.ellipse.mask(SHAPE), face.mask(SHAPE)) > least


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("tone", range(len(SKIN_TONES)))
def test_every_skin_tone_in_clutter(tone, grey):
    image, face = portrait(70 + 25 * tone, skin=SKIN_TONES[tone], seed=tone)
    assert_found(find_head(to_grey(image) if grey else image), face, 0.75)  # Hair may match.


@pytest.mark.parametrize("place", [(40, 130, 11), (120, 90, 68), (32, 50, 30)])
def test_small_large_and_cornered_heads(place):
    image, face = portrait(*place)
    assert_found(find_head(image), face, 0.75)


def test_a_skin_coloured_wall():
    image, face = portrait(wall=SKIN_TONES[1])
    assert_found(find_head(image), face)


@pytest.mark.parametrize("space", get_args(ColourSpace))
def test_every_colour_space(space):
    image, face = portrait()
    assert_found(find_head(image, HeadConfig(colour_space=space)), face)


@pytest.mark.parametrize("start", ["both", "colour"])
@pytest.mark.parametrize("skin", SKIN_TONES)
def test_the_median_of_skin_finds_a_head_without_features(skin, start):
    face = Ellipse.around(80, 100, 35, 50)
    assert_found(find_head(featureless(face, skin), HeadConfig(start=start)), face, 0.9)


@pytest.mark.parametrize(
    "image",
    [
        np.zeros(SHAPE, np.uint8),
        np.full((*SHAPE, 3), SKIN_TONES[1], np.uint8),
        np.random.default_rng(0).integers(0, 256, (*SHAPE, 3), np.uint8),
        np.tile(np.arange(240, dtype=np.uint8), (180, 1)),
        photograph(clutter(np.random.default_rng(0), *SHAPE)),
        featureless(Ellipse.around(120, 90, 70, 35)),
    ],
    ids=["black", "skin", "noise", "ramp", "clutter", "lying oval"],
)
def test_no_head(image):
    assert find_head(image) is None
    assert crop_head(image) is image


@given(st.integers(1, 70), st.sampled_from([1, 2, 16, 17, 45, 3000]), st.booleans(), st.booleans())
def test_any_size_and_type_gives_a_crop(rows, columns, colour, turned):
    shape = (columns, rows) if turned else (rows, columns)
    image = np.random.default_rng(rows).uniform(0, 255, (*shape, *[3] * colour)).astype(np.float32)
    crop = crop_head(image)
    assert crop.size and crop.ndim == image.ndim and crop.dtype == image.dtype


def test_crops_agree_wherever_and_however_large_the_head_is():
    small = crop_head(portrait(60, 100, wall=200)[0])
    large = crop_head(portrait(170, 80, wall=200)[0].repeat(17, axis=0).repeat(17, axis=1))
    assert np.divide(large.shape[:2], 17) == pytest.approx(small.shape[:2], rel=0.06)
    assert large.mean() == pytest.approx(small.mean(), rel=0.04)


def test_a_head_is_followed_lost_and_found_again(talk):
    track = HeadTracker()
    for index, frame in enumerate(talk[:12]):
        if index == 6:
            assert track(np.full_like(frame.image, 90)) is None
        assert_found(track(frame.image), frame.face)


def test_a_head_without_features_is_followed_by_its_colour():
    track = HeadTracker()
    for x in range(60, 140, 10):
        face = Ellipse.around(x, 90, 35, 50)
        assert_found(track(featureless(face)), face, 0.88)


def test_the_tracker_keeps_to_one_of_two_people():
    track = HeadTracker()
    alone, face = portrait(55, 90, 25, wall=200)
    together = photograph(draw_head(alone, 170, 85, 45, seed=2))
    track(alone)
    assert find_head(together).ellipse.center_x > 120
    assert_found(track(together), face)


@pytest.mark.parametrize("detector", [False, True])
def test_every_head_in_a_group(data, detector):
    photos = list(cases.imm(data, 20))
    group = np.hstack([image[::3, 120:720:3] for image, _ in photos])
    heads = find_heads(group, detected=detected_faces(group) if detector else None)
    ovals = sorted((head.ellipse for head in heads), key=lambda oval: oval.center_x)
    for place, (oval, (_, landmarks)) in enumerate(zip(ovals, photos, strict=True)):
        x, y = ((landmarks[:62] - (120 - 600 * place, 0)) / 3).astype(int).T
        assert oval.mask(group.shape)[y, x].mean() > 0.95
        assert oval.radius_x < np.ptp(x)
