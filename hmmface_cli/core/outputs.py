"""The list of its own files that a results folder keeps, so that nothing takes them for input."""

import json
from contextlib import suppress

DOCUMENT = "results.json"


def listed_in(document: bytes, *keys: str) -> set[str]:
    """The names under `keys`, `files` or `folders`, of a document, if it is one of ours."""
    with suppress(ValueError, LookupError, TypeError):
        fields = json.loads(document)
        if "hmmface" in fields["versions"]:
            return {name for key in keys for name in fields.get(key, ())}
    return set()
