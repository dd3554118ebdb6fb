import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hmmface_cli import Recognizer, evaluate
from hmmface_cli.config.loading import load_config
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.core.arrays import take
from hmmface_cli.datasets.dataset import Dataset, Split
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.model import train
from hmmface_cli.recognizers.recognizer import recognizer_for

SETTINGS = [
    "paper",
    "paper-literal",
    "smoothed",
    "paper model.states=1",
    "paper model.states=60",
    "paper model.topology=ergodic training.algorithm=viterbi",
    "paper model.topology=bakis training.start=clusters model.scoring=viterbi",
    "paper quantization.kind=kmeans quantization.symbols=32 model.smoothing=0.5",
    "paper quantization.levels=50,40,50 model.emission_floor=1e-8 model.smoothing=1.5",
    "paper training.adaptation=map",
    "paper training.refinement=mmi",
    "paper model.emissions=gaussian",
    "gaussian",
    "gaussian model.covariance=full model.tied=components",
    "gaussian training.adaptation=map training.refinement=corrective",
    "gaussian training.images=one-by-one",
    "ergodic-dct",
    "embedded",
    "embedded training.algorithm=baum-welch model.scoring=forward training.refinement=mmi",
    "embedded model.emissions=discrete quantization.symbols=32 model.states=1",
    "p2d-gray",
    "p2d-wavelet",
]


def patterns(people, each=4, contrast=1.0):
    """People who are easy to tell apart: each is a coarse random pattern, with a little noise."""
    rng = np.random.default_rng(0)
    faces = rng.uniform(0, 230, (people, 8, 4)).repeat(8, axis=1).repeat(16, axis=2)
    images = contrast * (faces.repeat(each, axis=0) + rng.uniform(0, 6, (people * each, 64, 64)))
    labels = np.arange(people).repeat(each)
    names = tuple(map(str, range(people)))
    dataset = Dataset("patterns", names, list(images.astype(np.uint8)), labels, ["x"] * len(labels))
    gallery, probes = (
        np.flatnonzero((np.arange(len(labels)) % each == 0) == side) for side in (False, True)
    )
    return dataset, Split(gallery, gallery, probes)


def trained(settings, dataset, split, jobs=1):
    preset, *changes = settings.split()
    recognizer = recognizer_for(load_config(preset, parse_overrides(changes)))
    cache = FeatureCache(recognizer, dataset.images, jobs)
    return train(recognizer, cache, dataset, split, jobs), cache


@pytest.mark.parametrize("settings", SETTINGS)
def test_easy_people_are_recognised_and_aligned(settings):
    dataset, split = patterns(4)
    model, cache = trained(settings, dataset, split)
    assert model.score(cache, split.probes).argmax(axis=1).tolist() == [0, 1, 2, 3]
    probe = cache.take(split.probes[:1])
    own, rival = (
        model.recognizer.align(model.shared, take(model.templates, [person]), probe)
        for person in (0, 1)
    )
    assert own.evidence.shape == own.states.shape == model.recognizer.config.grid
    assert own.evidence.sum() > rival.evidence.sum()


@pytest.mark.parametrize("settings", SETTINGS)
def test_black_images_leave_no_broken_model(settings):
    model, _ = trained(settings, *patterns(2, each=2, contrast=0))
    assert np.isfinite(model.score(FeatureCache(model.recognizer, patterns(1)[0].images))).all()


@pytest.mark.parametrize("settings", ["paper", "gaussian"])
def test_scores_do_not_depend_on_jobs_or_on_keeping_features(settings, monkeypatch):
    dataset, split = patterns(140, each=2)

    def scores(jobs):
        model, cache = trained(settings, dataset, split, jobs)
        return model.score(cache, jobs=jobs)

    serial = scores(1)
    np.testing.assert_array_equal(scores(3), serial)
    each = trained(settings, dataset, split)[1].bytes_per_image
    monkeypatch.setattr(Recognizer, "memory_budget", each * len(split.background))
    np.testing.assert_allclose(scores(2), serial, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("settings", ["paper", "gaussian training.adaptation=map"])
def test_nothing_is_learnt_from_other_probes(settings):
    dataset, split = patterns(4)
    model, cache = trained(settings, dataset, split)
    for probe in split.probes[1:]:
        dataset.images[probe] = 255 - dataset.images[probe]
    other, changed = trained(settings, dataset, split)
    np.testing.assert_array_equal(
        other.score(changed, split.probes)[0], model.score(cache, split.probes)[0]
    )


def test_the_callers_blas_threads_come_back():
    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        trained("gaussian", *patterns(2), jobs=2)
        assert threadpool_info() == before


@pytest.mark.parametrize(
    ("preset", "split", "lowest", "highest"),
    [
        ("paper", "random:5x10", 0.93, 0.98),
        ("paper-literal", "random:5x3", 0.5, 0.8),
        ("smoothed", "random:5x10", 0.96, 1),
        ("gaussian", "random:5x3", 0.92, 1),
        ("embedded", "first:5", 0.98, 1),
    ],
)
def test_accuracy_on_real_orl(orl, preset, split, lowest, highest):
    assert lowest <= evaluate(orl, load_config(preset), split=split).accuracy <= highest
