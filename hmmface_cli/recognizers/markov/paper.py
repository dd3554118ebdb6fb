"""The method of Davari and Miar Naimi (2008), in the order of their paper: `method: hmm`.

Sections and equations are theirs. The numbers are those of the `paper` preset; other configs vary
the features, the emissions and the training, and go through the same steps.
"""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hmmface_cli.config.base import Config
from hmmface_cli.core.arrays import Floats, Image, Integers, stored
from hmmface_cli.features.quantization import Codebook, Levels
from hmmface_cli.hmm.bank import Bank, Structure
from hmmface_cli.hmm.gaussian import Centring
from hmmface_cli.hmm.inference import Linear
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import Training
from hmmface_cli.hmm.starts import initial_bank
from hmmface_cli.hmm.training import adapt, fit, fit_prior
from hmmface_cli.recognizers.markov.settings import HmmConfig, MarkovConfig
from hmmface_cli.recognizers.recognizer import Alignment, Recognizer, recognizer
from hmmface_cli.recognizers.samples import Samples

Encoder = Levels | Codebook | Centring


@stored("markov")
class Shared(NamedTuple):
    encoder: Encoder
    """From features to observations: a quantizer, or the centring of continuous ones."""
    background: Bank
    """One model of everybody: the prior of MAP adaptation, or else a single state."""


@recognizer("hmm")
class HmmRecognizer(Recognizer[MarkovConfig, Shared, Bank]):
    """One HMM for each person, over strips or over a grid that is read line by line."""

    Settings: ClassVar[type[Config]] = HmmConfig
    learning_keys = ("quantization", "model", "training")

    def extract(self, images: Sequence[Image]) -> Floats:
        """Sections 3.1 to 3.4: return the features of each block of each image."""
        # 3.1: resize to 64 × 64, and take the minimum of each 3 × 3 window (equation 7).
        filtered = self.prepare(images)
        # 3.2: cut T = (H − L) / (L − P) + 1 = 60 blocks, L = 5 high, overlapping by P = 4 (8).
        # 3.3, 3.4: decompose each as X = UΣVᵀ (6), and keep σ₁₁, σ₂₂ and u₁₁.
        return self.config.extractor(filtered)

    def fit(self, background: Samples) -> Shared:
        """Section 3.5: learn the quantizer from the training images."""
        config, features = self.config, background.features
        points = features.reshape(-1, features.shape[-1])
        encoder: Encoder
        if config.model.emissions == "gaussian":
            encoder = Centring.fit(points)
        elif config.uniform:
            # A level is Δ = (max − min) / D wide (9), and x is in level ⌊(x − min) / Δ⌋ (10).
            # With D = 10, 7 and 18, a block is one of M = 1260 symbols.
            encoder = Levels.fit(points, config.levels)
        else:
            encoder = Codebook.fit(points, config.alphabet)
        return Shared(encoder, self._background(encoder, _observations(encoder, features)))

    def enroll(self, shared: Shared, gallery: Samples) -> Bank:
        """Section 3.6: train one model λ = (A, B, π) for each person."""
        sequences, people = _observations(shared.encoder, gallery.features), gallery.labels
        options = self._options(shared.encoder)
        if self.config.training.adaptation == "map":
            return adapt(shared.background, sequences, people, options).bank
        # Seven states from hair to chin, with π₁ = 1 and aᵢᵢ = aᵢ,ᵢ₊₁ = 0.5 (11), and B = 1/M (12).
        start = initial_bank(self.structure(gallery.people), sequences, people, options)
        # Baum-Welch raises P(O | λ) until it changes by less than a threshold.
        return fit([start], sequences, people, options).bank

    def score(self, shared: Shared, templates: Bank, probes: Floats) -> Floats:
        """Section 3.7: a face is the person whose model gives it the highest P(O | λ) (13).

        The background's likelihood is the same for all people, so dividing by it changes no
        ranking. It lets one threshold serve all probes.
        """
        sequences = _observations(shared.encoder, probes)
        best_path = self.config.model.scoring == "viterbi"
        scores = templates.score(sequences, best_path=best_path)
        scores -= shared.background.score(sequences, best_path=best_path)
        scores /= sequences.lengths[0]
        return scores

    # The rest is not in the paper.

    @property
    def enrolls_apart(self) -> bool:
        return self.config.training.refinement == "none"

    def used_to_enroll(self, shared: Shared) -> Any:
        return shared if self.config.training.adaptation == "map" else shared.encoder

    def align(self, shared: Shared, template: Bank, probe: Floats) -> Alignment:
        sequences, windows = _observations(shared.encoder, probe), self.config.windows
        path, general = template.decode(sequences).states, shared.background
        evidence = template.log_emissions(sequences, path)
        evidence -= general.log_emissions(sequences, general.decode(sequences).states)
        bands, states = self.regions(path.reshape(windows.shape))
        return Alignment(
            windows.boxes(), bands, states, evidence.reshape(windows.shape) / len(path)
        )

    def structure(self, models: int) -> Structure:
        """Return the states and transitions that training starts from."""
        chain: Any = self.config.model
        paced = max(1 - chain.states / math.prod(self.config.grid), 0.5)
        stay = 0.5 if self.config.training.start == "flat" else paced
        return Linear.initial(models, chain.states, chain.topology, stay=stay)

    def regions(self, path: Integers) -> tuple[Integers, Integers]:
        """Return a (rows, columns) path as an alignment's bands and states."""
        if path.shape[1] == 1:
            return path[:, 0], np.zeros_like(path)
        return np.zeros(len(path), np.intp), path

    def _background(self, encoder: Encoder, sequences: Sequences) -> Bank:
        options, everybody = self._options(encoder), np.zeros_like(sequences.lengths)
        if self.config.training.adaptation == "map":
            start = initial_bank(self.structure(1), sequences, everybody, options)
            return fit_prior([start], sequences, options)
        options = options._replace(start="strips", components=1, full=False)
        one_state = Linear.initial(1, 1, "left-right")
        emissions = initial_bank(one_state, sequences, everybody, options).emissions
        return Bank(one_state, emissions.floored(options))

    def _options(self, encoder: Encoder) -> Training:
        model, training = self.config.model, self.config.training
        options = Training(
            iterations=training.max_iterations,
            tolerance=training.tolerance,
            best_path=training.algorithm == "viterbi",
            start=training.start,
            one_by_one=training.images == "one-by-one",
            relevance=training.relevance,
            refinement=training.refinement,
            refinement_steps=training.refinement_steps,
            refinement_scale=training.refinement_scale,
        )
        if not isinstance(encoder, Centring):
            return options._replace(
                alphabet=self.config.alphabet,
                emission_floor=model.emission_floor,
                spreads=encoder.spreads(model.smoothing) if model.smoothing else (),
            )
        # Single precision resolves no narrower Gaussians than these.
        floors = max(model.relative_variance_floor, 1e-4), max(model.variance_floor, 1e-8)
        return options._replace(
            components=model.components,
            full=model.covariance == "full",
            tied=model.tied,
            variance_floor=encoder.variance_floor(*floors),
        )


def _observations(encoder: Encoder, features: Floats) -> Sequences:
    sequences = Sequences.of_grids(features)
    return sequences._replace(observations=encoder.encode(sequences.observations))
