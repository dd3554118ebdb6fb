"""From prepared pictures to upright faces, each with its Viterbi path."""

import math
from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, map_trees
from hmmface_cli.core.indices import chunks
from hmmface_cli.features.gabor import gabor_textures
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.preprocessing.lighting import log_intensity, standardized
from hmmface_cli.preprocessing.warps import Grid, pixel_centres, turned
from hmmface_cli.recognizers.adapted.settings import AdaptedConfig
from hmmface_cli.recognizers.aligner import face_hmm, outlines, viterbi_paths

TILT_STEP = 15
"""The most degrees between the turns that are tried. The Viterbi path absorbs what is left."""

POOR_FIT = 1.0
"""Turns are tried if a window's log-likelihood is this far below the usual."""

BETTER_FIT = 1.8
"""What a turn must gain. Resampling alone gains a little, as it smooths the picture."""

FACES_AT_ONCE = 4


class Faces(NamedTuple):
    outlines: Floats
    """(images, rows, columns, features): what the HMM aligns."""
    textures: Floats
    """(images, rows, columns, wavelengths, orientations): what its states collect."""
    contrasts: Floats
    """(images, wavelengths), relative to the longest."""
    pictures: Floats
    """As prepared."""
    aspects: Floats
    """(images,): how much taller than wide a pixel of each is."""


class Aligned(NamedTuple):
    faces: Faces
    paths: Integers
    """(images, rows, columns): each window's state."""
    fits: Floats
    """(images,): the log-likelihood of a window on the path."""


class FaceAligner:
    def __init__(self, config: AdaptedConfig) -> None:
        self.config, self._windows, self._extractor = config, config.windows, config.extractor
        self._pixels = Grid(pixel_centres(config.image.height, config.image.width))
        steps = math.ceil(config.tilt / TILT_STEP)
        self._angles = np.delete(np.linspace(-config.tilt, config.tilt, 2 * steps + 1), steps)

    def extract(self, pictures: Floats, aspects: Floats) -> Faces:
        gabor, grey = self.config.gabor, self._grey(pictures)
        textures, contrasts = gabor_textures(
            grey, self._windows, gabor.wavelengths, gabor.orientations
        )
        if self.config.alignment == "textures":
            shapes = textures.reshape(*textures.shape[:3], -1)
        else:
            shapes = outlines(self._extractor, grey)
        return Faces(shapes, textures, contrasts, pictures, aspects)

    def train(self, faces: Faces) -> Bank:
        config, grids = self.config, faces.outlines
        if config.training.mirror:
            grids = np.concatenate([grids, self._outlines(faces.pictures[..., ::-1])])
        return face_hmm(grids, config.shape, config.training.max_iterations)

    def decode(self, hmm: Bank, faces: Faces) -> Aligned:
        return Aligned(faces, *viterbi_paths(hmm, faces.outlines))

    def upright(self, hmm: Bank, aligned: Aligned, usual_fit: float) -> Aligned:
        """Turn the faces that fit the HMM poorly to where they fit it best."""
        (faces, _, fits), angles, better = aligned, self._angles, {}
        poor = np.flatnonzero(fits < usual_fit - POOR_FIT)
        for chunk in chunks(len(poor), FACES_AT_ONCE) if len(angles) else ():
            indices = poor[chunk]
            warps = turned(angles, faces.aspects[indices, None]).reshape(-1, 6)
            pictures = self._pixels.sample(faces.pictures[indices.repeat(len(angles))], warps)
            tried = viterbi_paths(hmm, self._outlines(pictures))[1].reshape(len(indices), -1)
            for row in np.flatnonzero(tried.max(axis=1) > fits[indices] + BETTER_FIT):
                better[indices[row]] = pictures[row * len(angles) + tried[row].argmax()]
        if not better:
            return aligned
        chosen = list(better)
        again = self.extract(np.array(list(better.values())), faces.aspects[chosen])
        again = again._replace(contrasts=faces.contrasts[chosen])  # Before resampling.

        def replaced(whole: Floats, part: Floats) -> Floats:
            whole = whole.copy()
            whole[chosen] = part
            return whole

        return map_trees(replaced, aligned, self.decode(hmm, again))

    def _grey(self, pictures: Floats) -> Floats:
        return log_intensity(pictures) if self.config.logarithm else standardized(pictures)

    def _outlines(self, pictures: Floats) -> Floats:
        if self.config.alignment == "textures":
            return self.extract(pictures, np.ones(len(pictures))).outlines
        return outlines(self._extractor, self._grey(pictures))
