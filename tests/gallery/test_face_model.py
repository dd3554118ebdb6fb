"""Every method can be saved, enrolled in, forgotten from and explained."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hmmface_cli import InputError, dataset_from_arrays, load_model, save_model, train, update_model
from hmmface_cli.core.arrays import leaves
from hmmface_cli.gallery.explanation import explain
from tests.models.make import CONFIGS, faces

every_method = pytest.mark.parametrize("name", CONFIGS)


@cache
def trained(name):
    return train(faces(5, 3, paired=CONFIGS[name].dataset.paired), CONFIGS[name])


@pytest.fixture(scope="module")
def others():
    """Three images each of two people whom no model knows."""
    return faces(2, 3, seed=1).images


@every_method
def test_a_saved_model_is_the_same_model(name, others, tmp_path):
    model = trained(name).enroll("ada", others[:2])
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.identify(others, top=9) == model.identify(others, top=9)
    for field in (
        "config",
        "digests",
        "enrolled_images",
        "finder",
        "preset",
        "synthetic",
        "changes",
    ):
        assert getattr(loaded, field) == getattr(model, field)
    trees = [
        leaves((each.gallery.model.shared, each.gallery.model.templates))
        for each in (loaded, model)
    ]
    assert all(new.dtype == old.dtype for new, old in zip(*trees, strict=True))


@every_method
def test_enrolling_and_undoing_it_change_nobody_else(name, others):
    model = trained(name)
    before = model.score(others)
    close = {"atol": 1e-4 * before.std(), "rtol": 1e-5}
    grown = model.enroll("ada", others[:2]).enroll("bo", others[3:5])
    assert grown.people == (*model.people, "ada", "bo")
    np.testing.assert_allclose(grown.score(others)[:, :5], before, **close)
    restored = grown.forget("ada").forget("bo")
    np.testing.assert_allclose(restored.score(others), before, **close)
    assert restored.digests == model.digests


@every_method
def test_forgetting_leaves_the_very_file_of_a_model_that_never_knew_them(name, others, tmp_path):
    everybody = faces(5, 3, paired=CONFIGS[name].dataset.paired)
    rest = replace(everybody, protocol=None).take(np.flatnonzero(everybody.labels < 4))
    never = train(replace(rest, people=rest.people[:4]), CONFIGS[name]).enroll("ada", others[:3])
    save_model(trained(name).enroll("ada", others[:3]), tmp_path / "forgotten")
    same = {"changes": 1, "finder": never.finder}  # The framing is a median over the pictures.
    if not never.gallery.model.recognizer.learns:  # Then it is not calibrated again.
        kept = {"calibration": never.gallery.calibration, "floors": never.gallery.floors}
        forgotten = load_model(tmp_path / "forgotten").forget("p5").gallery
        same["gallery"] = replace(forgotten, **kept)
    update_model(tmp_path / "forgotten", lambda model: replace(model.forget("p5"), **same))
    save_model(never, tmp_path / "never")
    assert (tmp_path / "forgotten").read_bytes() == (tmp_path / "never").read_bytes()


def test_newcomers_are_trained_on_when_nobody_else_is_left(others):
    model = train(faces(1, 3), "lbph").enroll("ada", others[:2]).forget("p1")
    assert model.identify(others[0])[0].person == "ada"


@every_method
def test_more_images_of_a_person_add_a_template(name, others):
    once = trained(name).enroll("ada", others[:2])
    twice = once.enroll("ada", others[3:5])
    apart = once.enroll("bo", others[3:5]).score(others)
    assert twice.people == once.people
    np.testing.assert_allclose(
        twice.score(others)[:, 5], apart[:, 5:].max(axis=1), atol=1e-4 * apart.std(), rtol=1e-5
    )


@every_method
def test_an_explanation_has_a_gain_for_each_pixel(name, others):
    model = trained(name)
    (match,) = model.identify(others[0], top=2)
    _, face, alignment, gain = explain(model.gallery, others[0], match)
    assert gain.by_pixel.shape == gain.image.shape
    assert np.isfinite(gain.by_pixel).all() and gain.by_pixel.any()
    assert gain.by_covering == (alignment is None)
    assert face.ndim == 2


def test_the_gains_of_the_adapted_model_add_up_to_the_lead(others):
    model = trained("adapted")
    (match,) = model.identify(others[0], top=2)
    lead = match.score - match.candidates[1].score
    assert explain(model.gallery, others[0], match).gain.by_pixel.sum() == pytest.approx(
        lead, abs=1e-4
    )


def test_covering_finds_the_one_patch_in_which_two_people_differ():
    images = np.full((2, 16, 16), 100, np.uint8)
    images[0, 4:6, 8:10] = [[0, 200], [200, 0]]
    config = {"method": "nearest-pixel", "image": {"height": 16, "width": 16}}
    model = train(dataset_from_arrays(images, ["marked", "plain"]), config)
    (match,) = model.identify(images[0], top=2, closed_set=True)
    gains = explain(model.gallery, images[0], match).gain.by_pixel
    np.testing.assert_array_equal(gains > 1e-3, images[0] != 100)


def test_an_enrolment_can_be_repeated(others):
    model = trained("paper").enroll("Zoe\u0308 ", others[:2])
    assert model.people[-1] == "Zo\u00eb"
    assert model.enroll("Zo\u00eb", [others[1], others[0], others[0]]) is model
    assert model.forget("Zoe\u0308").enroll("Zo\u00eb", others[:2]).people == model.people


def test_many_images_are_enrolled_in_batches_of_the_usual_size(others):
    assert np.bincount(trained("paper").enroll("ada", others).gallery.model.owners)[-1] == 2


def test_a_probe_scores_the_same_alone_and_on_any_number_of_threads(others):
    model = trained("paper")
    together = model.score(others * 100, jobs=2)
    np.testing.assert_array_equal(together, model.score(others * 100))
    np.testing.assert_allclose(model.score(others[1]), together[1:2], rtol=1e-5)
    assert model.identify([]) == []


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda model, image: model.forget("P1"), "nobody named P1; did you mean p1"),
        (lambda model, image: model.verify("ada", image), "nobody named ada"),
        (lambda model, image: model.enroll(" ", image), "needs a person's name"),
        (lambda model, image: model.enroll("ada", []), "at least one image"),
        (lambda model, image: model.enroll("P1", image), "model's p1 only in letter case"),
        (lambda model, image: model.enroll("ada", [image, image * 0]), "image 2 shows no face"),
        (lambda model, image: model.enroll("a", image).enroll("b", image), "already enrolled as a"),
        (lambda model, image: model.identify([image] * 600 + [image[0]]), "image 601: expected"),
        (lambda model, image: model.identify(image, top=0), "at least 1"),
        (lambda model, image: model.identify(image, false_accept_rate=5), "0.01 for 1%"),
        (lambda model, image: model.identify(image, threshold=np.nan), "finite"),
        (lambda model, image: model.identify(image, threshold=0, closed_set=True), "neither"),
        (
            lambda model, image: model.verify("p1", image, threshold=0, false_accept_rate=0.1),
            "both",
        ),
    ],
)
def test_misuse_is_named(use, message, others):
    with pytest.raises(InputError, match=message):
        use(trained("paper"), others[0])


def test_a_blank_image_is_nobody_whatever_its_score():
    model, noise = trained("paper"), np.random.default_rng(0).normal(size=(240, 320))
    slope = np.add.outer(np.arange(240.0), np.arange(320.0)) / 4
    blanks = [np.zeros((1, 1)), np.full((9, 9, 3), 255), abs(8 + 3 * noise), 60 + slope + noise]
    matches = model.identify(blanks, threshold=-1e9)
    assert [(match.person, match.blank) for match in matches] == [(None, True)] * 4
    assert not model.verify("p1", blanks[1], threshold=-1e9).accepted
    assert model.identify(blanks[1], closed_set=True)[0].person


def test_a_face_is_no_blank_however_faint(orl):
    faint = [image.astype(np.uint16) // 3 + 30_000 for image in orl.images[::10]]
    model = train(orl.take(range(0, 400, 10)), "nearest-pixel")
    assert np.mean([match.blank for match in model.identify([*orl.images, *faint])]) < 0.01


def test_the_last_person_is_not_forgotten():
    with pytest.raises(InputError, match="only person left"):
        train(faces(1, 2), "paper").forget("p1")
