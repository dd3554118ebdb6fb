"""The folder that `segment --out` fills. Nothing in it changes until every file is ready."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hmmface_cli.core.outputs import DOCUMENT
from hmmface_cli.evaluation.provenance import provenance
from hmmface_cli.io.images import without_image_suffix
from hmmface_cli.reports.destinations import check_free, check_new, listed_files
from hmmface_cli.reports.render.formats import write_csv
from hmmface_cli.reports.segment_pictures import ANIMATION, MASKS
from hmmface_cli.reports.segment_results import Results

LONGEST_STEM = 50
_FRAMES = "[0-9]" * 6 + "*.png"


def stems(sources: Sequence[str]) -> list[str]:
    """A distinct beginning for the names of each source's pictures."""
    names, taken = [], set()
    for position, source in enumerate(sources, 1):
        name = _bare_name(source)[:LONGEST_STEM].lstrip(".") or "image"
        while name.casefold() in taken:
            name += f"-{position}"
        names.append(name)
        taken.add(name.casefold())
    return names


def _bare_name(source: str) -> str:
    """Not every ending is an extension: Yale has `subject01.happy`."""
    name = without_image_suffix(Path(source).absolute().name)
    return re.sub(r"\.(avi|m4v|mkv|mov|mp4|mpe?g|webm)$", "", name, flags=re.IGNORECASE)


@contextmanager
def filling(
    folder: Path, results: Results, about: dict[str, Any], *, force: bool
) -> Iterator[Path]:
    """A place for pictures, which then move into `folder` along with the results."""
    check_free(folder, force=force)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".hmmface-", dir=folder) as name:
        staging = Path(name)
        yield staging
        write_csv(results.sheet(), staging / "results.csv")
        files = sorted(path.name for path in staging.iterdir() if path.is_file())
        folders = sorted(path.name for path in staging.iterdir() if path.is_dir())
        with (staging / DOCUMENT).open("w", encoding="utf-8") as file:
            results.write_json(file, **about, **provenance(), files=files, folders=folders)
        _move(staging, folder, force)


def _move(staging: Path, folder: Path, force: bool) -> None:
    names = [path.name for path in staging.iterdir()]
    check_new((folder / name for name in names), force=force)
    for name in listed_files(folder):
        (folder / name).unlink()
        if name.endswith(ANIMATION):
            _remove_masks(folder / (name.removesuffix(ANIMATION) + MASKS))
    for name in names:
        if (staging / name).is_dir():
            (folder / name).mkdir(exist_ok=True)
            for path in (staging / name).iterdir():
                path.replace(folder / name / path.name)
        else:
            (staging / name).replace(folder / name)


def _remove_masks(masks: Path) -> None:
    for path in masks.glob(_FRAMES):
        path.unlink()
    with suppress(OSError):  # Somebody's own files are in it.
        masks.rmdir()
