"""Turn, cover, blur, shrink, add noise to and compress images, as a `degrade` section says."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any

import numpy as np
import PIL.Image

from hmmface_cli.config.degrade import DegradeConfig
from hmmface_cli.core.arrays import Floats, Image
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.preprocessing.lighting import blurred
from hmmface_cli.preprocessing.resizing import resize


def degraded(dataset: Dataset, config: DegradeConfig, seed: int, read: bool = True) -> Dataset:
    """Return a dataset whose images are degraded when asked for. The method must `read` them."""
    if not config.changes:
        return dataset
    if not read:
        raise InputError("degrade: has no effect on a method that reads no images")
    return replace(dataset, images=_DegradedImages(dataset, config, seed), sources=None)


@dataclass(frozen=True)
class _DegradedImages(Sequence[Image]):
    """What is random depends only on the seed and the file's name, and so on no method or split."""

    dataset: Dataset
    config: DegradeConfig
    seed: int

    def __len__(self) -> int:
        return len(self.dataset.images)

    def __getitem__(self, index: Any) -> Any:
        name = zlib.crc32(ascii(self.dataset.files[index]).encode())
        random = np.random.default_rng([self.seed, name])
        return degrade(self.dataset.images[index], self.config, random)


def degrade(image: Image, config: DegradeConfig, random: np.random.Generator) -> Image:
    """Return a degraded copy of a grey or colour image."""
    planes: Floats = np.moveaxis(np.atleast_3d(image), 2, 0).astype(np.float32)
    rows, columns = image.shape[:2]
    place = random.random(2)
    if config.rotation:
        planes = _rotated(planes, config.rotation)
    if config.occlusion:
        height, width = (round(side * math.sqrt(config.occlusion)) for side in (rows, columns))
        top, left = (place * (rows - height + 1, columns - width + 1)).astype(int)
        planes[:, top : top + height, left : left + width] = 0
    if config.blur:
        planes = blurred(planes, config.blur)
    if config.resolution and config.resolution < rows:
        width = max(round(columns * config.resolution / rows), 1)
        planes = resize(planes, config.resolution, width)
    if config.noise:
        planes = planes + config.noise * random.standard_normal(planes.shape[1:], np.float32)
    pixels = np.moveaxis(planes, 0, 2) if image.ndim == 3 else planes[0]
    result: Image = pixels.clip(0, 255)
    if config.jpeg or image.dtype == np.uint8:
        result = np.ascontiguousarray(np.rint(result), np.uint8)
    if config.jpeg:
        PIL.Image.fromarray(result).save(file := BytesIO(), "JPEG", quality=config.jpeg)
        result = np.asarray(PIL.Image.open(file))
    return result


def _rotated(planes: Floats, degrees: float) -> Floats:
    """Turn about the centre. The corners repeat the nearest edge."""
    _, rows, columns = planes.shape
    margin = math.ceil((math.hypot(rows, columns) - min(rows, columns)) / 2) + 2
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn, centre = np.array([[cos, -sin], [sin, cos]]), np.array([columns, rows]) / 2
    source = np.column_stack([turn, centre + margin - turn @ centre]).ravel().tolist()
    how = PIL.Image.Transform.AFFINE, source, PIL.Image.Resampling.BICUBIC
    pictures = (PIL.Image.fromarray(np.pad(plane, margin, "edge")) for plane in planes)
    return np.array([picture.transform((columns, rows), *how) for picture in pictures])
