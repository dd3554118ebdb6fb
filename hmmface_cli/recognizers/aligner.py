"""Align faces by the Viterbi paths of one embedded HMM, with no landmarks.

A path tells where each state lies in a picture. Ridge regression turns those places, and the
coarse outlines of the windows, into a step of the picture's warp. A few steps bring the face into
its frame. The regression is learnt from pictures that were warped on purpose. The HMM is then
trained again on the faces that it aligned.
"""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from hmmface_cli.config.section import Section
from hmmface_cli.core.arrays import Floats, Image, Integers, stored
from hmmface_cli.core.indices import chunks, evenly_spaced
from hmmface_cli.features.extraction import Extractor, FeaturesConfig
from hmmface_cli.features.transforms import Dct
from hmmface_cli.features.vectors import flattened
from hmmface_cli.features.windows import Axis, Windows
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.embedded import Embedded
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import MAX_STATES, Training
from hmmface_cli.hmm.starts import gaussian_start
from hmmface_cli.hmm.training import train
from hmmface_cli.preprocessing.lighting import log_intensity
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.preprocessing.warps import (
    Grid,
    Points,
    Warps,
    mirrored,
    moved,
    pixel_centres,
    steps_between,
    unwarped,
)

FAINT = 0.1
"""A window whose log intensity varies by less than this is not brought up to full contrast."""

VARIANCE_FLOOR = 0.1
"""As a share of each feature's variance over all windows."""

WINDOW, STEP = 8, 2
"""In pixels of the aligner's view."""

SLACK = 0.13
"""About the least standard deviation of a state's place, in half pictures."""

JOLT = np.array(
    [0.06 + 0.06j, 0.055 + 0.1j, 0.05 + 0.05j, 0.125 + 0.125j, 0.06 + 0.06j, 0.06 + 0.06j]
)
"""The standard deviations of the real and imaginary parts of the steps that are learnt from."""

PLACE_WEIGHT, COARSE = 13, 6
"""The regression reads the states' places, times this, and so many features of an outline."""

RIDGE = 1.0
MAX_PICTURES, HMM_PICTURES, EXAMPLES_OF_EACH, MAX_EXAMPLES = 1000, 100, 20, 3000
PICTURES_AT_ONCE = 32


def outlines(extractor: Extractor, grey: Floats) -> Floats:
    """Return (images, rows, columns, features), each window divided by its own contrast."""
    features = extractor(grey)
    contrast = np.sqrt(np.einsum("...f,...f->...", features, features))[..., None]
    features /= contrast + FAINT * math.sqrt(math.prod(extractor.windows.size))
    return features


def face_hmm(
    grids: Floats, shape: tuple[int, int], iterations: int, least: Floats | float = 1e-6
) -> Bank:
    """Return one embedded HMM of all the grids, by segmental training from equal cells.

    `shape` is its super-states and the states in each. `least` raises the variance floor.
    """
    sequences, everybody = Sequences.of_grids(grids), np.zeros(len(grids), np.intp)
    floor = VARIANCE_FLOOR * sequences.observations.var(axis=0) + least
    options = Training(iterations=iterations, tolerance=0, best_path=True, variance_floor=floor)
    structure = Embedded.initial(1, [shape[1]] * shape[0], *grids.shape[1:3])
    start = gaussian_start(structure, sequences, everybody, options)
    return train(start, sequences, everybody, options).bank


def viterbi_paths(hmm: Bank, grids: Floats) -> tuple[Integers, Floats]:
    """Return the states, (images, rows, columns), and each path's log-likelihood for a window."""
    scores, states = hmm.decode(Sequences.of_grids(grids))
    return states.reshape(grids.shape[:3]), scores / math.prod(grids.shape[1:3])


class AlignerConfig(Section):
    height: int = Field(52, ge=WINDOW, le=128)
    """Of the view that the HMM has, in pixels."""
    width: int = Field(44, ge=WINDOW, le=128)
    super_states: int = Field(13, ge=1)
    states: int = Field(10, ge=1)
    generations: int = Field(5, ge=1, le=50)
    """How often the HMM is trained, each time on faces that the last one aligned."""
    steps: int = Field(4, ge=0, le=50)
    """The Viterbi paths that are found for each picture. 0 leaves it as it is."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.super_states, self.states

    @property
    def windows(self) -> Windows:
        return Windows(Axis(self.height, WINDOW, STEP), Axis(self.width, WINDOW, STEP))

    @model_validator(mode="after")
    def _states_fit(self) -> Self:
        if np.greater(self.shape, self.windows.shape).any() or math.prod(self.shape) > MAX_STATES:
            raise ValueError(
                "{}×{} states do not fit {}×{} windows, or exceed the limit of {}".format(
                    *self.shape, *self.windows.shape, MAX_STATES
                )
            )
        return self


@stored("alignment-model")
class AlignmentModel(NamedTuple):
    hmm: Bank
    mean: Floats
    """(cues,): the states' places and the coarse outlines of a face that is aligned."""
    regression: Floats
    """(cues, 12): from differences in those to the real and imaginary parts of a step."""


class Aligner:
    """Finds the warps that bring faces into the frame from −`corner` to `corner`."""

    def __init__(self, config: AlignerConfig, corner: complex) -> None:
        self.config, self.corner = config, corner
        self._view = Grid(pixel_centres(config.height, config.width, corner))
        features = FeaturesConfig(kind="dct", size=(5, 5), count=18, mean=False)
        self._extractor = Dct(features, config.windows)

    @cached_property
    def centres(self) -> Points:
        """The windows' places in the frame, (rows, columns)."""
        left, top, right, bottom = np.moveaxis(self.config.windows.boxes(), -1, 0)
        centres: Points = (
            self._view.points[top, left] + self._view.points[bottom - 1, right - 1]
        ) / 2
        return centres

    def fit(self, pictures: Image) -> AlignmentModel:
        """Learn from square grey pictures in which faces lie at about the same place."""
        small = self._reduced(pictures[evenly_spaced(len(pictures), MAX_PICTURES)])
        warps, random = unwarped(len(small)), np.random.default_rng(0)
        for generation in range(self.config.generations):
            jolt = JOLT * (np.arange(6) < (2 if generation < 2 else 6))  # Rigid at first.
            model = self._fitted(small, warps, jolt, random)
            if generation + 1 < self.config.generations:
                warps = self._stepped(model, small, warps, 2)
        return model

    def warps(self, model: AlignmentModel, pictures: Image) -> Warps:
        """Return the warp that aligns each picture."""
        start = unwarped(len(pictures))
        return self._stepped(model, self._reduced(pictures), start, self.config.steps)

    def paths(self, model: AlignmentModel, pictures: Image, warps: Warps) -> Integers:
        """Return the state of each window of the warped pictures, (pictures, rows, columns)."""
        return viterbi_paths(model.hmm, self._observations(self._reduced(pictures), warps))[0]

    def _fitted(
        self, small: Floats, warps: Warps, jolt: Warps, random: np.random.Generator
    ) -> AlignmentModel:
        small = np.concatenate([small, small[..., ::-1]])
        warps = np.concatenate([warps, mirrored(warps)])
        some = evenly_spaced(len(small), 2 * HMM_PICTURES)
        grids = self._observations(small[some], warps[some])
        least = np.where(np.arange(grids.shape[-1]) < 2, SLACK**2, 1e-6)
        hmm = face_hmm(grids, self.config.shape, 3, least)

        examples = np.arange(min(EXAMPLES_OF_EACH * len(small), MAX_EXAMPLES)) % len(small)
        noise = random.normal(size=(len(examples), 12)) * jolt.view(float)
        jolted = moved(warps[examples], noise.view(complex))
        cues = self._cues(hmm, small[examples], jolted)
        mean = cues.mean(axis=0)
        cues -= mean
        scatter = cues.T @ cues
        scatter[np.diag_indices_from(scatter)] += RIDGE * scatter.diagonal().mean() + 1e-6
        back = steps_between(jolted, warps[examples]).view(float)
        return AlignmentModel(hmm, mean, np.linalg.solve(scatter, cues.T @ back))

    def _stepped(self, model: AlignmentModel, small: Floats, warps: Warps, steps: int) -> Warps:
        for _ in range(steps):
            differences = self._cues(model.hmm, small, warps) - model.mean
            warps = moved(warps, (differences @ model.regression).view(complex))
        return warps

    def _cues(self, hmm: Bank, small: Floats, warps: Warps) -> Floats:
        """Return the mean x and y of each state's windows, and every fourth window's outline."""
        states, parts = math.prod(self.config.shape), []
        for chunk in chunks(len(small), PICTURES_AT_ONCE):
            grids = self._observations(small[chunk], warps[chunk])
            paths, _ = viterbi_paths(hmm, grids)
            groups = (paths + states * np.arange(len(paths))[:, None, None]).ravel()
            sums = np.array([np.bincount(groups, grids[..., axis].ravel()) for axis in (0, 1)])
            x, y = (PLACE_WEIGHT * sums / np.bincount(groups)).reshape(2, len(paths), states)
            parts.append(np.hstack([x, y, flattened(grids[:, 1::2, 1::2, 2 : 2 + COARSE])]))
        return np.concatenate(parts)

    def _observations(self, small: Floats, warps: Warps) -> Floats:
        """Return each window's place and outline. The place keeps paths from wandering."""
        shapes = outlines(self._extractor, log_intensity(self._view.sample(small, warps)))
        grids = np.empty((*shapes.shape[:3], 2 + shapes.shape[3]), np.float32)
        grids[..., 0], grids[..., 1], grids[..., 2:] = self.centres.real, self.centres.imag, shapes
        return grids

    def _reduced(self, pictures: Image) -> Floats:
        """Return the pictures with about as many pixels as the view has, so that it is smooth."""
        side = round(0.9 * self.config.height / self.corner.imag)
        return resize(pictures, side, side, "bilinear")
