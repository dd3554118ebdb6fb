"""How hmmface knows the files that it wrote, so that it does not take them for input."""

import json
from contextlib import suppress

DOCUMENT = "results.json"
MARK = "Written by hmmface"
"""Text in the metadata of each picture, within its first `MARK_BYTES` bytes."""
MARK_BYTES = 1024


def is_marked(head: bytes) -> bool:
    """Return whether a picture's first bytes hold the mark, or the title of an explanation."""
    return MARK.encode() in head or b"hmmface explain" in head


def listed_in(document: bytes, *keys: str) -> set[str]:
    """Return the names under `keys`, `files` or `folders`, of a document, if it is one of ours."""
    with suppress(ValueError, LookupError, TypeError):
        fields = json.loads(document)
        if "hmmface" in fields["versions"]:
            return {name for key in keys for name in fields.get(key, ())}
    return set()
