"""The shapes that divide an image into an inside and an outside.

Coordinates are continuous: the image's top left corner is (0, 0), and a pixel is a unit square.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Self, TypeVar

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats
from hmmface_cli.kernels.templates import cover


@dataclass(frozen=True)
class Template(ABC):
    """A shape stretched over a box. A new one needs only `half_width`.

    A fifth field, if the shape has one, is the y of its waist, which is otherwise half-way down.
    """

    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    @abstractmethod
    def half_width(heights: Floats) -> Floats:
        """From 0 to 1, at heights from −1 (the top) through 0 (the waist) to 1 (the bottom)."""

    @classmethod
    @cache
    def profile(cls) -> Floats:
        return cls.half_width(np.linspace(-1, 1, 4097))

    @classmethod
    def around(cls, x: float, y: float, radius_x: float, radius_y: float) -> Self:
        """The template with this centre, and its waist there."""
        values = (x - radius_x, y - radius_y, x + radius_x, y + radius_y, y)
        return cls(*map(float, values[: len(cls.__match_args__)]))

    @property
    def parameters(self) -> Floats:
        return np.array(list(vars(self).values()), np.float64)

    @property
    def center_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def center_y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def radius_x(self) -> float:
        return (self.right - self.left) / 2

    @property
    def radius_y(self) -> float:
        return (self.bottom - self.top) / 2

    def mapped(self, scale: tuple[float, float], shift: tuple[float, float] = (0, 0)) -> Self:
        """The template with each point multiplied by `scale`, then moved: both are (x, y)."""
        values = zip(vars(self).values(), (0, 1, 0, 1, 1), strict=False)
        return type(self)(*(float(value * scale[axis] + shift[axis]) for value, axis in values))

    def grown(self, across: float, down: float | None = None) -> Self:
        """Return the template enlarged about its centre."""
        down = across if down is None else down
        shift = self.center_x * (1 - across), self.center_y * (1 - down)
        return self.mapped((across, down), shift)

    def coverage(self, shape: tuple[int, ...]) -> Floats:
        """Return (rows, columns): how much of each pixel is inside."""
        coverage = np.zeros(shape[:2], np.float32)
        cover(self.parameters, self.profile(), coverage)
        return coverage

    def mask(self, shape: tuple[int, ...]) -> Booleans:
        return self.coverage(shape) >= 0.5

    def outline(self) -> Floats:
        """(points, 2): x and y along the closed contour."""
        heights = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 65))
        waist = (*self.parameters[4:], self.center_y)[0]
        y = np.interp(heights, (-1, 0, 1), (self.top, waist, self.bottom))
        reach = self.radius_x * self.half_width(heights)
        x = self.center_x + np.r_[reach, -reach[::-1], reach[0]]
        return np.column_stack([x, np.r_[y, y[::-1], y[0]]])


Shape = TypeVar("Shape", bound=Template)


@dataclass(frozen=True)
class Rectangle(Template):
    @staticmethod
    def half_width(heights: Floats) -> Floats:
        return np.ones_like(heights)


@dataclass(frozen=True)
class Ellipse(Template):
    """The paper's Figure 1a."""

    @staticmethod
    def half_width(heights: Floats) -> Floats:
        return np.sqrt(1 - heights**2)


@dataclass(frozen=True)
class Lips(Template):
    """Two parabolas that meet at the height `corners`: the paper's Figure 1b."""

    corners: float

    @staticmethod
    def half_width(heights: Floats) -> Floats:
        widths: Floats = np.sqrt(1 - np.abs(heights))
        return widths
