"""Image files and databases for tests."""

from io import BytesIO

import numpy as np
import PIL.Image


def encoded(image, kind, mode=None, **options):
    file = BytesIO()
    PIL.Image.fromarray(image).convert(mode).save(file, kind, **options)
    return file.getvalue()


def pgm(image, white=255):
    header = f"P5\n{image.shape[1]} {image.shape[0]}\n{white}\n"
    return header.encode() + image.astype("u1" if white < 256 else ">u2").tobytes()


def text_pgm(image):
    rows = [" ".join(map(str, row)) for row in image]
    header = ["P2", "# a comment", f"{image.shape[1]} {image.shape[0]}", "255"]
    return "\r\n".join(header + rows).encode()


def reversed_palette(image):
    picture, file = PIL.Image.fromarray(255 - image), BytesIO()
    picture.putpalette([255 - level for level in range(256) for _ in "RGB"])
    picture.save(file, "PNG")
    return file.getvalue()


LOSSLESS = {
    "pgm": pgm,
    "pgm with a last newline": lambda image: pgm(image) + b"\n",
    "pgm as text": text_pgm,
    "pgm of 10 bits": lambda image: pgm(np.rint(image * (1023 / 255)), 1023),
    "pgm of 12 bits, rounded down": lambda image: pgm(image.astype(int) * 4095 // 255, 4095),
    "pgm of 16 bits": lambda image: pgm(image * np.uint16(257), 65535),
    "ppm": lambda image: encoded(image, "PPM", "RGB"),
    "png": lambda image: encoded(image, "PNG"),
    "png of 16 bits": lambda image: encoded(image * np.uint16(257), "PNG"),
    "png of 16 bits, shifted": lambda image: encoded(image * np.uint16(256), "PNG"),
    "png with a palette": reversed_palette,
    "png in colour": lambda image: encoded(image, "PNG", "RGB"),
    "png with alpha": lambda image: encoded(image, "PNG", "LA"),
    "png in colour with alpha": lambda image: encoded(image, "PNG", "RGBA"),
    "gif": lambda image: encoded(image, "GIF"),
    "bmp": lambda image: encoded(image, "BMP"),
    "bmp in colour": lambda image: encoded(image, "BMP", "RGB"),
    "tiff": lambda image: encoded(image, "TIFF", compression="tiff_lzw"),
    "tiff of 16 bits": lambda image: encoded((image * np.uint16(257)).astype(">u2"), "TIFF"),
    "tiff of floats": lambda image: encoded(image / np.float32(255), "TIFF"),
    "tiff in cmyk": lambda image: encoded(image, "TIFF", "CMYK"),
    "webp": lambda image: encoded(image, "WEBP", lossless=True),
}

LOSSY = {
    "jpeg": lambda image: encoded(image, "JPEG", quality=90),
    "progressive jpeg": lambda image: encoded(image, "JPEG", "RGB", quality=90, progressive=True),
    "jpeg in cmyk": lambda image: encoded(image, "JPEG", "CMYK", quality=90),
    "webp": lambda image: encoded(image, "WEBP", quality=90),
}


def noise(seed, shape=(12, 10)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def write_files(folder, files):
    """`files` maps names to bytes, or lists names, which get a different image each."""
    if not isinstance(files, dict):
        files = {name: pgm(noise(seed)) for seed, name in enumerate(files)}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def owners(dataset):
    """Each file's person."""
    people = [dataset.people[label] for label in dataset.labels]
    return dict(zip(dataset.files, people, strict=True))
