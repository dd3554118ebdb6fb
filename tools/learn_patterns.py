"""Estimate the face patterns from drawings: `python -m tools.learn_patterns`."""

import json

import numpy as np
import PIL.Image
from numpy.lib.stride_tricks import sliding_window_view

from hmmface_cli.kernels.edges import STRIDE
from hmmface_cli.segmentation.drawing import SKIN_TONES, clutter, draw_head, photograph
from hmmface_cli.segmentation.layout import FILE, SLACK, Detection, Pattern, Pyramid, edges_of

PLACE = Detection(0, x=40, y=48, radius=24)
SHAPES = {"whole": (12, 9, 8), "inner": (20, 9, 8)}
"""The face's half-width in pixels, and the pattern's rows and columns."""
RIDGE = 0.02


def grey(canvas, random):
    image = photograph(canvas, random.integers(1 << 30), random.uniform(0, 6))
    return PIL.Image.fromarray(image).convert("L")


def backdrop(scenes, random):
    top, left = random.integers(0, 100, 2)
    part = scenes[random.integers(len(scenes))][top : top + 96, left : left + 80]
    return part if random.random() < 0.5 else np.full_like(part, random.uniform(0, 255))


def face(scenes, random):
    x, y = PLACE[1:3] + random.uniform(-2, 2, 2)
    radius = PLACE.radius * np.exp(random.uniform(-0.1, 0.1))
    person = {"seed": random.integers(1 << 30), "skin": random.choice(SKIN_TONES), "unruly": True}
    return draw_head(backdrop(scenes, random), x, y, radius, **person)


def ball(scenes, random):
    """Something round and shaded where the face would be."""
    rows, columns = np.indices((96, 80))[..., None]
    width, height = PLACE.radius * random.uniform(0.5, 1.4) * random.uniform(0.9, (1.1, 1.4))
    x, y = PLACE[1:3] + random.normal(0, 3, 2)
    across, down = (columns - x) / width, (rows - y) / height
    distance = np.hypot(across, down)
    shade = 1 - random.uniform(0, 0.6) * distance**2 + random.normal(0, 0.15) * down
    surface = random.uniform(60, 255) * shade + random.uniform(0, 0.4) * backdrop(scenes, random)
    opacity = np.clip((1 - distance) * random.uniform(2, 20), 0, 1)
    return opacity * surface + (1 - opacity) * backdrop(scenes, random)


def centred(pictures, shape):
    """(pictures × 2, features): each picture's middle and its mirror image."""
    cells = tuple(count + 2 * SLACK for count in shape.cells)
    views = [Pyramid(picture).view(PLACE, shape.radius, cells) for picture in pictures]
    views += [view.transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT) for view in views]
    inner = slice(SLACK, -SLACK, STRIDE)
    return np.array([edges_of(view)[inner, inner].ravel() for view in views])


def anywhere(pictures, shape):
    """(windows, features) from all over the pictures."""
    windows = (sliding_window_view(edges_of(one), shape.cells, (0, 1)) for one in pictures)
    sampled = (each[::7, ::7, :, ::STRIDE, ::STRIDE].transpose(0, 1, 3, 4, 2) for each in windows)
    return np.concatenate([each.reshape(-1, shape.weights.size) for each in sampled])


def discriminant(faces, others, balls, shape):
    spread = 0.9 * np.cov(np.r_[others, balls].T) + 0.1 * np.cov(faces.T)
    difference = faces.mean(axis=0) - others.mean(axis=0)
    weights = np.linalg.solve(spread + RIDGE * np.eye(len(spread)), difference)
    weights = (weights / (weights @ difference)).round(4)
    offset = round(others.mean(axis=0) @ weights, 4)
    return shape._replace(offset=offset, weights=weights.reshape(shape.weights.shape).tolist())


def main():
    random = np.random.default_rng(0)
    scenes = [clutter(random, 200, 200) for _ in range(150)]
    faces = [grey(face(scenes, random), random) for _ in range(2000)]
    balls = [grey(ball(scenes, random), random) for _ in range(1000)]
    others = [grey(scene, random).reduce(factor) for scene in scenes for factor in (1, 2)]
    others += [picture.resize((120, 144)) for picture in faces[:200]]
    learnt = {}
    for name, (radius, rows, columns) in SHAPES.items():
        shape = Pattern(radius, 0, np.empty((rows, columns, 8)))
        round_things = centred(balls, shape)[: None if name == "inner" else 0]
        samples = centred(faces, shape), anywhere(others, shape), round_things
        learnt[name] = discriminant(*samples, shape)._asdict()
    FILE.write_text(json.dumps(learnt, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
