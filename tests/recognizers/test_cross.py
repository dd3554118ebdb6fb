import tracemalloc
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from hmmface_cli import save_model, train
from hmmface_cli.config.loading import load_config
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.preprocessing.resizing import resize
from hmmface_cli.recognizers.cross.paired import pairs
from hmmface_cli.recognizers.samples import Samples, at_most
from tests.recognizers.bench import Bench, dataset_of

METHODS = ["cross-cca", "cross-synthesis", "cross-best"]
VARIANTS = [
    ("cross-cca", {"features": "pixels", "image.height": 20, "image.width": 16}),
    ("cross-cca", {"patches.size": 0}),
    ("cross-synthesis", {"towards": "probe"}),
    ("cross-synthesis", {"patches.size": 0}),
    ("cross-synthesis", {"recognizer": "nearest-pixel"}),
]
CHANGES = {
    "inverted": lambda faces: 255 - faces,
    "thermal": lambda faces: resize(resize(255 * (1 - faces / 255) ** 2, 28, 23), 112, 92),
    "depth": lambda faces: 100 + resize(faces, 40, 40) / 20,
}
BACKGROUND, GALLERY, PROBES = np.arange(48), np.arange(48, 80, 2), np.arange(49, 80, 2)


def save(path, pixels):
    PIL.Image.fromarray(pixels).save(path)


def paired(orl, change="inverted"):
    """One photograph of each person, each followed by its copy in a made-up modality."""
    faces = np.array(orl.images[::10], np.float32)
    images = [image for pair in zip(faces, CHANGES[change](faces), strict=True) for image in pair]
    return dataset_of(images, np.arange(80) // 2, np.arange(80) % 2)


@pytest.fixture(scope="module")
def folder(orl, tmp_path_factory):
    """24 people in visible light and, in 16 bits, in a made-up modality."""
    root = tmp_path_factory.mktemp("paired")
    for name in ("visible", "thermal"):
        (root / name).mkdir()
    for person, face in enumerate(orl.images[:240:10]):
        save(root / "visible" / f"p{person}.png", face)
        save(root / "thermal" / f"p{person}.png", 30_000 - 9 * face.astype(np.uint16))
    return root


@pytest.mark.parametrize(("method", "least"), [*zip(METHODS, [0.9, 0.9, 0.99], strict=True)])
def test_real_sketches_of_the_training_people(data, method, least):
    """The test people are left for the report, so that no change is steered by them."""
    cuhk = load_dataset("cuhk")
    images, bench = cuhk.protocol.background, Bench(method, cuhk)
    held_out = np.isin(cuhk.labels[images], np.unique(cuhk.labels[images])[::2])
    gallery, probes = (images[held_out & (cuhk.modalities[images] == side)] for side in (0, 1))
    assert bench.rate(bench.train(gallery, images[~held_out]), probes) >= least


def test_direct_matching_fails_on_inverted_contrast(orl):
    bench = Bench("nearest-pixel", paired(orl))
    assert bench.rate(bench.train(GALLERY), PROBES) == 0


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("change", CHANGES)
def test_matches_people_who_are_not_in_the_background(orl, method, change):
    bench = Bench(method, paired(orl, change))
    assert bench.rate(bench.train(GALLERY, BACKGROUND), PROBES) == 1


@pytest.mark.parametrize("method", METHODS[:2])
@pytest.mark.parametrize("side", [0, 1], ids=["gallery", "probes"])
def test_depth_in_millimetres_at_any_distance_scores_as_the_full_range_does(orl, method, side):
    full = paired(orl)
    distances = np.random.default_rng(0).uniform(600, 1000, 80).astype(np.float32)
    images = [
        (distance + image / 2) / 257 if modality == side else image
        for image, modality, distance in zip(full.images, full.modalities, distances, strict=True)
    ]
    benches = [Bench(method, each) for each in (full, replace(full, images=images))]
    wide, narrow = (bench.score(bench.train(GALLERY, BACKGROUND), PROBES) for bench in benches)
    assert np.corrcoef(wide.ravel(), narrow.ravel())[0, 1] > 0.98


def test_synthesis_feeds_a_fusion_that_enrols_one_image(orl):
    bench = Bench("cross-synthesis", paired(orl), {"recognizer": "fusion"})
    model = bench.enroll(bench.train(GALLERY[:3], BACKGROUND[:12]), GALLERY[3:4])
    assert bench.rate(model, PROBES[:4]) == 1


@pytest.mark.parametrize(("method", "settings"), VARIANTS)
def test_each_variant_matches(orl, method, settings):
    bench = Bench(method, paired(orl), settings)
    assert bench.rate(bench.train(GALLERY, BACKGROUND), PROBES) >= 14 / 16


@pytest.mark.parametrize(("method", "settings"), [VARIANTS[0], VARIANTS[2], VARIANTS[4]])
def test_a_gallery_may_hold_either_modality(orl, method, settings):
    bench = Bench(method, paired(orl), settings)
    mixed = np.concatenate([GALLERY[:8], PROBES[8:]])
    assert bench.rate(bench.train(mixed, BACKGROUND), PROBES) == 1


@pytest.mark.parametrize("method", METHODS)
def test_no_probe_or_person_changes_another_score(orl, method):
    bench = Bench(method, paired(orl))
    model = bench.train(GALLERY[:3], BACKGROUND)
    everyone = bench.score(bench.enroll(model, GALLERY[3:]), PROBES)
    assert bench.score(model, PROBES[:1]) == pytest.approx(everyone[:1, :3], abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_runs_on_one_modality(orl, method):
    bench, images = Bench(method, dataset_of(orl.images[:100], orl.labels[:100])), np.arange(100)
    assert bench.rate(bench.train(images[images % 10 < 5]), images[images % 10 >= 5]) >= 0.9


@pytest.mark.parametrize("method", METHODS)
def test_refuses_a_background_without_pairs(orl, method):
    with pytest.raises(InputError, match=r"dataset\.background: .* both modalities"):
        Bench(method, paired(orl)).train(GALLERY)


def test_flat_images_are_scored_or_refused():
    flat = dataset_of(np.full((8, 9, 9), 7, np.uint8), np.arange(8) // 2, np.arange(8) % 2)
    bench = Bench("cross-synthesis", flat)
    assert np.isfinite(bench.score(bench.train([4, 6], np.arange(4)), [5, 7])).all()
    with pytest.raises(InputError, match="images that differ"):
        Bench("cross-cca", flat).train([4, 6], np.arange(4))


def test_a_large_background_keeps_both_modalities_of_its_people():
    images = np.arange(2000)
    _, labels, modalities = at_most(Samples(images, images // 20, images // 10 % 2), 80)
    assert np.bincount(2 * labels + modalities).tolist() == [2] * 40


def test_pairs_use_every_image_of_people_who_have_both_modalities():
    labels, modalities = np.array([0, 0, 0, 1, 2, 2, 2, 2]), np.array([0, 1, 1, 0, 1, 1, 0, 0])
    found = pairs(Samples(None, labels, modalities), 99)
    assert np.transpose(found).tolist() == [[0, 1], [0, 2], [6, 4], [7, 5]]
    assert len(pairs(Samples(None, labels, modalities), 3)[0]) == 2


@pytest.mark.parametrize(
    ("method", "settings"), [("cross-cca", {"features": "pixels"}), ("cross-synthesis", {})]
)
def test_the_whole_face_needs_no_matrix_of_pixels_by_pixels(orl, method, settings):
    sizes = {"patches.size": 0, "image.height": 160, "image.width": 128}
    bench = Bench(method, paired(orl), settings | sizes)
    tracemalloc.start()
    bench.score(bench.train(GALLERY, BACKGROUND), PROBES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (160 * 128) ** 2 / 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"patches.step": 7}, "patches.step: .* gaps"),
        ({"patches.size": 30, "patches.step": 1}, "over the limit"),
        ({"recognizer": "eigenface"}, "did you mean eigenfaces"),
    ],
)
def test_impossible_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        load_config("cross-synthesis", settings)


@pytest.mark.parametrize("method", METHODS)
def test_the_commands_work_on_a_folder_of_two_modalities(hmmface, folder, tmp_path, method):
    chosen = ["--db", folder, "-c", method]
    assert (
        hmmface("eval", *chosen, "--set", "dataset.probe=visible", "--json").json["accuracy"] == 1
    )
    assert hmmface("train", *chosen, "-o", tmp_path / "m.hmmface").status == 0
    found = hmmface("identify", tmp_path / "m.hmmface", folder / "thermal" / "p3.png", "--json")
    assert found.json["results"][0]["person"] == "p3"


@pytest.fixture(scope="module")
def synthesizer(folder, tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "m.hmmface"
    save_model(train(folder, "cross-synthesis", closed_set=True), model)
    return model


def test_a_synthesised_picture_looks_like_the_other_modality(hmmface, synthesizer, orl, tmp_path):
    stranger = orl.images[-1]
    save(tmp_path / "new.bmp", 255 - stranger)
    command = "synthesize", synthesizer, tmp_path / "new.bmp", "--out", tmp_path / "out"
    assert hmmface(*command, "--json").json["results"][0]["picture"] == str(
        tmp_path / "out/new.png"
    )
    picture = np.array(PIL.Image.open(tmp_path / "out/new.png"))
    assert np.corrcoef(picture.ravel(), resize(stranger, *picture.shape).ravel())[0, 1] > 0.95
    assert "--force" in hmmface(*command).err
    assert hmmface(*command, "--force").status == 0


def test_a_narrow_range_is_synthesised_in_16_bits(hmmface, folder, orl, tmp_path):
    config = load_config("cross-synthesis", {"towards": "probe"})
    save_model(train(folder, config, closed_set=True), tmp_path / "m.hmmface")
    hmmface("synthesize", tmp_path / "m.hmmface", folder / "visible/p1.png", "--out", tmp_path)
    picture = np.array(PIL.Image.open(tmp_path / "p1.png"), float)
    expected = 30_000 - 9 * resize(orl.images[10], *picture.shape)
    assert np.corrcoef(picture.ravel(), expected.ravel())[0, 1] > 0.95
    assert picture.mean() == pytest.approx(expected.mean(), rel=0.02)


def test_synthesis_loses_no_file(hmmface, synthesizer, orl, tmp_path):
    faces, out = tmp_path / "faces", tmp_path / "out"
    (faces / "more").mkdir(parents=True)
    for name in ("a.png", "a.bmp", "more/a.png"):
        save(faces / name, orl.images[0])
    assert hmmface("synthesize", synthesizer, faces, "--out", out).status == 0
    assert len(list(out.rglob("*.png"))) == 3
    refusal = hmmface("synthesize", synthesizer, faces / "a.png", "--out", faces, "--force")
    assert (refusal.status, "this is an input" in refusal.err) == (2, True)
    assert hmmface("synthesize", synthesizer, faces, "--out", faces / "a.bmp").status == 2
    assert hmmface("synthesize", synthesizer, faces, "--out", faces / "a.bmp/below").status == 2


@pytest.mark.parametrize(
    ("method", "message"), [("hog", "makes no pictures"), ("cross-synthesis", "one modality")]
)
def test_only_a_paired_synthesis_model_makes_pictures(hmmface, folder, tmp_path, method, message):
    model, few = tmp_path / "m.hmmface", ["--set", "dataset={people: 3}"]
    assert hmmface("train", "--db", "demo", "-c", method, *few, "-o", model).status == 0
    assert message in hmmface("synthesize", model, folder, "--out", tmp_path).err
