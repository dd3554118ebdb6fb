"""Users' text, made safe to show, and counts in words."""

import unicodedata


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes spelled out as escapes."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in text
    )


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
