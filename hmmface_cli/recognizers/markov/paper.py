"""A hidden Markov model for each person: the part that the linear and embedded methods share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from hmmface_cli.core.arrays import Floats, Image, Integers, stored
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.discriminative import corrective, mutual_information, refine
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.structure import Linear, Structure
from hmmface_cli.hmm.training import adapt, train
from hmmface_cli.recognizers.markov.families import Encoder, Symbols, Vectors, family, fit_encoder
from hmmface_cli.recognizers.markov.settings import MarkovConfig
from hmmface_cli.recognizers.recognizer import Alignment, Recognizer
from hmmface_cli.recognizers.samples import Samples

ConfigT = TypeVar("ConfigT", bound=MarkovConfig)


@stored("markov")
class Shared(NamedTuple):
    encoder: Encoder
    background: Bank
    """One model of everybody: the prior of MAP adaptation, or else a single state."""


class MarkovRecognizer(Recognizer[ConfigT, Shared, Bank]):
    """A score is the log-likelihood ratio of a person to the background, for each observation.

    The background is the same for all people, so the highest likelihood wins (equation 13), and
    scores of different probes can still be held to one threshold.
    """

    learning_keys = ("quantization", "model", "training")

    @abstractmethod
    def structure(self, models: int) -> Structure:
        """The states and transitions that training starts from."""

    @abstractmethod
    def regions(self, path: Integers) -> tuple[Integers, Integers]:
        """A (rows, columns) path as an alignment's bands and states."""

    @property
    def enrolls_apart(self) -> bool:
        return self.config.training.refinement == "none"

    def extract(self, images: Sequence[Image]) -> Floats:
        return self.config.extractor(self.prepare(images))

    def fit(self, background: Samples) -> Shared:
        points = background.features.reshape(-1, background.features.shape[-1])
        encoder = fit_encoder(self.config, points)
        models, sequences = family(self.config, encoder), _encoded(encoder, background.features)
        everybody = np.zeros_like(background.labels)
        if self.config.training.adaptation == "map":
            bank = models.opened(models.finished(self._trained(models, sequences, everybody)))
        else:
            bank = models.pooled(Linear.initial(1, 1, "left-right"), sequences, everybody)
        return Shared(encoder, bank)

    def enroll(self, shared: Shared, gallery: Samples) -> Bank:
        training, models = self.config.training, family(self.config, shared.encoder)
        sequences = _encoded(shared.encoder, gallery.features)
        if training.adaptation == "map":
            bank = adapt(shared.background, sequences, gallery.labels, models.options).bank
        else:
            bank = self._trained(models, sequences, gallery.labels)
        if training.refinement == "none":
            return models.finished(bank)
        return refine(
            models.opened(models.finished(bank)),
            sequences,
            gallery.labels,
            models.options._replace(iterations=training.refinement_steps),
            criterion=mutual_information if training.refinement == "mmi" else corrective,
            scale=training.refinement_scale,
        ).bank

    def score(self, shared: Shared, templates: Bank, probes: Floats) -> Floats:
        sequences = _encoded(shared.encoder, probes)
        best_path = self.config.model.scoring == "viterbi"
        scores = templates.score(sequences, best_path=best_path)
        scores -= shared.background.score(sequences, best_path=best_path)
        scores /= sequences.lengths[0]
        return scores

    def align(self, shared: Shared, template: Bank, probe: Floats) -> Alignment:
        sequences, windows = _encoded(shared.encoder, probe), self.config.windows
        own, general = template.decode(sequences), shared.background.decode(sequences)
        evidence = (own.log_emissions - general.log_emissions) / len(own.states)
        bands, states = self.regions(own.states.reshape(windows.shape))
        return Alignment(windows.boxes(), bands, states, evidence.reshape(windows.shape))

    def _trained(self, models: Symbols | Vectors, sequences: Sequences, owners: Integers) -> Bank:
        training, options = self.config.training, models.options
        bank = models.start(self.structure(owners[-1] + 1), sequences, owners, training.start)
        if training.images == "pooled":
            return train(bank, sequences, owners, options).bank
        # Section 3.6 as written: each image starts from the model of the one before.
        remaining = np.searchsorted(owners, owners, side="right") - np.arange(len(owners))
        for turn in range(remaining.max(), 0, -1):
            chosen = np.flatnonzero(remaining == turn)
            bank, _ = train(models.floored(bank), sequences.select(chosen), owners[chosen], options)
        return bank


def _encoded(encoder: Encoder, features: Floats) -> Sequences:
    sequences = Sequences.of_grids(features)
    return sequences._replace(observations=encoder.encode(sequences.observations))
