"""Draw faces that belong to nobody.

A face is a shaded oval with hair, and soft marks for its features and skin. Each mark is a column
times a row, so one matrix product paints them all. Lengths are in half widths of the image.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from hmmface_cli.core.arrays import Floats, Image

HEIGHT, WIDTH = 64, 56
PATCHES = 14
PATCH_RANGE = (-0.6, -0.55, 0.05, 0.04, -0.16), (0.6, 0.85, 0.2, 0.16, 0.16)
"""The least and the greatest x, y, half width, half height and brightness of a patch of skin."""

# Each trait's mean and its spread between people.
TRAITS = {
    "face_width": (0.74, 0.045),
    "face_height": (0.98, 0.04),
    "jaw": (0.22, 0.10),
    "skin": (0.68, 0.07),
    "hair": (0.20, 0.08),
    "hairline": (-0.60, 0.08),
    "parting": (0.0, 0.14),
    "hair_length": (0.10, 0.30),
    "eye_x": (0.31, 0.025),
    "eye_y": (-0.12, 0.035),
    "eye_size": (0.09, 0.010),
    "brow_gap": (0.17, 0.025),
    "brow_slope": (0.0, 0.025),
    "brow_weight": (0.50, 0.16),
    "nose_y": (0.27, 0.035),
    "nose_width": (0.085, 0.015),
    "mouth_gap": (0.26, 0.025),
    "mouth_width": (0.20, 0.03),
    "lips": (0.035, 0.007),
    "beard": (-0.12, 0.22),
    "moustache": (-0.20, 0.35),
}

# Each circumstance's mean and its spread between images.
SITTING = {
    "x": (0.0, 0.035),
    "y": (0.0, 0.03),
    "zoom": (1.0, 0.02),
    "roll": (0.0, 0.05),
    "yaw": (0.0, 0.06),
    "pitch": (0.0, 0.03),
    "light": (0.0, 0.09),
    "exposure": (1.0, 0.03),
    "wall": (0.40, 0.012),
    "smile": (0.02, 0.035),
    "gape": (0.0, 0.025),
    "blink": (1.0, 0.22),
    "surprise": (0.0, 0.02),
}

_ROWS = ((np.arange(HEIGHT) - (HEIGHT - 1) / 2) / (WIDTH / 2)).astype(np.float32)
_COLUMNS = ((np.arange(WIDTH) - (WIDTH - 1) / 2) / (WIDTH / 2)).astype(np.float32)

Values = Mapping[str, Floats]


def draw_person(seed: int, person: int, count: int, *, sketch: bool = False) -> Image:
    """Return uint8 (count, HEIGHT, WIDTH). An image does not depend on how many are drawn."""
    own = np.random.default_rng([seed, person])
    face = _sample(TRAITS, own.standard_normal((1, len(TRAITS))))
    patches = own.uniform(*PATCH_RANGE, (PATCHES, 5))
    occasion = np.random.default_rng([seed, person, 1 + sketch])
    chance = occasion.standard_normal((count, len(SITTING) + 1))
    sitting = _sample(SITTING, chance[:, 1:] * (0.5 if sketch else 1))
    marks = _paint(np.concatenate([_features(face, sitting), [patches] * count], axis=1), sitting)
    images = _portrait(face, sitting, marks)
    if sketch:
        images = _pencilled(images)
    starts = (np.abs(chance[:, 0]) * 1e9).astype(np.intp) % (HEIGHT * WIDTH)
    images += _grain()[starts].reshape(images.shape)
    images *= 255
    return images.clip(0, 255, out=images).astype(np.uint8)


def _sample(table: Mapping[str, tuple[float, float]], normal: Floats) -> Values:
    """Each value is (images, 1, 1)."""
    mean, spread = np.array(list(table.values())).T
    values = (mean + spread * np.clip(normal, -2.2, 2.2)).astype(np.float32)
    return dict(zip(table, values.T[:, :, None, None], strict=True))


def _features(face: Values, sitting: Values) -> Floats:
    """Return (images, marks, 5): x, y, half width, half height and brightness."""
    trait = {name: value.item() for name, value in face.items()}
    smile, gape, blink, surprise = (
        sitting[name][:, 0, 0] for name in ("smile", "gape", "blink", "surprise")
    )
    eye_x, eye_y, eye, nose = trait["eye_x"], trait["eye_y"], trait["eye_size"], trait["nose_y"]
    brow, slope = eye_y - trait["brow_gap"] - surprise, trait["brow_slope"]
    mouth, lips, gape = nose + trait["mouth_gap"], trait["lips"], np.abs(gape)
    width = trait["mouth_width"] + smile
    half: list[tuple[float | Floats, ...]] = [
        (eye_x, eye_y - 0.02, 0.19, 0.12, -0.22),  # socket
        (eye_x, eye_y + 0.01, eye * 1.3, 0.045 * blink, 0.45),  # white
        (eye_x, eye_y, eye * 0.65, 0.055 * blink, -0.95),  # iris
        (eye_x, eye_y - 0.045 * blink, eye * 1.3, 0.025, -0.4),  # lid
        (eye_x - 0.08, brow + slope, 0.09, 0.04, -trait["brow_weight"]),
        (eye_x + 0.08, brow - slope, 0.10, 0.035, -trait["brow_weight"]),
        (trait["nose_width"], nose, 0.055, 0.035, -0.45),  # nostril
        (trait["nose_width"] + 0.04, nose - 0.12, 0.04, 0.14, -0.13),  # side of the nose
        (0, nose - 0.14, 0.06, 0.18, 0.07),  # bridge
        (width * 0.3, mouth + gape / 2, width * 0.45, lips + gape, -0.42),
        (width * 0.85, mouth - smile, width * 0.35, 0.03, -0.42),  # corner
        (0, mouth + 0.13 + gape, 0.15, 0.04, -0.07),  # under the lip
        (0.10, mouth - 0.10, 0.13, 0.045, -max(trait["moustache"], 0)),
        (0.17, mouth + 0.30, 0.30, 0.20, -max(trait["beard"], 0) * 1.6),
    ]
    marks = np.empty((len(smile), len(half), 5))
    for index, mark in enumerate(half):
        for field, value in enumerate(mark):
            marks[:, index, field] = value
    return np.concatenate([marks, marks * (-1, 1, 1, 1, 1)], axis=1)


def _paint(marks: Floats, sitting: Values) -> Floats:
    """Return (images, HEIGHT, WIDTH): the sum of the marks, moved with the head."""
    fields = np.moveaxis(marks.astype(np.float32), 2, 0)
    x, y, half_width, half_height, brightness = fields[..., None]
    depth = 1.2 - x * x - 0.3 * y * y
    x, y = x + sitting["yaw"] * depth, y + sitting["pitch"] * depth
    x, y = x - sitting["roll"] * y, y + sitting["roll"] * x
    across = _bump((_COLUMNS - (sitting["x"] + x * sitting["zoom"])) / half_width)
    down = _bump((_ROWS - (sitting["y"] + y * sitting["zoom"])) / half_height) * brightness
    painted: Floats = down.transpose(0, 2, 1) @ across
    return painted


def _bump(offset: Floats) -> Floats:
    """Return nearly exp(-offset²), in arithmetic that rounds alike on every machine."""
    bump = 1 - offset * offset / 4
    bump.clip(0, 1, out=bump)
    bump *= bump
    bump *= bump
    return bump


def _portrait(face: Values, sitting: Values, marks: Floats) -> Floats:
    y = (_ROWS[:, None] - sitting["y"]) / (sitting["zoom"] * face["face_height"])
    narrowing = 1 + face["jaw"] * np.maximum(y, 0) ** 2
    stretch = narrowing / (sitting["zoom"] * face["face_width"])
    x = (_COLUMNS - sitting["x"] + sitting["roll"] * y) * stretch
    across = x * x
    image = _below(across, 0.28, 8)
    image *= _below(-y, 0, 4) * (face["skin"] * 0.6 - 0.4)  # The neck.
    image += sitting["wall"]
    hair = _below(across, 1.32 - y * y, 6)
    hair *= _below(y, face["hair_length"], 4)
    _overlay(image, face["hair"], hair)
    fringe = x
    fringe *= face["parting"] + 0.35 * x
    oval = _below(across, 1 - y * y, 7)
    oval *= _below(fringe, y - face["hairline"] - sitting["pitch"], 12)
    skin = marks
    skin -= 0.3 * across
    skin += 1.08 - 0.3 * y * y
    skin *= face["skin"]
    _overlay(image, skin, oval)
    image *= sitting["exposure"] + sitting["light"] * _COLUMNS
    return image


def _below(values: Floats, limit: Floats | float, sharpness: float) -> Floats:
    """Rise from 0 to 1 as values fall below a limit."""
    step = (limit + 0.5 / sharpness) - values
    step *= sharpness
    return step.clip(0, 1, out=step)


def _overlay(image: Floats, layer: Floats, opacity: Floats) -> None:
    """Blend in place, overwriting `opacity`: fresh memory costs more than the arithmetic."""
    opacity *= layer - image
    image += opacity


def _pencilled(images: Floats) -> Floats:
    """Return lines on white paper where the photograph has edges, and a little of its tone."""
    down, across = np.gradient(images, axis=(1, 2))
    result: Floats = 0.85 + 0.2 * images - np.minimum(3 * np.sqrt(down**2 + across**2), 0.7)
    return result


@cache
def _grain() -> Floats:
    """Return a camera's noise for one image, from any starting place."""
    noise = np.random.default_rng(0).normal(0, 0.012, 2 * HEIGHT * WIDTH).astype(np.float32)
    return np.lib.stride_tricks.sliding_window_view(noise, HEIGHT * WIDTH)
