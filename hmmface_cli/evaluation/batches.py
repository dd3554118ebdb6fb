"""The results of many cases, from a runner and from the journal of earlier attempts."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from hmmface_cli.core.executor import Progress
from hmmface_cli.evaluation.bench import Case, Finding, Task
from hmmface_cli.evaluation.provenance import versions
from hmmface_cli.evaluation.results import Result
from hmmface_cli.evaluation.runners import Runner
from hmmface_cli.evaluation.trials import Run
from hmmface_cli.sweeps.journal import open_journal


class Outcome(NamedTuple):
    result: Result | str
    """Or why there is none."""
    validated: Sequence[int | None]
    """For each split, the right answers in its inner folds."""


class Batch(NamedTuple):
    outcomes: list[Outcome]
    resumed: int
    """How many trials an earlier attempt had finished."""


def run_cases(
    cases: Sequence[Case],
    runner: Runner,
    *,
    seed: int,
    folder: Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Batch:
    """Run every trial that the journal in `folder` does not hold yet, adding each as it ends."""
    found: list[dict[int, Finding]] = [{} for _ in cases]
    total = sum(len(case.splits) for case in cases)

    def wanted(task: Task) -> bool:
        return task.split not in found[task.case]

    with open_journal(folder, _identity(cases) if folder else "", total, force=force) as journal:
        for case, split, run, *rest in journal.finished:
            found[case][split] = Finding(case, split, run and Run(*run), *rest)
        resumed = sum(map(len, found))
        if resumed < total:
            with closing(runner(cases, wanted)) as findings:
                for done, finding in enumerate(findings, resumed + 1):
                    journal.append(finding)
                    found[finding.case][finding.split] = finding
                    if progress:
                        progress(done, total)
    return Batch([_outcome(*pair, seed) for pair in zip(cases, found, strict=True)], resumed)


def _identity(cases: Sequence[Case]) -> str:
    """A digest of all that decides the findings."""
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for config, dataset, splits, inner_folds in cases:
        parts = config.model_dump(mode="json"), dataset.digest, splits.digest, inner_folds
        digest.update(json.dumps(parts).encode())
    return digest.hexdigest()


def _outcome(case: Case, found: dict[int, Finding], seed: int) -> Outcome:
    findings = [found[split] for split in range(len(case.splits))]
    problems = [finding.problem for finding in findings if finding.problem]
    runs = [finding.run for finding in findings if finding.run]
    config = case.config.model_copy(update={"split": case.splits.text})
    result = Result(config, case.dataset, seed, runs, case.splits.distinct_probes)
    return Outcome(problems[0] if problems else result, [each.validated for each in findings])
