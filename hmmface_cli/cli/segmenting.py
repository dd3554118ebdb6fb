"""What `segment head` and `segment lips` share: walking through their inputs, and the output."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

from hmmface_cli.cli import console
from hmmface_cli.config.section import Section
from hmmface_cli.config.segmentation import HeadConfig, LipsConfig
from hmmface_cli.core.arrays import Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import parallel_map
from hmmface_cli.core.files import check_apart
from hmmface_cli.core.outputs import DOCUMENT
from hmmface_cli.io.folders import image_files
from hmmface_cli.io.images import read_picture
from hmmface_cli.io.video import Frame, is_clip, read_frames, still_frames
from hmmface_cli.preprocessing.starts import detected_faces, detected_mouths, has_detector
from hmmface_cli.reports.destinations import listed_files
from hmmface_cli.reports.overlays import FoundT, save_still, saving_clip, saving_still
from hmmface_cli.reports.segmentation import (
    Record,
    Results,
    filling,
    head_record,
    lip_record,
    stems,
)
from hmmface_cli.segmentation.head import HeadTracker, find_heads
from hmmface_cli.segmentation.lip_tracking import LipTracker
from hmmface_cli.segmentation.templates import Rectangle

PHOTO_SIDE = 500
"""A large photo is halved for as long as its shorter side stays at least this."""
SMALLEST_BOX = 3
_COORDINATE = re.compile(r"-?\d{1,6}(\.\d*)?(e-\d+)?")


class Output(NamedTuple):
    results: Results
    pictures: Path | None
    """Where pictures go, if any are wanted."""

    def places(self, sources: Sequence[str]) -> list[Path | None]:
        return [self.pictures and self.pictures / stem for stem in stems(sources)]


@contextmanager
def reporting(
    subject: str,
    sources: Sequence[str],
    config: Section,
    out: Path | None,
    *,
    force: bool,
    as_json: bool,
) -> Iterator[Output]:
    """Gather results, then print them and fill the folder."""
    if out is not None:
        earlier = listed_files(out)
        for source in map(Path, sources):
            if source.name in earlier:
                check_apart(out / source.name, source)
    about = {"config": config.model_dump(mode="json"), "detector": has_detector()}
    with SpooledTemporaryFile(1 << 16, "w+", encoding="utf-8") as store:
        results = Results(store, subject)
        with ExitStack() as stack:
            pictures = out and stack.enter_context(filling(out, results, about, force=force))
            yield Output(results, pictures)
        if as_json:
            try:
                results.write_json(sys.stdout, **about)
                sys.stdout.flush()
            except BrokenPipeError:
                console.output.on_broken_pipe()
            return

        console.print_table(results.table())
        if not has_detector():
            console.note("Groups and lips are found better after `hmmface data fetch yunet`.")
        if out:
            console.note(f"Wrote {out / DOCUMENT} and the files beside it.")


def segment_heads(
    sources: Sequence[str], config: HeadConfig, output: Output, *, follow: bool, jobs: int
) -> None:
    """Each image by itself, and each clip with one tracker. With `follow`, a folder is a clip."""
    sources = sources if follow else image_files(sources)

    def still(job: tuple[str, Path | None]) -> list[Record]:
        file, stem = job
        if Path(file).is_dir() or is_clip(file):
            return []
        picture = read_picture(file, colour=True, side=PHOTO_SIDE)
        detected = detected_faces(picture.image) if has_detector() else None
        heads = find_heads(picture.image, config, detected)
        if stem:
            save_still(stem, picture, heads)
        records = [head_record(file, None, head, picture.scale) for head in heads]
        return records or [head_record(file, None, None, picture.scale)]

    work = list(zip(sources, output.places(sources), strict=True))
    with console.progress("Heads") as progress:
        for done, records in enumerate(parallel_map(still, work, jobs)):
            for record in records:
                output.results.add(record)
            if not records:
                for file, index, head in _tracked(*work[done], HeadTracker(config)):
                    output.results.add(head_record(file, index, head, (1, 1)))
            progress(done + 1, len(work))


def segment_lips(source: str, box: Rectangle | None, config: LipsConfig, output: Output) -> None:
    [stem] = output.places([source])
    track = LipTracker(box, config, detected_mouths) if has_detector() else LipTracker(box, config)
    with console.progress("Lips"):
        for file, index, mouth in _tracked(source, stem, track):
            output.results.add(lip_record(file, index, mouth))


def parse_box(text: str) -> Rectangle:
    parts = re.split(r"\s*[,;]\s*|\s+", text.strip("()[] "))
    if len(parts) != 4 or not all(map(_COORDINATE.fullmatch, parts)):
        raise InputError(
            f"--box {text}: expected LEFT,TOP,RIGHT,BOTTOM in pixels, as 130,200,190,230"
        )
    box = Rectangle(*map(float, parts))
    if 2 * min(box.radius_x, box.radius_y) < SMALLEST_BOX:
        raise InputError(
            f"--box {text}: RIGHT and BOTTOM are edges, not sizes, and must be at least"
            f" {SMALLEST_BOX} pixels past LEFT and TOP"
        )
    return box


def _tracked(
    source: str, stem: Path | None, track: Callable[[Image], FoundT]
) -> Iterator[tuple[str, int, FoundT]]:
    """Yield the file, number and finding of each frame of a clip, a folder or one image."""
    files = image_files([source]) if Path(source).is_dir() else []
    frames = still_frames(files) if files else read_frames(source)
    findings: Iterator[tuple[Frame, FoundT]] = ((each, track(each.image)) for each in frames)
    if stem:
        findings = (saving_clip if files or is_clip(source) else saving_still)(stem, findings)
    for index, (_, found) in enumerate(findings):
        yield files[index] if files else source, index, found
