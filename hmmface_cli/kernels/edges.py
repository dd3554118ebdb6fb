"""Maps of edge directions, and their match with a pattern."""

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.jit import inline, kernel

DIRECTIONS = 8
CELL = 2
"""The side of a cell, in pixels."""
STRIDE = 2
CONTRAST_REACH = 3
"""Edges are measured against the contrast within this many cells."""


@inline
def _histograms(grey: Floats) -> Floats:
    """(rows + 2, columns + 2, directions): each cell's gradients, inside a border of zeros."""
    height, width = grey.shape
    rows, columns = height // CELL, width // CELL
    cells = np.zeros((rows + 2, columns + 2, DIRECTIONS), np.float32)
    for y in range(rows * CELL):
        above, below, row = grey[max(y - 1, 0)], grey[min(y + 1, height - 1)], cells[y // CELL + 1]
        for x in range(columns * CELL):
            across = grey[y, min(x + 1, width - 1)] - grey[y, max(x - 1, 0)]
            down = below[x] - above[x]
            # A gradient is a step along an axis plus a step along a diagonal: no angle is needed.
            leftward, upward = int(across < 0), int(down < 0)
            excess = abs(across) - abs(down)
            row[x // CELL + 1, leftward if excess > 0 else 2 + upward] += abs(excess)
            row[x // CELL + 1, 4 + leftward + 2 * upward] += 1.414 * min(abs(across), abs(down))
    return cells


@inline
def _blurred(cells: Floats) -> Floats:
    """Weights of 1, 2, 1 both ways, which use up the border."""
    rows, columns = cells.shape[0] - 2, cells.shape[1] - 2
    lines = cells.reshape(rows + 2, -1)
    line = np.empty(lines.shape[1], np.float32)
    blurred = np.empty((rows, columns * DIRECTIONS), np.float32)
    middle, last = line[DIRECTIONS:], line[2 * DIRECTIONS :]
    for row in range(rows):
        for x in range(len(line)):
            line[x] = lines[row, x] + lines[row + 1, x] + lines[row + 1, x] + lines[row + 2, x]
        for x in range(len(last)):
            blurred[row, x] = line[x] + middle[x] + middle[x] + last[x]
    return blurred.reshape(rows, columns, DIRECTIONS)


@kernel
def edge_map(grey: Floats, least_contrast: float) -> Floats:
    """(rows, columns, directions): the root of each direction's share of the local contrast."""
    edges = _blurred(_histograms(grey))
    rows, columns = edges.shape[:2]
    sums = np.zeros((rows + 1, columns + 1))
    for row in range(rows):
        running = 0.0
        for column in range(columns):
            for direction in range(DIRECTIONS):
                running += edges[row, column, direction]
            sums[row + 1, column + 1] = sums[row, column + 1] + running
    for row in range(rows):
        top, bottom = max(row - CONTRAST_REACH, 0), min(row + CONTRAST_REACH + 1, rows)
        for column in range(columns):
            left, right = max(column - CONTRAST_REACH, 0), min(column + CONTRAST_REACH + 1, columns)
            total = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
            gain = np.float32(1 / (total / ((bottom - top) * (right - left)) + least_contrast))
            for direction in range(DIRECTIONS):
                edges[row, column, direction] = np.sqrt(edges[row, column, direction] * gain)
    return edges


@kernel
def correlate(edges: Floats, pattern: Floats, scores: Floats) -> None:
    """Write the product of a pattern, at each cell of an edge map, into `scores`.

    `pattern` is (rows, columns × directions) and meets every `STRIDE`th cell both ways.
    """
    # With every STRIDEth column side by side, a row of the pattern meets one run of memory.
    rows, columns = edges.shape[:2]
    lines = np.empty((rows, (columns // STRIDE + 1) * DIRECTIONS), np.float32)
    for phase in range(STRIDE):
        for row in range(rows):
            for index in range((columns - phase + STRIDE - 1) // STRIDE):
                for direction in range(DIRECTIONS):
                    value = edges[row, phase + index * STRIDE, direction]
                    lines[row, index * DIRECTIONS + direction] = value
        for row in range(scores.shape[0]):
            for column in range(phase, scores.shape[1], STRIDE):
                first = np.uint64(column // STRIDE * DIRECTIONS)
                total = np.float32(0)
                for y in range(pattern.shape[0]):
                    for x in range(pattern.shape[1]):
                        total += pattern[y, x] * lines[row + y * STRIDE, first + np.uint64(x)]
                scores[row, column] = total
