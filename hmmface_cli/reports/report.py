"""Everything that a command has to show, before it takes any format."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from hmmface_cli.reports.render.table import Table

if TYPE_CHECKING:
    from hmmface_cli.evaluation.results import Evaluation

Scale = Literal["linear", "log", "rate", "log rate", "normal rate"]
"""A rate is shown as a percentage. The normal scale makes a Gaussian DET curve straight."""


class Axis(NamedTuple):
    label: str
    scale: Scale = "linear"


RECOGNITION_RATE = Axis("Recognition rate", "rate")


class Series(NamedTuple):
    label: str
    x: Sequence[float] | Sequence[str]
    y: Sequence[float]
    ranges: Sequence[tuple[float, float]] = ()
    """The lowest and highest value around each of `y`."""
    joined: bool = True
    colour: int | None = None
    """Series with the same number share a colour. By default each has its own."""
    remark: str = ""
    """What the legend adds to the label."""


class Chart(NamedTuple):
    name: str
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    note: str = ""


class HeatMap(NamedTuple):
    name: str
    title: str
    x: Axis
    y: Axis
    columns: Sequence[str]
    rows: Sequence[str]
    rates: Sequence[Sequence[float]]
    """(rows, columns), with NaN where there is none."""
    note: str = ""


class Report(NamedTuple):
    title: str
    document: dict[str, Any]
    synthetic: bool
    tables: Sequence[Table]
    """For the terminal and every format."""
    sheets: Sequence[Table] = ()
    """For CSV alone."""
    plots: Sequence[Chart | HeatMap] = ()
    pictured: "Sequence[tuple[str, Evaluation]]" = ()
    """The named results whose errors the HTML page shows."""
    journal: Path | None = None
    """The folder whose journal is its own."""
    findings: Sequence[str] = ()
    """The sentences with which its pages open."""
    rows: Sequence[dict[str, Any]] = ()
    """The headline figures of each evaluation."""
    shown: int | None = None
    """How many tables are printed unless all metrics are asked for; by default, all."""

    @property
    def origin(self) -> dict[str, str]:
        """What made the report, for its readers."""
        versions = self.document["versions"].items()
        return {
            "Command": self.document["command"],
            "Hardware": self.document["hardware"],
            "Versions": ", ".join(f"{name} {version}" for name, version in versions),
        }
