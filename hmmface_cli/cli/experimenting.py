"""What the commands that run experiments share: reading databases and showing reports."""

import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from hmmface_cli.cli import console
from hmmface_cli.config.base import Config
from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import naming
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.evaluation.evaluation import evaluate, evaluate_model
from hmmface_cli.evaluation.provenance import provenance
from hmmface_cli.evaluation.results import Overheads, Result
from hmmface_cli.kernels import compilation
from hmmface_cli.recognizers.recognizer import recognizer_for
from hmmface_cli.reports.report import Report


class Session:
    """One command's databases, overheads and output."""

    def __init__(
        self,
        jobs: int,
        out: Path | None,
        force: bool,
        as_json: bool,
        *,
        inputs: Iterable[str | None] = (),
    ) -> None:
        self._inputs = list(filter(None, inputs))
        self._jobs, self._out, self._force, self._as_json = jobs, out, force, as_json
        self._datasets: dict[tuple[str, DatasetConfig, bool], Dataset] = {}
        self._reading = 0.0
        self._compiled_before = compilation.seconds

    def dataset(self, database: str, config: Config) -> Dataset:
        """The database as a config needs it, read once."""
        colour = recognizer_for(config).needs_colour
        key = database, config.dataset, colour
        if key not in self._datasets:
            started = time.perf_counter() - compilation.seconds
            with console.progress(f"Reading {database}") as progress:
                self._datasets[key] = load_dataset(
                    database, config.dataset, colour=colour, jobs=self._jobs, progress=progress
                )
            self._reading += time.perf_counter() - compilation.seconds - started
        return self._datasets[key]

    def evaluate(
        self,
        name: str,
        config: Config,
        dataset: Dataset,
        split: str | None,
        seed: int,
        metrics: bool = False,
        strangers: int | None = None,
    ) -> Result:
        """With a progress bar, and with every metric if there is a folder for them."""
        with console.progress(name) as progress:
            return evaluate(
                config,
                dataset,
                split=split,
                seed=seed,
                jobs=self._jobs,
                metrics=metrics or self._out is not None,
                strangers=strangers,
                progress=progress,
            )

    def test_model(
        self,
        path: Path,
        database: str,
        overrides: Mapping[str, Any],
        split: str | None,
        seed: int,
        metrics: bool,
    ) -> Result:
        """The database is read with the model's own `dataset` keys, unless they are overridden."""
        from hmmface_cli.gallery.model_file import load_model

        model = load_model(path)
        config = load_config(model.config, overrides)
        keys = [f"dataset.{key}" for key in config.dataset.model_dump(exclude_defaults=True)]
        inherited = ", ".join(key for key in keys if key not in overrides)
        origin = f"With the model's own {inherited}, which --set can change"
        with naming(origin) if inherited else nullcontext():
            dataset, aliases = self.dataset(database, config), None
            if not model.digests.issubset(dataset.digests):
                aliases = dataset.digests_as_arrays
            return evaluate_model(
                model,
                dataset,
                split=split,
                seed=seed,
                jobs=self._jobs,
                metrics=metrics or self._out is not None,
                aliases=aliases,
            )

    @property
    def overheads(self) -> Overheads:
        return Overheads(self._reading, compilation.seconds - self._compiled_before)

    def check_out(self) -> None:
        """Refuse before the work, not after it."""
        if self._out is not None:
            from hmmface_cli.reports.destinations import check_free

            check_free(self._out, force=self._force)

    def show(self, report: Report, *, tables: int | None = None) -> None:
        """Print the report, or its first few `tables`, and write it where `--out` says."""
        if self._as_json or self._out is not None:
            reading, compiling = self.overheads
            spent = {"reading_seconds": reading, "compilation_seconds": compiling}
            report.document.setdefault("timing", {}).update(spent)
            report.document.update(provenance(), synthetic=report.synthetic)
        if self._as_json:
            console.print_json(report.document)
        else:
            from hmmface_cli.reports.render.terminal import report_to_rich

            console.output.print(report_to_rich(report.tables[:tables], report.synthetic))
        if self._out is not None:
            from hmmface_cli.reports.folder import write_report

            page = write_report(report, self._out, force=self._force, inputs=self._inputs)
            if not self._as_json:
                console.note(f"Wrote {page} and the files beside it.")
