"""Find one photograph under several names: identical, cropped differently, or saved again.

Both searches sort keys and compare only neighbours, so their time grows with the number of
images and not with the number of pairs.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.preparation import stacks
from hmmface_cli.preprocessing.resizing import resize

RUN = 8
"""So many pixels in a row make one 64-bit key."""
CENTRE = 48
KEPT_KEYS = 1 / 128
VOTES = 3

COARSE, FINE = 16, 32
ORDERS, NEIGHBOURS = 6, 3
COARSE_LIKENESS = 0.995
FINE_DIFFERENCE = 0.015
"""Saving again changes every edge by less; a blink on a tripod changes a few by twice this."""

_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def photographs(images: Sequence[Image], digests: Sequence[str]) -> Integers:
    """A number for each image, which the copies of one photograph share."""
    _, firsts, groups = np.unique(digests, return_index=True, return_inverse=True)
    order = np.argsort(firsts)  # Neighbours tend to be of one size, which makes longer stacks.
    distinct = [images[first] for first in firsts[order].tolist()]
    keys, outlines = [], []
    done = 0
    for stack in stacks(distinct):
        keys.append(_keys(stack, done))
        outlines.append(_edges(stack, COARSE))
        done += len(stack)
    parents = list(range(len(distinct)))

    def root(image: int) -> int:
        while parents[image] != image:
            parents[image] = parents[parents[image]]
            image = parents[image]
        return image

    shifted = _shifted(distinct, np.concatenate(keys, axis=1))
    for first, second in (*shifted, *_resaved(distinct, np.concatenate(outlines))):
        parents[root(second)] = root(first)
    roots = np.array([root(image) for image in range(len(distinct))])
    return np.unique(roots[np.argsort(order)[groups]], return_inverse=True)[1]


def _keys(stack: Image, first: int) -> Integers:
    """(4, keys): key, image, row and column of some runs, chosen by their content alone."""
    top, left = (max((side - CENTRE) // 2, 0) for side in stack.shape[1:])
    centre = stack[:, top : top + CENTRE, left : left + CENTRE + RUN - 1].astype(np.uint8, "C")
    shape = (*centre.shape[:2], max(centre.shape[2] - RUN + 1, 0))
    runs = np.ndarray(shape, np.uint64, centre, strides=centre.strides)
    scrambled = (runs * _SCRAMBLE).ravel()
    chosen = np.flatnonzero(scrambled > np.uint64((1 - KEPT_KEYS) * 2**64))
    chosen = chosen[scrambled[chosen] != scrambled[chosen - 1]]  # A flat area is anybody's.
    image, row, column = np.unravel_index(chosen, shape)
    return np.array([scrambled[chosen].view(np.int64), image + first, row + top, column + left])


def _shifted(images: Sequence[Image], keys: Integers) -> Iterator[tuple[int, int]]:
    """Pairs that are equal wherever they overlap."""
    key, image, row, column = keys[:, np.argsort(keys[0], kind="stable")]
    shared = np.flatnonzero((key[:-1] == key[1:]) & (image[:-1] != image[1:]))
    moves = [image[shared], image[shared + 1], np.diff(row)[shared], np.diff(column)[shared]]
    candidates, votes = np.unique(np.transpose(moves), axis=0, return_counts=True)
    for first, second, down, right in candidates[votes >= VOTES].tolist():
        one = to_grey(images[first])[max(-down, 0) :, max(-right, 0) :]
        other = to_grey(images[second])[max(down, 0) :, max(right, 0) :]
        overlap = tuple(map(slice, map(min, one.shape, other.shape)))
        if np.array_equal(one[overlap], other[overlap]):
            yield first, second


def _resaved(images: Sequence[Image], outlines: Floats) -> Iterator[tuple[int, int]]:
    """Pairs with the same edges, whatever their size, contrast or compression."""
    # A hash gives random bytes more quickly than a generator does.
    chance = hashlib.shake_128().digest(outlines.shape[1] * ORDERS * 64)
    planes = np.frombuffer(chance, np.int8).reshape(-1, ORDERS * 64) + np.float32(0.5)
    # Alike images lie on the same side of most planes, so their codes sort close together.
    codes = np.packbits(outlines @ planes > 0, axis=1).view(">u8")
    pairs: set[tuple[int, int]] = set()
    for order in np.argsort(codes, axis=0, kind="stable").T:
        ordered = outlines[order]
        for step in range(1, NEIGHBOURS + 1):
            alike = np.flatnonzero(np.vecdot(ordered[:-step], ordered[step:]) > COARSE_LIKENESS)
            lower_first = np.sort([order[alike], order[alike + step]], axis=0)
            pairs.update(map(tuple, lower_first.T.tolist()))
    for pair in sorted(pairs):
        one, other = (_edges(to_grey(images[index])[None], FINE)[0] for index in pair)
        if np.abs(one - other).max() < FINE_DIFFERENCE:
            yield pair


def _edges(stack: Image, side: int) -> Floats:
    """(images, values): the diagonal gradient of thumbnails, of length 1 unless they are flat."""
    small = resize(stack, side, side, "bilinear")
    edges = (small[:, 1:, 1:] - small[:, :-1, :-1]).reshape(len(stack), -1)
    unit: Floats = edges / np.maximum(np.linalg.norm(edges, axis=1, keepdims=True), 1)
    return unit
