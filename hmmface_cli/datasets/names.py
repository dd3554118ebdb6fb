"""Find a database's images by the names that split files, pair lists and score files give them."""

import unicodedata
from collections import defaultdict
from functools import cached_property

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.io.images import without_image_suffix


class ImageNames:
    """Finds an image by its name, with fewer or more of its folders, in any letter case."""

    def __init__(self, dataset: Dataset) -> None:
        self._database, self._files = dataset.name, dataset.files
        self._exact = {file: index for index, file in enumerate(dataset.files)}

    def find(self, file: str) -> int:
        """Return the index of the one image that `file` names, or raise `InputError`."""
        index = self.get(file)
        if index is None:
            raise InputError(
                f"{self._database} has no image {file}; names look like {self._files[0]}"
            )
        return index

    def get(self, file: str) -> int | None:
        """As `find`, but return None if there is no such image."""
        if file in self._exact:
            return self._exact[file]
        files = self._files
        for extra_folders, ending in enumerate(_endings(file)):
            found = self._by_ending.get(("/", *ending) if extra_folders else ending, [])
            if len(found) > 1:
                raise InputError(f"{file} could be {files[found[0]]} or {files[found[1]]}")
            if found:
                return found[0]
        return None

    @cached_property
    def _by_ending(self) -> dict[tuple[str, ...], list[int]]:
        """The images whose paths end in each way. A first part of "/" asks for the whole path."""
        images = defaultdict(list)
        for index, file in enumerate(self._files):
            endings = _endings(file)
            for ending in [*endings, ("/", *endings[0])]:
                images[ending].append(index)
        return images


def _endings(file: str) -> list[tuple[str, ...]]:
    """Return the whole path, then the same with one folder fewer at a time."""
    plain = without_image_suffix(unicodedata.normalize("NFC", file).replace("\\", "/"))
    parts = tuple(part for part in plain.casefold().split("/") if part not in ("", "."))
    return [parts[start:] for start in range(len(parts))]
