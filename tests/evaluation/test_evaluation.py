import time
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, recall_score, top_k_accuracy_score

from hmmface_cli.config.loading import load_config
from hmmface_cli.core import clock, executor
from hmmface_cli.core.arrays import concatenate, gather
from hmmface_cli.evaluation import experiments, reuse, trial
from hmmface_cli.evaluation.judging import without_strangers
from hmmface_cli.evaluation.metrics import verification
from hmmface_cli.evaluation.splits import make_splits
from hmmface_cli.kernels import compilation
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.nearest_pixel import NearestPixel
from tests.evaluation.samples import evaluation, noisy_people

PIXELS = load_config("nearest-pixel", {"image.height": 6, "image.width": 6})
PEOPLE = noisy_people([6, 7, 8, 6, 9, 6, 7, 6], noise=45)


def spend(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


@pytest.mark.parametrize("split", ["first:3", "loo"])
def test_details_agree_with_scikit_learn(split):
    conditions = [file[-5] for file in PEOPLE.files]
    result = evaluation(PIXELS, replace(PEOPLE, conditions=conditions), split=split, metrics=True)
    details, (scores, probes, _, truth) = result.details, result.details.judgement.scores
    answers = scores.argmax(axis=1)
    assert 0.3 < result.accuracy == pytest.approx(np.mean(answers == truth)) != 1
    assert len(probes) == result.probes == result.distinct_probes
    expected = [top_k_accuracy_score(truth, scores, k=rank) for rank in range(1, 8)]
    np.testing.assert_allclose(details.cmc, [*expected, 1])
    rates = [person.rate for person in details.people]
    np.testing.assert_allclose(rates, recall_score(truth, answers, average=None))
    people, counts = details.confusion
    matrix = [[counts[person][answer] for answer in people] for person in people]
    np.testing.assert_equal(matrix, confusion_matrix(truth, answers))
    for condition in details.conditions:
        these = np.array(conditions)[probes] == condition.name
        assert condition.rate == pytest.approx(np.mean((answers == truth)[these]))
    assert details.judgement.verification.area == verification(scores, truth).area


def test_curves_are_means_over_splits():
    evaluator = trial.Evaluator(
        pixels := NearestPixel(PIXELS), PEOPLE, FeatureCache.of(pixels, PEOPLE)
    )
    scores = [
        trial.run_trial(evaluator, s, keep_scores=True).scores
        for s in make_splits("random:3x4", PEOPLE)
    ]
    rates = [verification(each.matrix, each.truth).equal_error_rate for each in scores]
    judgement = evaluation(PIXELS, PEOPLE, split="random:3x4", metrics=True).details.judgement
    assert judgement.verification.equal_error_rate == pytest.approx(np.mean(rates))
    assert (judgement.strangers, judgement.open_set is not None) == (2, True)


def test_strangers_are_not_learnt_from():
    split = make_splits("first:3", PEOPLE)[0]
    held = without_strangers(PEOPLE, split, 3, 0, 0)
    assert len(set(PEOPLE.labels[held.gallery]) | set(PEOPLE.labels[held.background])) == 5
    assert list(held.probes) == list(split.probes)


def test_duplicates_are_counted_apart():
    images = list(PEOPLE.images)
    images[5] = images[0]
    plain = evaluation(PIXELS, PEOPLE, split="first:3")
    result = evaluation(PIXELS, replace(PEOPLE, images=images), split="first:3")
    assert (plain.duplicates, result.duplicates) == (0, 1)
    assert result.accuracy_without_duplicates == (result.trials[0].correct - 1) / (
        result.probes - 1
    )


def test_threads_processes_and_chunks_change_nothing(monkeypatch):
    def figures(**options):
        result = evaluation(PIXELS, PEOPLE, split="random:2x9", **options)
        return result.rates, result.details.cmc.tolist(), result.details.mistakes

    serial = figures()
    monkeypatch.setattr(trial, "SCORES_AT_ONCE", 40)
    assert figures(jobs=3) == serial == figures(jobs=20, metrics=True)
    monkeypatch.setattr(NearestPixel, "memory_budget", 40 * 36 * 4)  # So features go to disk.
    assert figures(jobs=3) == serial
    monkeypatch.setattr(experiments, "TRIALS_WORTH_PROCESSES", 9)
    assert figures(jobs=2) == serial


@pytest.mark.parametrize(("split", "jobs"), [("first:3", 1), ("random:3x4", 4)])
def test_times_include_reused_features_but_no_waiting_or_compiling(monkeypatch, split, jobs):
    describe, fit = NearestPixel.extract, NearestPixel.fit

    def costly_describe(self, images):
        spend(0.001 * len(images))
        return describe(self, images)

    def compiling_fit(self, background):
        time.sleep(0.03)
        with compilation.loading():
            spend(0.03)
        return fit(self, background)

    monkeypatch.setattr(NearestPixel, "extract", costly_describe)
    monkeypatch.setattr(NearestPixel, "fit", compiling_fit)
    result = evaluation(PIXELS, PEOPLE, split=split, jobs=jobs)
    assert 1 <= result.training_ms < 2 and 1 <= result.recognition_ms < 2


def test_work_on_other_threads_is_charged_to_the_caller():
    started = clock.working_clock()
    assert list(executor.parallel_map(spend, [0.01] * 7, 2)) == [None] * 7
    assert clock.working_clock() - started >= 0.07


@pytest.mark.parametrize(
    ("config", "split"),
    [("lbph", "loo"), ("nearest-pixel", "random:3x9"), ("paper", "loo"), ("n-tuple", "loo")],
)
def test_reusing_work_between_splits_changes_no_score(monkeypatch, config, split):
    def scores():
        result = evaluation(load_config(config), PEOPLE.take(range(27)), split=split, metrics=True)
        return result.judgement.scores.matrix, result.judgement.open_set.accepted, result.rates

    enrolled, enroll = [], reuse.enroll
    monkeypatch.setattr(reuse, "enroll", lambda *a: enrolled.append(len(a[4])) or enroll(*a))
    reused = scores()
    monkeypatch.setattr(experiments, "reusing", lambda evaluator, *_: evaluator)
    for ours, plain in zip(reused, scores(), strict=True):
        np.testing.assert_allclose(ours, plain, rtol=1e-5)
    assert 0 < sum(enrolled) < 27 * 26


def test_gathering_equals_concatenating():
    parts = [(np.full((2, width), width), np.arange(2)) for width in (2, 3, 1, 5, 5)]
    np.testing.assert_equal(gather(iter(parts)), concatenate(parts))
