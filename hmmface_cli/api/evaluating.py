"""`evaluate`, `compare` and `sweep`, which the commands of those names call.

Each plans experiments and makes a report. `evaluation.trial.run_trial` does the work between.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hmmface_cli.api.results import Results
from hmmface_cli.api.session import Database, Session
from hmmface_cli.config.base import Config
from hmmface_cli.config.loading import Source, load_config
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.errors import InputError, naming
from hmmface_cli.core.executor import thread_count
from hmmface_cli.core.progress import Bars
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.experiments import Experiment, Workers
from hmmface_cli.reports.comparison import comparison_report
from hmmface_cli.reports.destinations import check_free
from hmmface_cli.reports.evaluation import evaluation_report, with_details
from hmmface_cli.reports.report import Report
from hmmface_cli.reports.sweeps import sweep_report
from hmmface_cli.sweeps.grids import base_config, checked_grid
from hmmface_cli.sweeps.journal import has_journal
from hmmface_cli.sweeps.search import run_sweep

if TYPE_CHECKING:
    from hmmface_cli.gallery.face_model import FaceModel

Configs: TypeAlias = Sequence[Source] | Mapping[str, Source]


def evaluate(
    database: Database,
    config: Source | None = None,
    *,
    split: str | None = None,
    pairs: str | Path | None = None,
    restricted: bool = False,
    background: Database | None = None,
    model: "str | Path | FaceModel | None" = None,
    overrides: Mapping[str, Any] | None = None,
    metrics: bool = False,
    strangers: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Bars | None = None,
) -> Results:
    """Train and test one method on a database, or test a saved model.

    Parameters
    ----------
    database : str, Path or Dataset
        A name such as "orl", or a folder, archive, list or array file.
    config : str, Path, mapping or Config, default "paper"
        As for `load_config`.
    split : str, optional
        Such as "random:5x20". By default the config's, or the database's own.
    pairs : str or Path, optional
        A list of pairs to verify, in place of a split.
    restricted : bool
        Whether to learn from the training pairs alone, without names.
    background : str, Path or Dataset, optional
        Another database on which to fit.
    model : str, Path or FaceModel, optional
        A trained model to test, in place of a config.
    overrides : mapping, optional
        Changes to the config by dotted key, such as {"degrade.blur": 2}.
    metrics : bool
        Whether to add ranks, verification and open-set identification.
    strangers : int, optional
        How many people open-set identification holds out; by default a quarter.
    seed : int
        The seed of random splits and of degradations.
    jobs : int, optional
        Cores to use: one by default, and -1 for all.
    cluster : str, optional
        The address of a Dask scheduler whose workers run the trials.
    progress : callable, optional
        Given a label, it returns a context whose value is called with (done, total).

    Returns
    -------
    Results

    Examples
    --------
    >>> evaluate("demo", "nearest-pixel", overrides={"dataset.people": 3}).accuracy > 0.5
    True
    """
    workers = Workers(thread_count(jobs), cluster)
    split = _split(split, overrides)
    session = Session(workers, seed, split, pairs, restricted, background, progress)
    if model is not None:
        others = (config, strangers, pairs, background, cluster)
        sections = {key.partition(".")[0] for key in overrides or ()} - {"dataset", "degrade"}
        if restricted or sections or any(other is not None for other in others):
            raise InputError(
                "--model brings its own config and people: drop --config, --strangers, --pairs,"
                " --background and --cluster, and --set only dataset and degrade keys"
            )

    def report(metrics: bool) -> Report:
        if model is not None:
            from hmmface_cli.api.saved_models import evaluate_model  # It loads the video readers.

            name = str(model) if isinstance(model, str | Path) else "model"
            evaluation = evaluate_model(session, model, database, overrides or {}, metrics)
        else:
            source = DEFAULT_PRESET if config is None else config
            name = _name(source)
            experiment = session.experiment(database, load_config(source, overrides))
            (evaluation,) = session.evaluations(name, [experiment], metrics, strangers)
        return evaluation_report(name, evaluation, session.overheads)

    metrics = metrics or strangers is not None
    return Results(report(metrics), session, partial(report, True), metrics=metrics)


def compare(
    databases: Database | Sequence[Database],
    configs: Configs,
    *,
    split: str | None = None,
    pairs: str | Path | None = None,
    restricted: bool = False,
    background: Database | None = None,
    overrides: Mapping[str, Any] | None = None,
    metrics: bool = False,
    strangers: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Bars | None = None,
) -> Results:
    """Evaluate methods on the same splits of one or more databases, and test their differences.

    Parameters
    ----------
    databases : str, Path or Dataset, or a list of them
    configs : list or dict
        Configs as for `load_config`, such as "paper model.states=5". A dictionary names them.
    overrides : mapping, optional
        Changes to every config.
    split, pairs, restricted, background, metrics, strangers, seed, jobs, cluster, progress
        As for `evaluate`.

    Returns
    -------
    Results
        With a row for each method on each database.

    Examples
    --------
    >>> results = compare("demo", ["nearest-pixel", "lbph"], overrides={"dataset.people": 3})
    >>> [row["name"] for row in results.rows]
    ['nearest-pixel', 'lbph']
    """
    workers = Workers(thread_count(jobs), cluster)
    split = _split(split, overrides)
    session = Session(workers, seed, split, pairs, restricted, background, progress)
    listed = [databases] if isinstance(databases, str | Path | Dataset) else list(databases)
    loaded = {}
    for name, source in _named(configs).items():
        load_config(source)  # Its own faults are none of --set's.
        with naming(f"--set applies to every config, and in {name}"):
            loaded[name] = load_config(source, overrides)
    if len(loaded) * len(listed) < 2:
        raise InputError("compare needs two or more different configs, as in -c paper -c lbph")
    experiments: dict[str, dict[str, Experiment]] = {}
    for database in listed:
        rivals = {name: session.experiment(database, config) for name, config in loaded.items()}
        title = _checked_alike(rivals)
        if experiments.setdefault(title, rivals) is not rivals:
            raise InputError(f"--db {title}: given twice")

    def report(metrics: bool) -> Report:
        every = [each for rivals in experiments.values() for each in rivals.values()]
        found = iter(session.evaluations("Trials", every, metrics, strangers))
        grid = {title: {name: next(found) for name in loaded} for title in experiments}
        return comparison_report(grid)

    metrics = metrics or strangers is not None
    return Results(report(metrics), session, partial(report, True), metrics=metrics)


def sweep(
    database: Database,
    grid: Mapping[str, Any],
    configs: str | Path | Config | Configs = DEFAULT_PRESET,
    *,
    split: str | None = None,
    pairs: str | Path | None = None,
    restricted: bool = False,
    background: Database | None = None,
    overrides: Mapping[str, Any] | None = None,
    inner_folds: int = 2,
    checkpoint: str | Path | None = None,
    force: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Bars | None = None,
) -> Results:
    """Evaluate one or more methods at every combination of some settings.

    Parameters
    ----------
    database : str, Path or Dataset
    grid : mapping
        The values of each key, as a list or as a text such as "3-9". A key is a config's, or one
        of symbols, states, block_height, overlap and train_size, for which None means the usual.
    configs : str, Path or Config, or a list or dict of them
        As for `compare`.
    inner_folds : int
        The folds of nested validation; 0 for none.
    checkpoint : str or Path, optional
        A folder in which each trial is recorded, so that a stopped sweep can be resumed.
    force : bool
        Whether to replace other results in that folder.
    split, pairs, restricted, background, overrides, seed, jobs, cluster, progress
        As for `evaluate`.

    Returns
    -------
    Results
        With a row for each method at each setting.

    Examples
    --------
    >>> results = sweep("demo", {"degrade.noise": [0, 40]}, "lbph dataset.people=3")
    >>> [row["degrade.noise"] for row in results.rows]
    [0, 40]
    """
    if inner_folds == 1 or inner_folds < 0:
        raise InputError("--inner-folds: needs 2 or more, or 0 for no nested validation")
    workers = Workers(thread_count(jobs), cluster)
    split = _split(split, overrides)
    session = Session(workers, seed, split, pairs, restricted, background, progress)
    folder = None if checkpoint is None else Path(checkpoint).expanduser()
    if folder is not None and not has_journal(folder):
        check_free(folder, force=force)
    changes = {**(overrides or {}), **({} if split is None else {"split": split})}
    bases = {name: base_config(source, changes) for name, source in _named(configs).items()}
    first = next(iter(bases.values()))[0]
    grid = checked_grid(grid, first, session.dataset(database, first))

    def experiment_for(config: Config) -> Experiment:
        varied = "split" in grid or "train_size" in grid
        return session.experiment(database, config, config.split if varied else None)

    with session.progress("Trials") as bar:
        run = partial(run_sweep, inner_folds=inner_folds, folder=folder, force=force, progress=bar)
        swept = run(bases, grid, experiment_for, workers)
    report = sweep_report(swept)._replace(journal=folder)

    def with_the_winner() -> Report:
        if len(swept.contests) != 1:
            return report
        best = experiment_for(swept.contests[0].winner.evaluation.config)
        return with_details(report, {"the winner": session.evaluations("Winner", [best], True)[0]})

    return Results(report, session, with_the_winner)


def _split(split: str | None, overrides: Mapping[str, Any] | None) -> str | None:
    """`--set split=…` is as deliberate as `--split`, and so outranks a database's own split."""
    typed = (overrides or {}).get("split")
    if split is not None and typed is not None:
        raise InputError("split: set twice, by --split and by --set")
    return typed if isinstance(typed, str) else split


def _name(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else load_config(source).method


def _named(configs: str | Path | Config | Configs) -> dict[str, Source]:
    if isinstance(configs, Mapping) and not {"method", "extends"} & configs.keys():
        named = dict(configs)
    else:
        several = isinstance(configs, Sequence) and not isinstance(configs, str)
        sources: Iterable[Any] = configs if several else [configs]  # type: ignore[assignment]
        named = {}
        for source in sources:
            if (name := _name(source)) in named:
                raise InputError(f"two configs are called {name}; they must be different")
            named[name] = source
    if not named:
        raise InputError("expected at least one config")
    return named


def _checked_alike(rivals: Mapping[str, Experiment]) -> str:
    """Return the name of the database, if all methods meet the same probes in it."""

    def layout(dataset: Dataset) -> tuple[object, ...]:
        roles = [images.tolist() for images in dataset.protocol or ()]
        drawn = dataset.digest if dataset.synthetic else None
        return list(dataset.files), dataset.labels.tolist(), roles, drawn

    (first, expected), *others = rivals.items()
    for name, experiment in others:
        if layout(experiment.dataset) != layout(expected.dataset):
            raise InputError(
                f"{first} and {name} read different images; make their dataset keys the same"
                " with --set"
            )
        if (text := experiment.splits.text) != expected.splits.text:
            raise InputError(
                f"{first} has the split {expected.splits.text} and {name} {text}; give --split"
            )
    return expected.dataset.name
