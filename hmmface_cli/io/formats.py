"""Which files are images."""

import re

SIGNATURE_BYTES = 16

_SIGNATURES = re.compile(
    rb"(?P<Netpbm>P[2356][\s#])|(?P<Png>\x89PNG)|(?P<Jpeg>\xff\xd8\xff)|(?P<Gif>GIF8[79]a)"
    rb"|(?P<Bmp>BM.{12}[\x0c-\x7c]\0)|(?P<Tiff>II[*+]\0|MM\0[*+])|(?P<WebP>RIFF.{4}WEBP)",
    re.DOTALL,
)

# Formats that we cannot read are here too, so that they are refused rather than passed over.
_SUFFIXES = re.compile(
    r"(\.(p[bgpn]m|png|jpe?g|jpe|jfif|gif|bmp|tiff?|webp"
    r"|hei[cf]|avif|jp2|jxl|dng|cr[23]|nef|arw|raw|psd|tga|pcx|ras))+$",
    re.IGNORECASE,
)


def image_format(content: bytes) -> str | None:
    """The format that a file's first bytes announce, as Pillow's plug-ins spell it."""
    match = _SIGNATURES.match(content)
    return match.lastgroup if match else None


def without_image_suffix(name: str) -> str:
    return _SUFFIXES.sub("", name)


def has_image_suffix(name: str) -> bool:
    return _SUFFIXES.search(name) is not None
