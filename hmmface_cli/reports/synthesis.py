"""The pictures that a model synthesises, as files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.core.files import replacing
from hmmface_cli.core.indices import chunks
from hmmface_cli.io.images import read_image, write_image
from hmmface_cli.recognizers.cross.synthesis import CrossSynthesis
from hmmface_cli.recognizers.feature_cache import IMAGES_AT_ONCE
from hmmface_cli.recognizers.model import Model
from hmmface_cli.reports.destinations import picture_paths

NARROW_RANGE = 32
"""Grey levels of the mean face, below which pictures are saved in 16 bits."""


def save_syntheses(
    model: Model,
    files: Sequence[str],
    folder: Path,
    *,
    force: bool = False,
    progress: Progress = lambda done, total: None,
) -> dict[str, Path]:
    """Write a PNG for each file, and return where."""
    recognizer = model.recognizer
    if not isinstance(recognizer, CrossSynthesis):
        method = recognizer.config.method
        raise InputError(f"a model of {method} makes no pictures; train with -c cross-synthesis")
    if model.shared.transformation is None:
        raise InputError("the model was trained on one modality; train it on a paired database")
    files = list(dict.fromkeys(files))
    paths = picture_paths(files, folder, ".png", force=force)
    # A depth map or a thermal image may use so little of its range that 8 bits would be flat.
    narrow = np.ptp(model.shared.transformation.target.mean) < NARROW_RANGE
    scale, depth = (257, np.uint16) if narrow else (1, np.uint8)
    for chunk in chunks(len(files), IMAGES_AT_ONCE):
        images = [read_image(file, colour=recognizer.needs_colour) for file in files[chunk]]
        pictures = recognizer.synthesize(model.shared.transformation, recognizer.prepare(images))
        for path, picture in zip(paths[chunk], pictures, strict=True):
            with replacing(path) as file:
                write_image(file, (scale * picture).round().astype(depth))
        progress(chunk.stop, len(files))
    return dict(zip(files, paths, strict=True))
