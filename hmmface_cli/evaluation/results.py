"""The result of one config on one database."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import TYPE_CHECKING, NamedTuple

from hmmface_cli.config.base import Config
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.metrics import wilson_interval
from hmmface_cli.evaluation.trials import Run

if TYPE_CHECKING:
    from hmmface_cli.evaluation.details import Details


@dataclass(frozen=True, eq=False)
class Result:
    config: Config
    """With the split that was used."""
    dataset: Dataset
    seed: int
    runs: Sequence[Run]
    distinct_probes: int
    details: "Details | None" = None
    """What became of each image. A sweep keeps only the counts."""

    @cached_property
    def rates(self) -> list[float]:
        return [run.accuracy for run in self.runs]

    @property
    def accuracy(self) -> float:
        return fmean(self.rates)

    @property
    def interval(self) -> tuple[float, float]:
        """Testing an image again adds no evidence, so this rests on the distinct probes."""
        return wilson_interval(self.accuracy, self.distinct_probes)

    @property
    def spread(self) -> float | None:
        """The standard deviation of the splits' rates."""
        return stdev(self.rates) if len(self.runs) > 1 else None

    @property
    def varied(self) -> bool:
        """Whether there are several splits, each with enough probes to have a rate of its own."""
        return 1 < len(self.runs) < self.probes

    @property
    def extremes(self) -> tuple[float, float]:
        return min(self.rates), max(self.rates)

    @property
    def probes(self) -> int:
        return sum(run.probes for run in self.runs)

    @property
    def errors(self) -> int:
        return self.probes - sum(run.correct for run in self.runs)

    @property
    def twins(self) -> int:
        return sum(run.twins for run in self.runs)

    @property
    def accuracy_without_twins(self) -> float | None:
        """None if every probe has a twin among the training images."""
        rates = [
            (run.correct - run.twins_correct) / (run.probes - run.twins)
            for run in self.runs
            if run.probes > run.twins
        ]
        return fmean(rates) if rates else None

    @property
    def training_ms(self) -> float | None:
        """For one image. A saved model has none."""
        seconds = [run.training_seconds for run in self.runs if run.training_seconds is not None]
        return 1e3 * fmean(seconds) if seconds else None

    @property
    def recognition_ms(self) -> float:
        return 1e3 * fmean([run.recognition_seconds for run in self.runs])


class Overheads(NamedTuple):
    """The seconds of a whole command that no time for one image includes."""

    reading: float
    compilation: float
