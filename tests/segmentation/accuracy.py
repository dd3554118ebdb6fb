"""The tables of docs/segmentation.md: `python -m tools.benchmarks.segmentation accuracy`."""

from itertools import product
from typing import get_args

import numpy as np
import PIL.Image

from hmmface_cli import evaluate
from hmmface_cli.config.loading import load_config
from hmmface_cli.config.segmentation import HEAD, LIPS, ColourSpace, HeadConfig, LipsConfig
from hmmface_cli.datasets.arrays import dataset_from_arrays
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.segmentation.head import find_head
from hmmface_cli.segmentation.lip_tracking import LipTracker
from hmmface_cli.segmentation.lips import find_lips
from tests.segmentation import cases
from tests.segmentation.cases import FEATURES, INNER_LIP, OUTER_LIP, Marked, overlap
from tests.segmentation.drawing import SKIN_TONES, clutter, photograph
from tools.benchmarks.tables import print_row

DRAWS = 3
SPLITS = ("random:1x10", "random:5x10")


def row(*cells):
    print_row(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in cells))


def found_by(config):
    return lambda image: (head := find_head(image, config)) and head.ellipse


def held(photos, find, features=FEATURES):
    hits = sum(cases.holds_face(find(photo.image), photo.landmarks, features) for photo in photos)
    return f"{hits}/{len(photos)}"


def face_overlap(labelled, find):
    masks = (((oval := find(image)) and oval.mask(face.shape), face) for image, face in labelled)
    return np.mean([0 if mask is None else overlap(mask, face) for mask, face in masks])


def lip_overlap(photos, find, draws=DRAWS, outline=OUTER_LIP):
    random, overlaps = np.random.default_rng(0), []
    for image, landmarks in photos:
        truth = cases.polygon_mask(landmarks[outline], image.shape)
        for _ in range(draws):
            lips = find(image, cases.rough_lip_box(landmarks[outline], random))
            overlaps.append(overlap(lips.mask(truth.shape), truth) if lips else 0)
    return np.mean(overlaps)


def outer_lips(config):
    return lambda image, box: (mouth := find_lips(image, box, config)) and mouth.outer


def darken(photo):
    return photo._replace(image=photograph(photo.image * (0.42, 0.36, 0.33)))


def in_clutter(photo, scale, random):
    """The photo, scaled, anywhere in a scene of 800×600."""
    scene = photograph(clutter(random, 600, 800))
    size = np.rint(np.multiply(photo.image.shape[1::-1], scale)).astype(int)
    x, y = random.integers(0, (800, 600) - size)
    part = PIL.Image.fromarray(photo.image).convert("RGB").resize(tuple(size))
    scene[y : y + size[1], x : x + size[0]] = part
    return Marked(scene, photo.landmarks * size / photo.image.shape[1::-1] + (x, y))


def in_grey(photo):
    return photo._replace(image=to_grey(photo.image))


def alterations(random):
    """Ways to make a photo harder. IMM's wall is bright and grey, which marks it out."""

    def with_wall(photo, wall):
        image = photo.image
        is_wall = (np.ptp(image, axis=2) < 20) & (image[..., 2] > 110)
        return photo._replace(image=np.where(is_wall[..., None], photograph(wall), image))

    def cropped(change):
        return lambda photo: cases.off_centre(change(photo), random)

    return {
        "Grey": cropped(in_grey),
        "Darkened": cropped(darken),
        "Blue light": cropped(
            lambda photo: photo._replace(image=photograph(photo.image * (0.7, 0.9, 1.1)))
        ),
        "Cluttered wall": cropped(lambda photo: with_wall(photo, clutter(random, 600, 800))),
        "Skin-coloured wall": cropped(
            lambda photo: with_wall(photo, np.full((600, 800, 3), (190, 135, 110)))
        ),
        "Small, in clutter": lambda photo: in_clutter(photo, 0.25, random),
    }


def heads(photos, labelled):
    random = np.random.default_rng(0)
    crops = [cases.off_centre(photo, random) for photo in photos for _ in range(DRAWS)]
    row("Heads", "IMM, off centre", "FASSEG overlap")
    finders = {space: found_by(HeadConfig(colour_space=space)) for space in get_args(ColourSpace)}
    finders |= {
        f"start={start}": found_by(HeadConfig(start=start)) for start in ("colour", "layout")
    }
    finders["The start, unfitted"] = lambda image: (head := find_head(image)) and head.start
    for name, find in (finders | {"Fixed centred ellipse": cases.centred}).items():
        row(name, held(crops, find), face_overlap(labelled, find))
    row("GrabCut", "", np.mean([overlap(cases.grabcut(image), face) for image, face in labelled]))
    row("IMM, altered", "Default", "start=colour")
    for name, alter in alterations(random).items():
        altered = list(map(alter, photos))
        row(name, held(altered, found_by(HEAD)), held(altered, finders["start=colour"]))


def lips(photos):
    darkened = [darken(photo) for photo in photos]
    row("Lips", "IMM overlap", "Darkened")
    row("The start, unfitted", lip_overlap(photos, lambda image, box: box))
    for space in get_args(ColourSpace):
        find = outer_lips(LipsConfig(colour_space=space))
        row(space, lip_overlap(photos, find), lip_overlap(darkened, find))
    row("From the head", lip_overlap(photos, lambda image, _: outer_lips(LIPS)(image, None), 1))
    closed = [each for each in photos if inner_gap(each.landmarks) < 0.05]
    opened = sum(bool((mouth := find_lips(each.image)) and mouth.inner) for each in closed)
    row("Closed mouths taken for open", f"{opened}/{len(closed)}")


def inner_gap(landmarks):
    """The opening's mean height over the mouth's width."""
    x, y = landmarks[INNER_LIP].T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    return area / np.ptp(landmarks[OUTER_LIP, 0]) ** 2


def drawn():
    for variances in ((100, 10), (10, 100)):
        hits = sum(cases.rectangle_error(seed, *variances) <= 2 for seed in range(100))
        row(f"Rectangle within 2 pixels, variances {variances}", f"{hits}/100")
    scenes = (photograph(clutter(np.random.default_rng(seed), 300, 400)) for seed in range(100))
    row("Drawn clutter taken for a head", f"{sum(bool(find_head(each)) for each in scenes)}/100")
    overlaps = []
    for seed, skin in enumerate(SKIN_TONES):
        track = LipTracker()
        for image, _, outer, _ in cases.talking_face(75, skin=skin, seed=seed):
            mouth, truth = track(image), outer.mask(image.shape)
            overlaps.append(overlap(mouth.outer.mask(truth.shape), truth) if mouth else 0.0)
    row("Drawn talking faces: mean and least overlap", np.mean(overlaps), min(overlaps))


def cropping(data, presets):
    """Recognition rates with and without `image.crop: head`."""
    photos, random = cases.imm(data), np.random.default_rng(0)
    people = [path.name[:2] for path in sorted((data / "imm").glob("*.jpg"))]
    crops = [cases.off_centre(photo, random) for photo in photos]
    datasets = {"yale-original": load_dataset("yale-original", colour=True)}
    for name, marked in (("imm", photos), ("imm, off centre", crops)):
        datasets[name] = dataset_from_arrays([each.image for each in marked], people, colour=True)
    row("Database", "Split", "Preset", "Whole image", "Head")
    for (name, dataset), preset, split in product(datasets.listing(), presets, SPLITS):
        configs = (load_config(preset, {"image.crop": crop}) for crop in ("none", "head"))
        rates = (evaluate(dataset, config, split=split).accuracy for config in configs)
        row(name, split, preset, *(f"{rate:.1%}" for rate in rates))


def main(data):
    drawn()
    photos = cases.imm(data)
    lips(photos)
    heads(photos, list(cases.fasseg(data)))
