"""The pictures, depth maps and meshes that a model synthesises, as files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import Progress
from hmmface_cli.core.files import replacing
from hmmface_cli.datasets.dataset import PROBE
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.io.images import write_image
from hmmface_cli.preprocessing.depth import shaded
from hmmface_cli.recognizers.cross.shape import CrossShape
from hmmface_cli.recognizers.cross.synthesis import CrossSynthesis
from hmmface_cli.reports.destinations import picture_paths

NARROW_RANGE = 32
"""Grey levels of the mean face, below which pictures are saved in 16 bits."""
RELIEF = 0.24
"""The standard deviation of the mean face's depth, in eye distances. It scales a mesh's depth."""
SUFFIXES = {"picture": ".png", "mesh": ".ply", "shaded": ".shaded.png"}


def save_syntheses(
    model: FaceModel,
    files: Sequence[str],
    folder: Path,
    *,
    with_shading: bool = False,
    force: bool = False,
    progress: Progress = lambda done, total: None,
) -> dict[str, dict[str, Path]]:
    """Synthesise the main face of each file. Return where each kind of result went, if anywhere."""
    recognizer, shared = model.gallery.model.recognizer, model.gallery.model.shared
    if isinstance(recognizer, CrossShape):
        kinds, source = list(SUFFIXES)[: 2 + with_shading], PROBE

        def save(face: Image, paths: dict[str, Path]) -> None:
            [picture] = pictures = recognizer.prepare([face])
            [depth] = recognizer.synthesize(shared, pictures)
            _save_picture(paths["picture"], depth * recognizer.face, 16)
            eyes = recognizer.config.image.eye_distance * depth.shape[1]
            spread = shared.shapes.mean[recognizer.face.ravel()].std() or 1
            heights = (np.median(depth) - depth) * (RELIEF * eyes / spread)
            with replacing(paths["mesh"]) as file:
                file.write(ply_mesh(heights, recognizer.face, picture))
            if with_shading:
                _save_picture(paths["shaded"], shaded(depth * recognizer.face), 8)

    elif not isinstance(recognizer, CrossSynthesis):
        raise InputError(
            f"a model of {recognizer.config.method} makes no pictures;"
            " train with -c cross-synthesis or -c cross-shape"
        )
    elif shared.transformation is None:
        raise InputError("the model was trained on one modality; train it on a paired database")
    elif with_shading:
        raise InputError("--shaded: only a model of cross-shape makes a surface to shade")
    else:
        kinds, source = ["picture"], recognizer.source

        def save(face: Image, paths: dict[str, Path]) -> None:
            [picture] = recognizer.synthesize(shared.transformation, recognizer.prepare([face]))
            # A depth map or a thermal image may use so little of its range that 8 bits are flat.
            narrow = np.ptp(shared.transformation.target.mean) < NARROW_RANGE
            _save_picture(paths["picture"], picture, 16 if narrow else 8)

    files = list(dict.fromkeys(files))
    places = [picture_paths(files, folder, SUFFIXES[kind], force=force) for kind in kinds]
    written: dict[str, dict[str, Path]] = {}
    for file, *paths in zip(files, *places, strict=True):
        faces = model.faces_in(file, modality=source)
        written[file] = dict(zip(kinds, paths, strict=True)) if faces else {}
        if faces:
            save(faces[0].images[0], written[file])
        progress(len(written), len(files))
    return written


def ply_mesh(heights: Floats, inside: Booleans, greys: Floats) -> bytes:
    """Return a PLY file of the pixels `inside` a map: x to the right, y up and z to the viewer."""
    rows, columns = np.nonzero(inside)
    numbers = np.where(inside, inside.cumsum().reshape(inside.shape) - 1, -1)
    a, b, c, d = numbers[:-1, :-1], numbers[1:, :-1], numbers[1:, 1:], numbers[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    triangles = triangles[(triangles >= 0).all(axis=1)]
    points = columns - columns.mean(), rows.mean() - rows, heights[inside]
    lines = [
        "ply",
        "format ascii 1.0",
        f"element vertex {len(rows)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {colour}" for colour in ("red", "green", "blue")),
        f"element face {len(triangles)}",
        "property list uchar int vertex_indices",
        "end_header",
    ]
    for x, y, z, grey in zip(*points, greys[inside].clip(0, 255).astype(int), strict=True):
        lines.append(f"{x:.2f} {y:.2f} {z:.3f} {grey} {grey} {grey}")
    lines += ["3 {} {} {}".format(*corners) for corners in triangles.tolist()]
    return "\n".join([*lines, ""]).encode()


def _save_picture(path: Path, levels: Floats, bits: int) -> None:
    scale, kind = (257, np.uint16) if bits == 16 else (1, np.uint8)
    with replacing(path) as file:
        write_image(file, (scale * levels.clip(0, 255)).round().astype(kind))
