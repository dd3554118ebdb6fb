"""How every benchmark measures a rate and prints a row."""

from hmmface_cli.api.session import Session
from hmmface_cli.config.loading import load_config
from hmmface_cli.evaluation.experiments import Workers


def result(settings, dataset, *, split=None, seed=0, jobs=1, metrics=False, strangers=None):
    """`settings` is a preset and its changes, such as "paper model.states=5"."""
    session = Session(Workers(jobs), seed, split)
    experiment = session.experiment(dataset, load_config(settings))
    return session.evaluations("", [experiment], metrics, strangers)[0]


def print_row(*cells):
    print("|", *(f"{cell} |" for cell in cells), flush=True)


def print_rates(label, fractions, digits=1):
    print_row(label, *(f"{100 * fraction:.{digits}f}" for fraction in fractions))
