"""How every benchmark measures a rate and prints a row."""

from hmmface_cli.config.loading import load_config
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.evaluation.evaluation import evaluate


def result(settings, dataset, **options):
    """`settings` is a preset and its changes, such as "paper model.states=5"."""
    preset, *changes = settings.split()
    return evaluate(load_config(preset, parse_overrides(changes)), dataset, **options)


def print_row(*cells):
    print("|", *(f"{cell} |" for cell in cells), flush=True)


def print_rates(label, fractions, digits=1):
    print_row(label, *(f"{100 * fraction:.{digits}f}" for fraction in fractions))
