"""The tables of docs/segmentation.md: `python -m tools.benchmarks.segmentation heads`, etc."""

from itertools import product
from typing import get_args

import numpy as np
import PIL.Image

from hmmface_cli import evaluate
from hmmface_cli.config.loading import load_config
from hmmface_cli.config.segmentation import HEAD, LIPS, ColourSpace, HeadConfig
from hmmface_cli.datasets.arrays import dataset_from_arrays
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io.pixels import to_grey
from hmmface_cli.preprocessing.starts import detected_mouths
from hmmface_cli.segmentation.drawing import clutter, photograph
from hmmface_cli.segmentation.head import find_head
from hmmface_cli.segmentation.lip_tracking import LipTracker
from hmmface_cli.segmentation.lips import find_lips
from tools import labelled_faces as cases
from tools.benchmarks.tables import print_row
from tools.labelled_faces import DLIB_OUTER_LIP, FEATURES, OUTER_LIP, Marked, overlap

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


def lip_finders(config=LIPS):
    """From a box and from nothing, with the detector and then without."""

    def finder(boxed, detect):
        def find(image, box):
            mouth = find_lips(image, box if boxed else None, config, detect(image))
            return mouth and mouth.outer

        return find

    return [finder(boxed, way) for way in (detected_mouths, lambda _: ()) for boxed in (1, 0)]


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


def lips(name, photos, outline=OUTER_LIP):
    for label, marked in ((name, photos), (f"{name}, grey", list(map(in_grey, photos)))):
        row(label, *(lip_overlap(marked, find, 1, outline) for find in lip_finders()))


def clips(marked_clips):
    overlaps = []
    for frames in marked_clips:
        track = LipTracker(find_corners=detected_mouths)
        for image, points in frames:
            mouth, truth = track(image), cases.polygon_mask(points[DLIB_OUTER_LIP], image.shape)
            overlaps.append(overlap(mouth.outer.mask(truth.shape), truth) if mouth else 0.0)
    row(f"GRID, {len(overlaps)} frames: mean and least overlap", np.mean(overlaps), min(overlaps))


def cropping(data, presets):
    """Recognition rates with and without `image.crop: head`."""
    photos, random = cases.imm(data), np.random.default_rng(0)
    people = [path.name[:2] for path in sorted((data / "imm").glob("*.jpg"))]
    crops = [cases.off_centre(photo, random) for photo in photos]
    datasets = {"yale-original": load_dataset("yale-original", colour=True)}
    for name, marked in (("imm", photos), ("imm, off centre", crops)):
        datasets[name] = dataset_from_arrays([each.image for each in marked], people, colour=True)
    row("Database", "Split", "Preset", "Whole image", "Head")
    for (name, dataset), preset, split in product(datasets.items(), presets, SPLITS):
        configs = (load_config(preset, {"image.crop": crop}) for crop in ("none", "head"))
        rates = (evaluate(dataset, config, split=split).accuracy for config in configs)
        row(name, split, preset, *(f"{rate:.1%}" for rate in rates))


def all_lips(data):
    row("Lips", "Detector, box", "Detector, no box", "Box", "No box")
    lips("IMM", cases.imm(data))
    lips("CUHK, not tuned on", cases.cuhk(data)[1::2], DLIB_OUTER_LIP)
    clips(cases.grid(data))
