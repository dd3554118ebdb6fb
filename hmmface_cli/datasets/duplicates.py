"""Find one photograph under several names: identical, cropped differently, or saved again.

Both searches sort keys and compare only neighbours, so their time grows with the number of
images and not with the number of pairs.
"""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers
from hmmface_cli.core.executor import one_blas_thread
from hmmface_cli.io.pixels import to_grey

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

_LOWEST_KEPT = np.uint64((1 - KEPT_KEYS) * 2**64)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Fingerprint(NamedTuple):
    """What the search keeps of an image: about a kilobyte and a half."""

    digest: str
    shape: tuple[int, ...]
    keys: Integers
    outline: Floats


def fingerprint(image: Image) -> Fingerprint:
    grey = to_grey(image)
    return Fingerprint(image_digest(image), image.shape, _keys(grey), edges(grey, COARSE))


def image_digest(image: Image) -> str:
    """Return a digest of the pixels, whatever file they came from."""
    return hashlib.sha256(str(image.shape).encode() + image.tobytes()).hexdigest()[:32]


@one_blas_thread()
def duplicate_groups(fingerprints: Sequence[Fingerprint], images: Sequence[Image]) -> Integers:
    """Return a number for each image, which the copies of one photograph share.

    Only the images whose fingerprints are alike are read.
    """
    digests = [each.digest for each in fingerprints]
    _, firsts, groups = np.unique(digests, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    places = firsts[order].tolist()
    distinct = [fingerprints[place] for place in places]
    parents = list(range(len(distinct)))

    def root(image: int) -> int:
        while parents[image] != image:
            parents[image] = parents[parents[image]]
            image = parents[image]
        return image

    def grey(image: int) -> Image:
        return to_grey(images[places[image]])

    for first, second, *shift in _shared_runs([each.keys for each in distinct]):
        if root(first) != root(second) and _equal_where_they_overlap(
            grey(first), grey(second), *shift
        ):
            parents[root(second)] = root(first)
    for first, second in _alike(np.array([each.outline for each in distinct])):
        if root(first) != root(second) and _same_edges(grey(first), grey(second)):
            parents[root(second)] = root(first)
    roots = np.array([root(image) for image in range(len(distinct))])
    return np.unique(roots[np.argsort(order)[groups]], return_inverse=True)[1]


def _keys(image: Image) -> Integers:
    """Return (3, keys): the key, row and column of some runs, chosen by their content alone."""
    top, left = (max((side - CENTRE) // 2, 0) for side in image.shape)
    centre = image[top : top + CENTRE, left : left + CENTRE + RUN - 1].astype(np.uint8, "C")
    shape = (len(centre), max(centre.shape[1] - RUN + 1, 0))
    scrambled = (np.ndarray(shape, np.uint64, centre, strides=centre.strides) * _SCRAMBLE).ravel()
    chosen = np.flatnonzero(scrambled > _LOWEST_KEPT)
    chosen = chosen[scrambled[chosen] != scrambled[chosen - 1]]  # A flat area is anybody's.
    row, column = np.divmod(chosen, shape[1])
    return np.array([scrambled[chosen].view(np.int64), row + top, column + left])


def _shared_runs(keys: Sequence[Integers]) -> Iterator[list[int]]:
    """Yield two images, and a shift down and right, under which several of their runs match."""
    owners = np.repeat(np.arange(len(keys)), [each.shape[1] for each in keys])
    table = np.vstack([np.concatenate(keys, axis=1), owners])
    key, row, column, image = table[:, np.argsort(table[0], kind="stable")]
    shared = np.flatnonzero((key[:-1] == key[1:]) & (image[:-1] != image[1:]))
    moves = [image[shared], image[shared + 1], np.diff(row)[shared], np.diff(column)[shared]]
    candidates, votes = np.unique(np.transpose(moves), axis=0, return_counts=True)
    yield from candidates[votes >= VOTES].tolist()


def _equal_where_they_overlap(one: Image, other: Image, down: int, right: int) -> bool:
    one, other = one[max(-down, 0) :, max(-right, 0) :], other[max(down, 0) :, max(right, 0) :]
    overlap = tuple(map(slice, map(min, one.shape, other.shape)))
    return np.array_equal(one[overlap], other[overlap])


def _alike(outlines: Floats) -> list[tuple[int, int]]:
    """Return the pairs whose coarse edges are nearly the same."""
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
    return sorted(pairs)


def _same_edges(one: Image, other: Image) -> bool:
    """Return whether two images are the same but for their size, contrast or compression."""
    return bool(np.abs(edges(one, FINE) - edges(other, FINE)).max() < FINE_DIFFERENCE)


def edges(image: Image, side: int) -> Floats:
    """Return the diagonal gradient of a thumbnail, as a vector of length 1 unless it is flat."""
    rows, columns = image.shape
    small = _blending(rows, side) @ image.astype(np.float32) @ _blending(columns, side).T
    gradient = (small[1:, 1:] - small[:-1, :-1]).ravel()
    unit: Floats = gradient / max(float(gradient @ gradient) ** 0.5, 1)
    return unit


@lru_cache(maxsize=256)
def _blending(size: int, side: int) -> Floats:
    """Return (side, size): how much each line of an image adds to each line of its thumbnail."""
    offsets = np.arange(size) + 0.5 - (np.arange(side)[:, None] + 0.5) * size / side
    weights = np.maximum(1 - np.abs(offsets) / max(size / side, 1), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
