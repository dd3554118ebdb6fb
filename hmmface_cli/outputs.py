"""The list of its own files that a results folder keeps, so that nothing takes them for input."""

import json
from contextlib import suppress

DOCUMENT = "results.json"


def listed_in(document: bytes, key: str) -> set[str]:
    """The `files` or `folders` beside a document, if it is one of ours."""
    with suppress(ValueError, LookupError, TypeError):
        fields = json.loads(document)
        if "hmmface" in fields["versions"]:
            return set(fields[key])
    return set()
