import pickle

from hmmface_cli.config.loading import load_config
from hmmface_cli.evaluation.bench import Bench, Case
from hmmface_cli.evaluation.crew import TASKS_WORTH_A_PROCESS, crew_of
from hmmface_cli.evaluation.splits import make_splits
from tests.evaluation.samples import noisy_people


def counts(findings):
    return [(each.case, each.split, each.run.correct, each.validated) for each in findings]


def test_a_copy_finds_the_same_and_its_loss_loses_nothing():
    people = noisy_people([6] * 8)
    bench = Bench([Case(load_config("nearest-pixel"), people, make_splits("all:4", people), 2)])
    size, tasks = len(pickle.dumps(bench)), bench.tasks()
    expected = counts(bench.run(tasks))
    assert len(pickle.dumps(bench)) == size, "cache must not travel"
    with crew_of(bench, 2, TASKS_WORTH_A_PROCESS) as crew:
        own, copy = crew.idle.get(), crew.idle.get(timeout=120)
        assert counts(copy.run(tasks)) == expected
        copy.stop()
        crew.idle.put(copy)
        crew.idle.put(own)
        assert counts(crew.run(tasks)) == expected
        assert crew.idle.qsize() == 1
