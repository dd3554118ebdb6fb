"""Users' text, made safe to show."""

import unicodedata


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes spelled out as escapes."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1] if unicodedata.category(character) in ("Cc", "Cs") else character
        for character in text
    )
