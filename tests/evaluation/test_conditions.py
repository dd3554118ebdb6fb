"""Degraded probes, and another database as background."""

import numpy as np
import pytest

from hmmface_cli import InputError, compare, evaluate, load_config, sweep
from hmmface_cli.config.degrade import DegradeConfig
from hmmface_cli.evaluation import background
from hmmface_cli.preprocessing.degradation import degrade, degraded
from hmmface_cli.recognizers.eigenfaces import Eigenfaces
from tests.evaluation.samples import evaluation, noisy_people

SMALL = {"image.height": 6, "image.width": 6}
PIXELS, EIGENFACES = (load_config(name, SMALL) for name in ("nearest-pixel", "eigenfaces"))
PEOPLE, OTHERS = (noisy_people([6] * 10, noise=25, seed=seed) for seed in (0, 1))
GREY = np.full((60, 40), 100, np.uint8)


def changed(image, **settings):
    return degrade(image, DegradeConfig(**settings), np.random.default_rng(0))


def test_each_degradation_has_its_stated_size():
    assert np.mean(changed(GREY, occlusion=0.25) == 0) == 0.25
    assert changed(GREY, noise=10).std() == pytest.approx(10, rel=0.05)
    assert changed(GREY, resolution=12).shape == (12, 8)
    assert (changed(GREY, rotation=30, blur=2, resolution=90) == GREY).all()
    point = np.zeros((41, 41), np.float32)
    point[20, 20] = 255
    assert changed(point, blur=3).sum(0) @ np.arange(-20, 21) ** 2 / 255 == pytest.approx(9, 0.05)
    face = changed(GREY[:40], noise=40)
    assert (changed(face, rotation=90) == np.rot90(face)).all()
    errors = [np.abs(changed(face, jpeg=quality) - 1.0 * face).mean() for quality in (5, 95)]
    assert errors[0] > 5 * errors[1] > 0


def test_colour_and_grey_are_degraded_alike():
    settings = {"rotation": 10, "occlusion": 0.1, "blur": 1, "resolution": 30, "noise": 9}
    colour = changed(np.dstack([GREY] * 3), **settings)
    assert (colour == changed(GREY, **settings)[..., None]).all()


def test_only_probes_are_degraded_and_the_seed_decides_how():
    config = load_config(PIXELS, {"degrade.noise": 60})
    scores, probes, *_ = evaluation(config, PEOPLE, split="first:1", metrics=True).judgement.scores
    noisy = [np.array(list(degraded(PEOPLE, config.degrade, seed).images)) for seed in (0, 1)]
    gallery = np.array(PEOPLE.images[::6], float)
    distances = np.linalg.norm(noisy[0][probes, None] - gallery, axis=(2, 3))
    np.testing.assert_allclose(scores, -distances, rtol=1e-5)
    assert (noisy[0] != noisy[1]).any()


def test_a_sweep_draws_a_curve_for_each_method_and_picks_no_winner():
    results = sweep(PEOPLE, {"degrade.noise": [0, 90]}, [PIXELS, EIGENFACES], split="first:3")
    (chart,) = results.report.plots
    assert [series.label for series in chart.series] == ["nearest-pixel", "eigenfaces"]
    alone = evaluate(PEOPLE, PIXELS, split="first:3", overrides={"degrade.noise": 90}).accuracy
    assert chart.series[0].y[0] > chart.series[0].y[1] == alone
    assert results.document["winners"] == []


def test_a_background_is_fitted_once_and_then_read_from_the_cache(tmp_path, monkeypatch):
    sizes, fit = [], Eigenfaces.fit
    monkeypatch.setattr(background, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(background, "pack_plugins", lambda: None)
    monkeypatch.setattr(Eigenfaces, "fit", lambda *a: sizes.append(len(a[1].labels)) or fit(*a))

    def rate(**overrides):
        options = {"split": "random:1x3", "background": OTHERS, "overrides": overrides}
        return evaluate(PEOPLE, EIGENFACES, **options).accuracy

    assert rate() == rate() > rate(components=1) and sizes == [60, 60]
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes()[:-99])
    assert rate() > 0.8 and len(sizes) == 3


def test_a_background_may_not_hold_probes():
    with pytest.raises(InputError, match="holds 10 of the images that are tested"):
        compare(PEOPLE, [PIXELS, EIGENFACES], background=PEOPLE)


def test_nor_may_it_hold_them_cropped_otherwise(data):
    with pytest.raises(InputError, match="of the images that are tested"):
        evaluate("yale", "lbph", background="yale-original")
