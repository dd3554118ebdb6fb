"""Tables and curves of the metrics of one or several named evaluations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hmmface_cli.evaluation.metrics import FALSE_RATES, QUOTED_FALSE_RATES, Curve
from hmmface_cli.evaluation.results import Details, Evaluation, GroupRate
from hmmface_cli.reports.render.table import COUNT, RATE, Cell, Column, Table
from hmmface_cli.reports.report import Axis, Chart, Series

Named = Mapping[str, Evaluation]

QUOTED_RANKS = (1, 2, 3, 5, 10, 20)
OPEN_SET_NOTE = "DIR: enrolled people's probes named rightly. FPIR: strangers' probes named."


def metric_tables(named: Named) -> Iterator[Table]:
    detailed = {name: each.details for name, each in named.items() if each.details}
    if cmcs := {name: details.cmc for name, details in detailed.items()}:
        ranks = [rank for rank in QUOTED_RANKS if all(rank <= len(cmc) for cmc in cmcs.values())]
        yield Table(
            "ranks",
            "Rank-k accuracy",
            [Column("Method"), *(Column(f"Rank {rank}", RATE) for rank in ranks)],
            [[name, *(float(cmc[rank - 1]) for rank in ranks)] for name, cmc in cmcs.items()],
        )
    verification, open_set = _curves(named)
    if verification:
        headings, rows = _quoted(verification, "FAR")
        yield Table(
            "verification",
            "Verification: true accept rate at fixed false accept rates (FAR)",
            [Column("Method"), Column("EER", RATE), Column("AUC", ".4f"), *headings],
            [[name, c.equal_error_rate, c.area, *rows[name]] for name, c in verification.items()],
        )
    if open_set:
        headings, rows = _quoted(open_set, "FPIR")
        strangers = max(each.judgement.strangers for each in named.values() if each.judgement)
        yield Table(
            "open-set",
            f"Open set, {strangers:,} strangers: DIR at fixed FPIR",
            [Column("Method"), *headings],
            [[name, *cells] for name, cells in rows.items()],
            [
                OPEN_SET_NOTE
                if headings
                else "The strangers have too few probes to measure even 10%."
            ],
        )
    yield from _group_table("conditions", "Condition", detailed, lambda details: details.conditions)
    yield from _group_table("people", "Person", detailed, lambda details: details.people)


def metric_charts(named: Named) -> Iterator[Chart]:
    if cmcs := {name: each.details.cmc.tolist() for name, each in named.items() if each.details}:
        series = [Series(name, range(1, len(cmc) + 1), cmc) for name, cmc in cmcs.items()]
        axes = Axis("Rank", "log"), Axis("Rank-k accuracy", "rate")
        yield Chart("cmc", "Cumulative match characteristic", *axes, series)
    verification, open_set = _curves(named)
    if verification:
        series, false = _measured(verification), "False accept rate"
        axes = Axis(false, "log rate"), Axis("True accept rate", "rate")
        yield Chart("roc", "Receiver operating characteristic", *axes, series)
        axes = Axis(false, "normal rate"), Axis("False reject rate", "normal rate")
        yield Chart("det", "Detection error trade-off", *axes, list(map(_rejected, series)))
    if open_set:
        axes = Axis("FPIR", "log rate"), Axis("DIR", "rate")
        yield Chart("open-set-curve", "Open-set identification", *axes, _measured(open_set))


def curve_sheet(chart: Chart) -> Table:
    """The points of a chart."""
    columns = [Column("Method"), Column(chart.x.label), Column(chart.y.label)]
    rows: list[tuple[Any, ...]] = [
        (each.label, x, y) for each in chart.series for x, y in zip(each.x, each.y, strict=True)
    ]
    return Table(chart.name, chart.title, columns, rows)


def _curves(named: Named) -> tuple[dict[str, Curve], dict[str, Curve]]:
    judged = {name: each.judgement for name, each in named.items() if each.judgement}
    return (
        {name: each.verification for name, each in named.items() if each.verification},
        {name: each.open_set for name, each in judged.items() if each.open_set},
    )


def _quoted(curves: dict[str, Curve], kind: str) -> tuple[list[Column], dict[str, list[Cell]]]:
    """A column for each quoted false rate that can be measured."""
    first = next(iter(curves.values()))
    rates = [rate for rate in QUOTED_FALSE_RATES if first.at(rate) is not None]
    columns = [Column(f"{kind} {100 * rate:g}%", RATE) for rate in rates]
    return columns, {name: [curve.at(rate) for rate in rates] for name, curve in curves.items()}


def _measured(curves: dict[str, Curve]) -> list[Series]:
    series = []
    for name, curve in curves.items():
        start = np.searchsorted(FALSE_RATES, 1 / curve.false_claims)
        series.append(Series(name, FALSE_RATES[start:].tolist(), curve.accepted[start:].tolist()))
    return series


def _rejected(accepted: Series) -> Series:
    """A normal scale has no place for zero, so a perfect curve cannot be drawn."""
    rates = [1 - rate for rate in accepted.y]
    return accepted._replace(y=rates, remark="" if any(rates) else ": no errors")


def _group_table(
    name: str,
    kind: str,
    named: Mapping[str, Details],
    groups: Callable[[Details], Sequence[GroupRate]],
) -> Iterator[Table]:
    """The hardest first."""
    rates = zip(*map(groups, named.values()), strict=True)
    hardest = sorted(rates, key=lambda row: sum(group.rate for group in row))
    if hardest:
        methods = [Column(method if len(named) > 1 else "Rate", RATE) for method in named]
        rows = [[row[0].name, row[0].probes, *(group.rate for group in row)] for row in hardest]
        title = f"Rate for each {kind.lower()}, the hardest first"
        yield Table(name, title, [Column(kind), Column("Probes", COUNT), *methods], rows)
