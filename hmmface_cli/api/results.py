"""What `evaluate`, `compare` and `sweep` return."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from hmmface_cli.api.session import Session
from hmmface_cli.evaluation.provenance import provenance
from hmmface_cli.reports.destinations import check_free
from hmmface_cli.reports.folder import write_report
from hmmface_cli.reports.render.formats import to_html_table
from hmmface_cli.reports.render.latex import to_latex
from hmmface_cli.reports.render.terminal import MOST_ROWS, report_to_text
from hmmface_cli.reports.report import Report


class Results:
    """The evaluations of one call. They show as tables, in a terminal or in a notebook.

    Attributes
    ----------
    rows : list of dict
        One for each evaluation: its `name`, `database` and any varied settings, then `accuracy`
        and the other single numbers of the JSON. `pandas.DataFrame` takes the list.
    accuracy : float
        The rate of the only evaluation.
    document : dict
        What `--json` prints.

    Examples
    --------
    >>> from hmmface_cli import evaluate
    >>> results = evaluate("demo", "nearest-pixel dataset.people=3")
    >>> results.rows[0]["probes"]
    15
    >>> results.save("report")  # doctest: +SKIP
    """

    def __init__(
        self,
        report: Report,
        session: Session,
        in_full: Callable[[], Report] | None = None,
        *,
        metrics: bool = False,
    ) -> None:
        self.report, self._session, self._in_full = report, session, in_full
        self.tables = report.tables[: None if metrics else report.shown]
        self._overheads = session.overheads
        self.command: str | None = "hmmface_cli, from Python"

    @property
    def rows(self) -> list[dict[str, Any]]:
        return list(self.report.rows)

    @property
    def accuracy(self) -> float:
        if len(self.report.rows) != 1:
            raise ValueError("there are several evaluations: each of `rows` has its accuracy")
        return float(self.report.rows[0]["accuracy"])

    @cached_property
    def document(self) -> dict[str, Any]:
        return self._signed(self.report).document

    def to_latex(self) -> str:
        """Return the tables that are shown, for a document that loads booktabs and longtable."""
        synthetic = self.report.synthetic
        return "\n".join(to_latex(table._replace(synthetic=synthetic)) for table in self.tables)

    def save(self, folder: str | Path, *, force: bool = False) -> Path:
        """Write what `--out` writes. Any metrics that are missing are measured first.

        Parameters
        ----------
        folder : str or Path
            It is made if need be.
        force : bool
            Whether to replace earlier results.

        Returns
        -------
        Path
            The HTML report.
        """
        folder = Path(folder).expanduser()
        own = self.report.journal is not None and self.report.journal.resolve() == folder.resolve()
        check_free(folder, force=force or own)
        report = self._complete
        report = self._signed(report._replace(journal=folder if own else None))
        return write_report(report, folder, force=force, inputs=self._session.inputs)

    def __repr__(self) -> str:
        return report_to_text(self.tables, self.report.synthetic)

    def _repr_html_(self) -> str:
        tables = (table._replace(synthetic=self.report.synthetic) for table in self.tables)
        return "\n".join(to_html_table(table.shortened(MOST_ROWS)) for table in tables)

    @cached_property
    def _complete(self) -> Report:
        return self._in_full() if self._in_full and not self.report.pictured else self.report

    def _signed(self, report: Report) -> Report:
        """Add the overheads and the provenance to the document."""
        reading, compiling = self._overheads
        spent = {"reading_seconds": reading, "compilation_seconds": compiling}
        timing = report.document.get("timing", {}) | spent
        added = {"timing": timing, **provenance(self.command), "synthetic": report.synthetic}
        return report._replace(document=report.document | added)
