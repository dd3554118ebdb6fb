from io import BytesIO

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.config.image import ImageConfig
from hmmface_cli.preprocessing.filters import equalize, minimum
from hmmface_cli.preprocessing.preparation import prepare
from hmmface_cli.preprocessing.resizing import resize
from tests.datasets.making import encoded, noise

SHAPES = st.tuples(st.integers(1, 90), st.integers(1, 90))


@pytest.mark.parametrize("resampling", ["bicubic", "bilinear"])
@given(SHAPES, SHAPES)
def test_resizing_agrees_with_pillow(resampling, shape, target):
    image = noise(0, shape)
    picture = PIL.Image.fromarray(image.astype(np.float32))
    expected = picture.resize(target[::-1], PIL.Image.Resampling[resampling.upper()])
    actual = resize(image, *target, resampling)
    np.testing.assert_allclose(actual, np.clip(expected, 0, 255), atol=1e-3)


def test_box_takes_means_and_nearest_takes_pixels():
    image = noise(0, (60, 90))
    means = image.reshape(20, 3, 30, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(resize(image, 20, 30, "box"), means, atol=1e-3)
    np.testing.assert_array_equal(resize(image, 20, 30, "nearest"), image[1::3, 1::3])


@given(st.tuples(st.integers(1, 3), st.integers(1, 6), st.integers(1, 6)))
def test_minimum_agrees_with_the_obvious_loop(shape):
    images = noise(0, shape).astype(np.float32)
    expected = np.empty_like(images)
    for image, y, x in np.ndindex(shape):
        expected[image, y, x] = images[image, max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].min()
    np.testing.assert_array_equal(minimum(images), expected)


def test_equalization_sees_only_the_order_of_pixels():
    images = np.float32([[[0, 1, 2, 3]], [[7, 7.25, 90, 255]]])
    np.testing.assert_allclose(equalize(images), [[np.array([1, 3, 5, 7]) / 8 * 255]] * 2)


def test_jpeg_is_a_round_trip_at_quality_75():
    image = noise(0, (64, 64))
    expected = PIL.Image.open(BytesIO(encoded(image, "JPEG", quality=75)))
    np.testing.assert_array_equal(prepare([image], ImageConfig(filters="jpeg"))[0], expected)


@pytest.mark.parametrize("filters", ["none", "minimum", "equalize", "lighting", "jpeg"])
def test_an_image_is_prepared_alike_in_any_company(filters):
    images = [noise(seed, (112, 92)) for seed in range(15)]
    images += [noise(0, (30, 200, 3)), np.zeros((1, 1), np.uint8), images[0] / np.float32(3)]
    config = ImageConfig(filters=filters, height=40, width=36)
    together = prepare(images, config)
    assert (together.shape, together.dtype) == ((18, 40, 36), np.float32)
    assert 0 <= together.min() <= together.max() <= 255
    apart = [prepare([image], config)[0] for image in images]
    np.testing.assert_allclose(together, apart, rtol=0, atol=0.01 if filters == "lighting" else 0)


def test_the_box_is_cut_out_before_resizing():
    image = noise(0, (40, 20))
    config = ImageConfig(box="0.25, 0.5, 0.75, 1", height=20, width=10)
    np.testing.assert_array_equal(prepare([image], config)[0], image[20:, 5:15])
