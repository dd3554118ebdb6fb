"""Drawn heads of known geometry, and clutter: what the layout's patterns are learnt from.

A face is laid out in units of half its width, with the origin between the eyes and y downwards.
"""

from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFilter
from numpy.typing import ArrayLike

from hmmface_cli.core.arrays import Floats, Image

FACE_CENTRE, FACE_HEIGHT = 0.33, 1.36
"""The ellipse from hairline to chin: the y of its centre, and its vertical radius."""
SKIN_TONES = [(240, 200, 178), (222, 168, 132), (190, 135, 95), (141, 92, 62), (88, 56, 42)]


class Mouth(NamedTuple):
    y: float = 1.0
    half_width: float = 0.38
    upper: float = 0.12
    lower: float = 0.17
    opening: float = 0.0

    def outer(self) -> Floats:
        """Left, top, right, bottom and the y of the corners."""
        top = self.y - self.upper - 0.3 * self.opening
        bottom = self.y + self.lower + 0.7 * self.opening
        return np.array([-self.half_width, top, self.half_width, bottom, self.y])

    def inner(self) -> Floats:
        reach, top = 0.75 * self.half_width, self.y - 0.3 * self.opening
        return np.array([-reach, top, reach, top + self.opening, self.y])


def in_pixels(parameters: Floats, x: float, y: float, radius: float) -> Floats:
    """Return a template's parameters in a picture whose face has this centre and half-width."""
    eyes = y - FACE_CENTRE * radius
    pixels: Floats = parameters * radius + np.array([x, eyes, x, eyes, eyes])
    return pixels


def clutter(random: np.random.Generator, rows: int, columns: int) -> Floats:
    """Overlapping shapes of every size, which have much the statistics of a photograph."""
    picture = PIL.Image.new("RGB", (2 * columns, 2 * rows), (128, 128, 128))
    pen, side = PIL.ImageDraw.Draw(picture), 2 * max(rows, columns)
    sizes = side * 0.012 / np.sqrt(random.uniform(0.0003, 1, random.integers(30, 1500)))
    for size in np.sort(sizes)[::-1] if random.random() < 0.5 else sizes:
        centre = random.random(2) * picture.size
        reach = size * np.exp(random.normal(0, 0.7, 2))
        colour = tuple(int(value) for value in random.uniform(20, 235) + random.normal(0, 18, 3))
        kind = random.integers(4)
        if kind < 2:
            (pen.ellipse, pen.rectangle)[kind]([*(centre - reach), *(centre + reach)], colour)
        else:
            points = (centre + random.normal(0, 1.5 * size, (3, 2))).ravel().tolist()
            pen.polygon(points, colour) if kind == 2 else pen.line(points, colour, int(size / 5))
    picture = picture.filter(PIL.ImageFilter.GaussianBlur(random.uniform(0, 3))).reduce(2)
    coarse = PIL.Image.fromarray(random.uniform(0.6, 1.1, (8, 8)).astype(np.float32))
    shade = np.asarray(coarse.resize(picture.size, PIL.Image.Resampling.BICUBIC))
    scene: Floats = np.asarray(picture) * shade[..., None]
    return scene


def draw_head(
    background: Floats,
    x: float,
    y: float,
    radius: float,
    *,
    seed: int = 0,
    skin: Any = SKIN_TONES[1],
    mouth: Mouth | None = None,
    unruly: bool = False,
) -> Floats:
    """Return a head and shoulders, whose face has its centre at (x, y) and half-width `radius`.

    `seed` chooses the person. An `unruly` one is also turned, tilted, harshly lit, and may have
    a beard or glasses.
    """
    random = np.random.default_rng(seed)
    vary = random.uniform
    rows, columns = np.indices(background.shape[:2], np.float32) + 0.5
    tilt, turn = (random.normal(0, spread) * unruly for spread in (0.11, 0.1))
    across, down = (columns - x) / radius, (rows - y) / radius
    u = across * np.cos(tilt) + down * np.sin(tilt)
    v = down * np.cos(tilt) - across * np.sin(tilt) + FACE_CENTRE
    canvas = np.array(background, np.float32)

    def oval(u: Floats, x: Any, y: Any, width: float, height: float) -> Any:
        return np.hypot((u - x) / width, (v - y) / height)

    def solid(u: Floats, x: Any, y: Any, width: float, height: float, softness: float = 0) -> Any:
        sharpness = min(width, height) / (1 / radius + softness)
        return np.clip(0.5 + (1 - oval(u, x, y, width, height)) * sharpness, 0, 1)

    def bump(*where: Any) -> Any:
        return np.exp(-(oval(*where) ** 2))

    def paint(colour: ArrayLike, opacity: Floats) -> None:
        canvas[:] += (np.asarray(colour, np.float32) - canvas) * opacity[..., None]

    def between_parabolas(
        left: float, top: float, right: float, bottom: float, corners: float
    ) -> Any:
        arch = 1 - (w / right) ** 2
        inside = np.minimum(
            v - corners - (top - corners) * arch, corners + (bottom - corners) * arch - v
        )
        return np.clip(0.5 + inside * radius, 0, 1) * (arch > 0)

    skin = np.array(skin)
    hair = np.array([1, 0.85, 0.7]) * (
        vary(15, 70) if vary() < 0.75 or not unruly else vary(70, 200)
    )
    if vary() < 0.35:
        paint(hair, solid(u, 0, 0.6, vary(1.2, 1.5), vary(1.6, 2.2)))
    paint(vary(20, 200) + vary(-20, 40, 3) * (0, 1, 1), solid(u, 0, 3.7, 2.6, vary(1.6, 1.9)))
    paint(skin * vary(0.55, 0.85), solid(u, 0, 1.5, vary(0.65, 0.85), 0.9))
    paint(skin * 0.85, solid(abs(u), 1.03, 0.25, 0.13, 0.36) * (vary() < 0.6))
    paint(hair if vary() < 0.9 else skin, solid(u, 0, -0.5, vary(1.03, 1.2), vary(1, 1.25)))
    behind = canvas.copy()

    dome = np.sqrt(np.maximum(1.05 - oval(u, 0, 0.2, 1.03, 1.65) ** 2, 0.01))
    w = u - turn * (1.3 * dome - 0.5)
    side, eye, nose, brow = abs(w), vary(0.41, 0.49), vary(0.5, 0.66), -vary(0.18, 0.33)
    mouth = mouth or Mouth(vary(0.93, 1.1), vary(0.3, 0.45), vary(0.05, 0.12), vary(0.08, 0.17),
                           vary(0, 0.2) * (vary() < 0.3))  # fmt: skip
    socket = bump(side, eye - 0.04, -0.03, 0.28, 0.19)
    depth = (
        vary(0.5, 0.9) * dome - vary(0.04, 0.16) * socket + 0.06 * bump(side, 0.55, 0.45, 0.3, 0.3)
    )
    depth += 0.12 * bump(w, 0, 0.25, 0.12, 0.35) + vary(0.1, 0.2) * bump(
        w, 0, nose - 0.12, 0.2, 0.14
    )
    depth += 0.05 * bump(w, 0, mouth.y + 0.05, 0.35, 0.16) + 0.07 * bump(w, 0, 1.45, 0.3, 0.18)

    canvas[:] = skin
    if unruly and vary() < 0.25:
        paint(hair, vary(0.2, 0.9) * solid(w, 0, mouth.y - 0.17, 0.45, 0.12, 0.06))
        beard = 1 - solid(w, 0, 0.2, vary(0.9, 1.3), 1.05, 0.2)
        paint(hair, vary(0, 0.8) * beard * (v > 0.3))
    paint(skin * 0.4, vary(0.15, 0.7) * socket)
    arched = brow + vary(0, 1) * (side - eye - 0.05) ** 2
    paint(hair * 0.7, vary(0.25, 1) * solid(side, eye + 0.03, arched, 0.3, vary(0.04, 0.08), 0.03))
    lids = vary(0.03, 0.085)
    paint(skin * 0.2, 0.85 * solid(side, eye, -0.02, 0.21, lids + 0.015))
    paint(np.full(3, vary(0.5, 1) * skin[0]), solid(side, eye, 0.01, 0.18, lids - 0.015))
    paint(np.full(3, vary(15, 60)), solid(side, eye, 0, 0.09, lids))
    paint(skin * 0.25, vary(0.3, 0.9) * bump(side, 0.13, nose, 0.1, 0.05))
    fold = 0.3 + 0.55 * (v - nose)
    paint(skin * 0.5, vary(0, 0.5) * bump(side, fold, nose + 0.17, 0.05, 0.28))
    paint(skin * (0.86, 0.62, 0.7) * vary(0.85, 1.1), between_parabolas(*mouth.outer()))
    paint(skin * 0.3, 0.7 * solid(w, 0, mouth.y, 0.95 * mouth.half_width, 0.018))
    if mouth.opening:
        opening = between_parabolas(*mouth.inner())
        paint((35, 15, 18), opening)
        paint((205, 195, 180), opening * (v < mouth.inner()[1] + 0.07))
    if unruly and vary() < 0.35:
        lens = side, eye + 0.05, vary(0.02, 0.12), vary(0.33, 0.43), vary(0.2, 0.38)
        paint(np.full(3, 30), vary(0.3, 1) * np.exp(-(((oval(*lens) - 1) / 0.12) ** 2)))

    slope_y, slope_x = np.gradient(depth * radius)
    light_x, light_y = random.normal((0, -0.45), (0.8, 0.45) if unruly else 0.1)
    lit = (1 - slope_x * light_x - slope_y * light_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    ambient = vary(0.1, 0.7) if unruly else 0.65
    canvas *= (ambient + (1 - ambient) * np.clip(lit, 0, 1.2))[..., None]
    hairline = vary(0.3, 1.3) if unruly else 1.05
    fringe = 1 - solid(u, vary(-0.2, 0.2) * unruly, 0.5, 1.15, 0.5 + hairline, 0.05)
    paint(hair, fringe * (v < 0))
    jaw = 1 + vary(0, 0.12) * unruly * np.maximum(v - 0.5, 0)
    paint(behind, 1 - solid(u * jaw, 0, FACE_CENTRE, 1, FACE_HEIGHT))
    return canvas


def photograph(canvas: Floats, seed: int = 0, noise: float = 2) -> Image:
    """Return a drawing as a camera would record it."""
    grain = np.random.default_rng(seed).normal(0, noise, canvas.shape)
    levels: Image = np.clip(canvas + grain, 0, 255).round().astype(np.uint8)
    return levels
