import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hmmface_cli.core.errors import InputError
from hmmface_cli.io.images import decode_picture, read_image, read_picture
from hmmface_cli.io.pixels import as_image
from tests.datasets.making import LOSSLESS, LOSSY, encoded, pgm

FACE = np.random.default_rng(0).integers(0, 256, (24, 20), np.uint8)
COLOUR = np.random.default_rng(1).integers(0, 256, (24, 20, 3), np.uint8)


def decoded(content, **options):
    return decode_picture(content, "face", **options).image


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("form", LOSSLESS)
def test_every_lossless_form_gives_the_same_array(form, colour):
    image = decoded(LOSSLESS[form](FACE), colour=colour)
    np.testing.assert_array_equal(image, FACE, strict=True)


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_forms_come_close(form, orl):
    face = orl.images[0]
    assert np.abs(decoded(LOSSY[form](face)).astype(int) - face).mean() < 3


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(kind, orientation):
    upright = np.kron(COLOUR[:3, :2], np.ones((16, 16, 1), np.uint8))
    stored = [
        upright,
        upright[:, ::-1],
        upright[::-1, ::-1],
        upright[::-1],
        upright.swapaxes(0, 1),
        np.rot90(upright),
        upright[::-1, ::-1].swapaxes(0, 1),
        np.rot90(upright, -1),
    ][orientation - 1]
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    options = {"JPEG": {"quality": 100, "subsampling": 0}, "WEBP": {"lossless": True}}
    content = encoded(stored, kind, exif=exif, **options.get(kind, {}))
    image, width, height = decode_picture(content, "face", colour=True)
    assert (width, height) == (32, 48)
    np.testing.assert_allclose(image, upright.astype(int), atol=2 * (kind == "JPEG"))


def test_colour_turns_grey_in_one_way():
    grey = np.asarray(PIL.Image.fromarray(COLOUR).convert("L"))
    for image in (
        decoded(encoded(COLOUR, "PNG")),
        decoded(encoded(COLOUR, "PPM")),
        as_image(COLOUR),
    ):
        np.testing.assert_array_equal(image, grey, strict=True)


def test_transparency_is_white_whatever_it_hides():
    pixels = np.dstack([COLOUR, np.where(FACE > 128, 255, 0).astype(np.uint8)])
    expected = np.where(FACE > 128, as_image(COLOUR), 255)
    np.testing.assert_array_equal(decoded(encoded(pixels, "PNG")), expected)
    np.testing.assert_array_equal(as_image(pixels), expected)


def test_fine_steps_are_kept():
    depth = np.arange(480, dtype=np.uint16).reshape(24, 20) * 7 + 300
    forms = [encoded(depth, "PNG"), encoded(depth, "TIFF"), pgm(depth, 65535)]
    first, *others = (*map(decoded, forms), as_image(depth))
    assert first.dtype == np.float32
    np.testing.assert_allclose(first, depth / 257, rtol=1e-6)
    assert all(first.tobytes() == other.tobytes() for other in others)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2)), st.integers(255, 65535))
def test_any_maximum_value_gives_the_eight_bit_image_back(image, white):
    widened = np.rint(image * (white / 255))
    np.testing.assert_array_equal(decoded(pgm(widened, white)), image, strict=True)


def test_a_small_maximum_value_is_white():
    assert decoded(b"P2 3 1 15 0 5 15").tolist() == [[0, 85, 255]]


def test_a_first_pixel_that_looks_like_white_space_is_a_pixel():
    assert decoded(b"P5 3 1 255\n\n\r#").tolist() == [[10, 13, 35]]


def test_large_pictures_are_reduced_unless_asked_for_in_full(tmp_path):
    large = np.kron(FACE, np.ones((64, 64), np.uint8))
    for name, content in [("a.jpg", encoded(large, "JPEG")), ("a.pgm", pgm(large))]:
        (tmp_path / name).write_bytes(content)
        image, width, height = read_picture(tmp_path / name)
        assert (width, height) == (1280, 1536)
        np.testing.assert_allclose(image, large[::4, ::4].astype(int), atol=1)
        assert read_image(tmp_path / name, side=None).shape == large.shape


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pgm(FACE).replace(b"\n", b"\r\n"), "line-end conversion"),
        (pgm(FACE | 128).replace(b"\n", b"\r\n"), "line-end conversion"),
        (pgm(FACE)[:-1], "too short"),
        (pgm(FACE) + b"ab", "too long"),
        (b"P5 20 x 255\n", "header"),
        (b"P2 2 1 255 7 x", "whole number"),
        (b"P2 2 1 255 7", "promises 2"),
        (b"P2 2 1 100 7 101", "between 0 and 100"),
        (b"P5 0 0 255\n", "no pixels"),
        (b"", "empty"),
        (b"<html>Not found</html>", "not a PGM"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not a PGM"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(content, cause):
    with pytest.raises(InputError, match=f"^face: .*{cause}"):
        decoded(content)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP"])
@given(st.floats(0, 0.9))
def test_a_cut_file_is_refused(kind, share):
    content = encoded(FACE, kind)
    with pytest.raises(InputError, match=r"^face: "):
        decoded(content[: int(share * len(content))])


def test_the_damaged_copy_of_orl_is_refused(data):
    files = sorted((data / "orl-damaged").glob("*/*.pgm"))
    assert files
    for file in files:
        with pytest.raises(InputError, match="line-end conversion"):
            read_image(file)


@pytest.mark.parametrize(
    "array",
    [FACE / 255, FACE.astype(float), FACE.astype(int), FACE.tolist(), FACE[..., None]],
    ids=["fractions", "floats", "integers", "lists", "one channel"],
)
def test_arrays_of_any_type(array):
    np.testing.assert_array_equal(as_image(array), FACE, strict=True)


@pytest.mark.parametrize("array", [FACE - 1.0, FACE * np.nan, FACE.ravel(), [["a"]], [[1], [2, 3]]])
def test_arrays_that_are_no_images(array):
    with pytest.raises(InputError):
        as_image(array)
