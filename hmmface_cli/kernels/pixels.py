"""Loops over pixels: resampling, and dense histograms of gradients."""

from typing import Any

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers
from hmmface_cli.kernels.jit import inline, kernel, plain

DIRECTIONS = 8
"""The bins of a histogram, in a full turn."""

_ANGLES = 2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS
_COSINES, _SINES = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)


def interpolate(pictures: Image, points: Floats) -> Floats:
    """Return the bilinear values of (pictures, rows, columns) at (pictures, 2, points).

    Points are x and y from −1 to 1, edge to edge. Those outside take the nearest pixel's value.
    """
    if len(pictures) != len(points) or points.shape[1] != 2 or min(pictures.shape[1:]) < 2:
        raise ValueError(f"cannot sample pictures of {pictures.shape} at {points.shape}")
    values = np.empty((len(points), points.shape[2]), np.float32)
    _interpolate(plain(pictures, np.float32), plain(points, np.float32), values)
    return values


@kernel
def _interpolate(pictures: Floats, points: Floats, values: Floats) -> None:
    count, rows, columns = pictures.shape
    below, right = np.uint32(columns), np.uint32(1)
    corners = np.empty(values.shape[1], np.uint32)
    across, down = np.empty_like(values[0]), np.empty_like(values[0])
    for picture in range(count):
        for point in range(len(corners)):
            x = _position(points[picture, 0, point], columns)
            y = _position(points[picture, 1, point], rows)
            left, top = min(np.int32(x), columns - 2), min(np.int32(y), rows - 2)
            corners[point] = top * columns + left
            across[point], down[point] = x - np.float32(left), y - np.float32(top)
        pixels = pictures[picture].ravel()
        for point, corner in enumerate(corners):
            upper, lower = pixels[corner], pixels[corner + below]
            upper += across[point] * (pixels[corner + right] - upper)
            lower += across[point] * (pixels[corner + below + right] - lower)
            values[picture, point] = upper + down[point] * (lower - upper)


@inline
def _position(coordinate: float, length: int) -> Any:
    """Return a coordinate in pixels, within the picture even if it is NaN."""
    position = coordinate * np.float32(length / 2) + np.float32((length - 1) / 2)
    return min(position, np.float32(length - 1)) if position > 0 else np.float32(0)


def root_histograms(picture: Floats, weights: Floats) -> Floats:
    """Return the square roots of the gradient histograms about every pixel, at several scales.

    Parameters
    ----------
    picture : (rows, columns)
    weights : (scales, taps)
        Separable filters, centred. Zeros cost nothing.

    Returns
    -------
    (scales, rows, columns, DIRECTIONS), of which the outer ``taps // 2 + 1`` pixels mean nothing.
    """
    histograms = np.empty((len(weights), *picture.shape, DIRECTIONS), np.float32)
    flat = histograms.reshape(len(weights), -1)
    pixels = plain(picture, np.float32).ravel()
    _root_histograms(pixels, picture.shape[1], plain(weights, np.float32), flat)
    return histograms


@kernel
def _root_histograms(pixels: Floats, columns: int, weights: Floats, histograms: Floats) -> None:
    votes, across = np.zeros_like(histograms[0]), np.empty_like(histograms[0])
    above, left, right = pixels, pixels[columns - 1 :], pixels[columns + 1 :]
    below, inner = pixels[2 * columns :], votes[columns * DIRECTIONS :]
    for pixel in range(len(below)):
        dx, dy = right[pixel] - left[pixel], below[pixel] - above[pixel]
        # A gradient votes for the two directions that are less than one bin away.
        least = _COSINES[1] * np.sqrt(dx * dx + dy * dy)
        for direction in range(DIRECTIONS):
            vote = dx * _COSINES[direction] + dy * _SINES[direction] - least
            inner[pixel * DIRECTIONS + direction] = max(vote, np.float32(0))
    for scale in range(len(weights)):
        pooled = histograms[scale]
        _convolve(votes, weights[scale], DIRECTIONS, across)
        _convolve(across, weights[scale], DIRECTIONS * columns, pooled)
        for cell in range(len(pooled)):
            pooled[cell] = np.sqrt(pooled[cell])


@inline
def _convolve(values: Floats, weights: Floats, stride: int, out: Floats) -> None:
    """Filter a flat array along the axis of this stride, in pieces that stay in the cache."""
    reach = len(weights) // 2 * stride
    out[:] = 0
    for first in range(reach, len(values) - reach, 2048):
        piece = out[first : min(first + 2048, len(values) - reach)]
        for tap, weight in enumerate(weights):
            if weight:
                shifted = values[first - reach + tap * stride :]
                for cell in range(len(piece)):
                    piece[cell] += weight * shifted[cell]


def join_cells(histograms: Floats, corners: Integers, offsets: Integers, faint: float) -> Floats:
    """Return each window's histograms side by side, divided by their length plus `faint`.

    Parameters
    ----------
    histograms : (cells, DIRECTIONS)
    corners : (scales, windows)
        Each window's first cell.
    offsets : (scales, cells in a window)
        From there to its cells, ascending from 0.

    Returns
    -------
    (scales, windows, cells in a window × DIRECTIONS)
    """
    if corners.min() < 0 or (corners.max(axis=1) + offsets[:, -1]).max() >= len(histograms):
        raise ValueError("a window lies outside the picture")
    joined = np.empty((*corners.shape, offsets.shape[1] * DIRECTIONS), np.float32)
    places = plain(corners * DIRECTIONS, np.uintp), plain(offsets * DIRECTIONS, np.uintp)
    _join_cells(plain(histograms, np.float32).ravel(), *places, np.float32(faint), joined)
    return joined


@kernel
def _join_cells(
    histograms: Floats, corners: Integers, offsets: Integers, faint: Any, joined: Floats
) -> None:
    for scale in range(len(corners)):
        for window in range(corners.shape[1]):
            for cell in range(offsets.shape[1]):
                source = corners[scale, window] + offsets[scale, cell]
                for direction in range(DIRECTIONS):
                    value = histograms[source + np.uintp(direction)]
                    joined[scale, window, cell * DIRECTIONS + direction] = value
            energy = np.float32(0)
            for index in range(joined.shape[2]):
                energy += joined[scale, window, index] * joined[scale, window, index]
            factor = np.float32(1) / (np.sqrt(energy) + faint)
            for index in range(joined.shape[2]):
                joined[scale, window, index] *= factor
