"""What differs between people's HMMs over symbols and over feature vectors."""

from typing import NamedTuple

import numpy as np

from hmmface_cli.core.arrays import Floats, Integers, stored
from hmmface_cli.features.quantization import Codebook, Levels
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Start, Training
from hmmface_cli.hmm.starts import discrete_start, gaussian_start
from hmmface_cli.hmm.structure import Structure
from hmmface_cli.recognizers.markov.settings import MarkovConfig


@stored("centring")
class Centring(NamedTuple):
    """Continuous features are used as they are, less their mean."""

    origin: Floats
    variances: Floats

    @staticmethod
    def fit(points: Floats) -> "Centring":
        origin = np.einsum("ij->j", points, dtype=float) / len(points)
        squares = np.einsum("ij,ij->j", points, points, dtype=float) / len(points)
        return Centring(origin.astype(points.dtype), np.maximum(squares - origin**2, 0))

    def encode(self, points: Floats) -> Floats:
        return points - self.origin


Encoder = Levels | Codebook | Centring


class Symbols(NamedTuple):
    config: MarkovConfig
    quantizer: Levels | Codebook

    @property
    def options(self) -> Training:
        return _options(self.config)

    def start(
        self, structure: Structure, sequences: Sequences, owners: Integers, start: Start
    ) -> Bank:
        return discrete_start(
            structure, sequences, owners, start=start, alphabet=self.config.alphabet
        )

    def pooled(self, structure: Structure, sequences: Sequences, owners: Integers) -> Bank:
        return self.floored(self.start(structure, sequences, owners, "strips"))

    def floored(self, bank: Bank) -> Bank:
        """With no symbol impossible."""
        floor, alphabet = self.config.model.emission_floor, self.config.alphabet
        return Bank(bank.structure, _discrete(bank).with_floor(floor, alphabet))

    def finished(self, bank: Bank) -> Bank:
        """Ready to score images that it has not seen."""
        if deviation := self.config.model.smoothing:
            bank = Bank(bank.structure, _discrete(bank).smoothed(self.quantizer.spreads(deviation)))
        return self.floored(bank)

    def opened(self, bank: Bank) -> Bank:
        """Ready to learn from other people's images."""
        matrices = _discrete(bank).matrices(self.config.alphabet)
        return Bank(bank.structure, Discrete.from_matrices(matrices))


class Vectors(NamedTuple):
    config: MarkovConfig
    centring: Centring

    @property
    def options(self) -> Training:
        model = self.config.model
        share = max(model.relative_variance_floor, 1e-4)  # float32 resolves nothing narrower.
        floor = np.maximum(share * self.centring.variances, max(model.variance_floor, 1e-8))
        return _options(self.config)._replace(variance_floor=floor, tied=model.tied)

    def start(
        self, structure: Structure, sequences: Sequences, owners: Integers, start: Start
    ) -> Bank:
        components, full = self.config.model.components, self.config.model.covariance == "full"
        return gaussian_start(
            structure,
            sequences,
            owners,
            self.options,
            start=start,
            components=components,
            full=full,
        )

    def pooled(self, structure: Structure, sequences: Sequences, owners: Integers) -> Bank:
        return gaussian_start(structure, sequences, owners, self.options)

    def floored(self, bank: Bank) -> Bank:
        """A Gaussian gives every observation some density already."""
        return bank

    def finished(self, bank: Bank) -> Bank:
        return bank

    def opened(self, bank: Bank) -> Bank:
        return bank


def fit_encoder(config: MarkovConfig, points: Floats) -> Encoder:
    if config.model.emissions == "gaussian":
        return Centring.fit(points)
    if config.uniform:
        return Levels.fit(points, config.levels)
    return Codebook.fit(points, config.alphabet)


def family(config: MarkovConfig, encoder: Encoder) -> Symbols | Vectors:
    return Vectors(config, encoder) if isinstance(encoder, Centring) else Symbols(config, encoder)


def _options(config: MarkovConfig) -> Training:
    training = config.training
    best_path = training.algorithm == "viterbi"
    return Training(
        training.max_iterations, training.tolerance, best_path, relevance=training.relevance
    )


def _discrete(bank: Bank) -> Discrete:
    assert isinstance(bank.emissions, Discrete)
    return bank.emissions
