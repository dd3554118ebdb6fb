import struct
import sys
import zlib
from fractions import Fraction
from io import BytesIO

import numpy as np
import PIL.Image
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hmmface_cli.core.errors import InputError
from hmmface_cli.io.images import decode_picture, load_image, read_image, read_picture
from hmmface_cli.io.pixels import as_image
from hmmface_cli.io.video import pictures_and_clips, read_frames
from tests.datasets.making import LOSSLESS, LOSSY, encoded, pgm

pillow_heif.register_heif_opener()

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


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG", "AVIF", "HEIF"])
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
    options = {
        "JPEG": {"quality": 100, "subsampling": 0},
        "WEBP": {"lossless": True},
        "AVIF": {"quality": 100, "subsampling": "4:4:4", "speed": 10},
        "HEIF": {"quality": -1, "chroma": 444, "enc_params": {"preset": "ultrafast"}},
    }.get(kind, {})
    content = encoded(stored, kind, exif=exif.tobytes(), **options)
    image, width, height = decode_picture(content, "face", colour=True)
    assert (width, height) == (32, 48)
    np.testing.assert_allclose(image, upright.astype(int), atol=3 * ("quality" in options))
    opened = load_image(PIL.Image.open(BytesIO(content)), 0, colour=True)
    np.testing.assert_array_equal(opened, image)
    assert decode_picture(content, "face", side=16)[1:] == (32, 48)
    assert decoded(content, side=16).shape == (24, 16)


def tiff(pixels, bits, photometric=1):
    """A grey TIFF of any depth, which Pillow cannot write."""
    data = pixels.astype("<u2").tobytes()
    if bits < 16:
        digits = pixels.astype(int)[..., None] >> np.arange(bits)[::-1] & 1
        data = np.packbits(digits).tobytes()
    rows, columns = pixels.shape
    tags = {256: columns, 257: rows, 258: bits, 262: photometric, 273: 8, 279: len(data)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory


def deep(image, bits):
    return np.rint(image * ((2**bits - 1) / 255)).astype(np.uint16)


def png_with(name, data, checksum=None):
    checksum = zlib.crc32(name + data) if checksum is None else checksum
    chunk = struct.pack(">I", len(data)) + name + data + struct.pack(">I", checksum)
    content = encoded(FACE, "PNG")
    return content[:33] + chunk + content[33:]


UNUSUAL = {
    "12-bit tiff": tiff(deep(FACE, 12), 12),
    "white is zero in 8 bits": tiff(255 - FACE, 8, photometric=0),
    "white is zero in 16 bits": tiff(deep(255 - FACE, 16), 16, photometric=0),
    "10 bits in a tiff of 16": tiff(deep(FACE, 10), 16),
    "12 bits in a png of 16": encoded(deep(FACE, 12), "PNG"),
    "12 bits in a pgm of 16": pgm(deep(FACE, 12), 65535),
    "14 bits in a png of 16": encoded(deep(FACE, 14), "PNG"),
    "two frames of pgm": pgm(FACE) + pgm(255 - FACE),
    "two frames of pgm, a line apart": pgm(FACE) + b"\n" + pgm(255 - FACE),
    "png with bad exif": png_with(b"eXIf", b"nonsense"),
    "png with a bad checksum on text": png_with(b"tEXt", b"Title\0me", checksum=0),
    "png with long text": png_with(b"zTXt", b"Title\0\0" + zlib.compress(bytes(2 << 20))),
    "webp with bad exif": encoded(FACE, "WEBP", lossless=True, exif=b"nonsense"),
}


@pytest.mark.parametrize("form", UNUSUAL)
def test_unusual_forms_give_the_same_array(form):
    np.testing.assert_array_equal(decoded(UNUSUAL[form]), FACE, strict=True)


def test_a_mistyped_tag_does_not_hide_the_orientation():
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIIHHI4sI", 8, 2, 274, 3, 1, 6, 282, 2, 3, b"72", 0)
    content = encoded(FACE, "JPEG", exif=exif)
    upright = np.rot90(decoded(encoded(FACE, "JPEG")), -1)
    np.testing.assert_array_equal(decoded(content), upright)
    np.testing.assert_array_equal(load_image(PIL.Image.open(BytesIO(content)), 0), upright)


def test_a_dark_picture_stays_dark():
    dark = FACE // 8
    for content in (encoded(deep(dark, 16), "PNG"), tiff(deep(dark, 12), 12)):
        np.testing.assert_array_equal(decoded(content), dark, strict=True)


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [11_000, 14_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    content = bytearray(encoded(FACE, "BMP"))
    content[18:26] = struct.pack("<ii", side, side)
    with pytest.raises(InputError, match="limit of 120 megapixels"):
        decoded(bytes(content))


def save_video(path, image, matrix=(1, 0, 0, 1), pixel_shape=1):
    av = pytest.importorskip("av")
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 25, bit_rate=4_000_000)
        stream.codec_context.height, stream.codec_context.width = image.shape
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_shape)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray")))
        container.mux(stream.encode())
    plain, wanted = (
        struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)
        for a, b, c, d in ((1, 0, 0, 1), matrix)
    )
    before, _, after = path.read_bytes().rpartition(plain)  # The last is the track's.
    path.write_bytes(before + wanted + after)


BLOCKS = np.kron(FACE[:2, :3], np.ones((16, 16), np.uint8))


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((1, 0, 0, 1), BLOCKS),
        ((-1, 0, 0, 1), np.fliplr(BLOCKS)),
        ((1, 0, 0, -1), np.flipud(BLOCKS)),
        ((-1, 0, 0, -1), np.rot90(BLOCKS, 2)),
        ((0, 1, -1, 0), np.rot90(BLOCKS, -1)),
        ((0, -1, 1, 0), np.rot90(BLOCKS)),
        ((0, 1, 1, 0), BLOCKS.T),
        ((0, -1, -1, 0), np.rot90(BLOCKS, 2).T),
    ],
)
def test_a_video_is_turned_and_mirrored_as_a_player_does(tmp_path, matrix, shown):
    save_video(tmp_path / "clip.mp4", BLOCKS, matrix)
    [frame] = read_frames(tmp_path / "clip.mp4")
    np.testing.assert_allclose(frame.image[..., 0], shown.astype(int), atol=4)


def test_wide_pixels_are_made_square(tmp_path):
    save_video(tmp_path / "clip.mp4", BLOCKS, pixel_shape=2)
    [frame] = read_frames(tmp_path / "clip.mp4")
    assert np.abs(frame.image[..., 0] - BLOCKS.repeat(2, axis=1).astype(int)).mean() < 3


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


def test_half_transparency_is_blended_as_pillow_does():
    level, alpha = np.mgrid[:256, :256].astype(np.uint8)
    picture = PIL.Image.fromarray(np.dstack([level, level[::-1], level // 2, alpha]))
    expected = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture)
    np.testing.assert_array_equal(load_image(picture, 0), expected.convert("L"))
    np.testing.assert_array_equal(load_image(picture, 0, colour=True), expected.convert("RGB"))


@pytest.mark.parametrize("nearest", [500, 900])
def test_depth_keeps_its_fine_steps_and_its_scale(nearest):
    depth = np.arange(480, dtype=np.uint16).reshape(24, 20) + nearest
    depth[0] = 0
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
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF"])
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


def test_without_pyav_the_videos_beside_pictures_are_passed_over(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "av", None)
    PIL.Image.new("L", (8, 8)).save(tmp_path / "a.png")
    (tmp_path / "a.MOV").write_bytes(b"a phone's live photograph")
    assert pictures_and_clips([str(tmp_path)]) == [str(tmp_path / "a.png")]
    assert "videos are left out" in caplog.text
