"""An embedded HMM for each person."""

from hmmface_cli.config.methods.embedded import EmbeddedConfig
from hmmface_cli.core.arrays import Integers
from hmmface_cli.hmm.embedded import Embedded, regions
from hmmface_cli.recognizers.markov import MarkovRecognizer


class EmbeddedRecognizer(MarkovRecognizer[EmbeddedConfig]):
    def structure(self, models: int) -> Embedded:
        return Embedded.initial(models, self.config.model.states, *self.config.grid)

    def regions(self, path: Integers) -> tuple[Integers, Integers]:
        return regions(path, self.config.model.states)


RECOGNIZER = EmbeddedRecognizer
