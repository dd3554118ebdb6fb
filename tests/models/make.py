"""Make the small models that later versions must still open: `python -m tests.models.make`.

They are trained on `demo`. Each format version has a folder, which stays as it is once released.
The probes are kept with the models, so that a change to `demo` changes no answer.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

import hmmface_cli as hmmface
from hmmface_cli.gallery.model_file import FORMAT_VERSION
from hmmface_cli.preprocessing.resizing import resize


def small(preset, side=16, **settings):
    keys = {key.replace("__", "."): value for key, value in settings.items()}
    return hmmface.load_config(preset, {"image.height": side, "image.width": side, **keys})


WINDOWS = {"height": 6, "overlap": 4, "width": 6, "side_overlap": 4}
DCT = {"kind": "dct", "size": [2, 2]}
LBPH = small("lbph", grid=2, neighbours=4)
N_TUPLE = small("n-tuple", tuples=20)

CONFIGS = {
    "paper": small("paper", 32),
    "codebook": small("paper", quantization={"kind": "kmeans", "symbols": 8}, features=DCT),
    "gaussian": small("gaussian", features=DCT, model__states=3, model__components=2),
    "embedded": small("embedded", blocks=WINDOWS, features=DCT, model__states=[2, 3]),
    "adapted": small(
        "best",
        blocks=WINDOWS,
        features=DCT,
        gabor={"wavelengths": [4], "orientations": 4},
        gradients={"components": 4, "rows": 2, "gaussians": 2},
        model={"super_states": 3, "states": 3},
    ),
    "wild": small(
        "wild",
        64,
        gradients={"cells": [3], "step": 4, "components": 4, "rows": 2, "gaussians": 2},
        scoring={"components": 4},
    ),
    "nearest-pixel": small("nearest-pixel", 8),
    "eigenfaces": small("eigenfaces", 8, components=6),
    "fisherfaces": small("fisherfaces", 8),
    "lbph": LBPH,
    "hog": small("hog"),
    "n-tuple": N_TUPLE,
    "fusion": hmmface.load_config("fusion", {"parts": [LBPH, N_TUPLE]}),
    "cross-cca": small("cross-cca", patches={"size": 0}, components=4),
    "cross-fisher": small(
        "cross-fisher",
        gradients={"cells": [3], "step": 4, "components": 4, "rows": 2, "gaussians": 2},
    ),
    "cross-shape": small(
        "cross-shape", 8, image__crop="none", dataset={"gallery": None, "paired": True}
    ),
    "cross-synthesis": small("cross-synthesis", 8, patches={"size": 0}, recognizer=LBPH),
}


def faces(people, images, **settings):
    return hmmface.load_dataset("demo", people=people, images=images, **settings)


def shrunk(images):
    return list(resize(np.array(images), 32, 32, "box").round().astype(np.uint8))


def answers(model, probes):
    matches = model.identify(probes)
    return {
        "people": list(model.people),
        "scores": model.score(probes).tolist(),
        "thresholds": [match.threshold for match in matches],
        "names": [match.person for match in matches],
    }


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    everybody = faces(8, 3)
    probes = np.array(shrunk(everybody.images[::4]))
    np.save(folder / "probes.npy", probes)
    for name, config in CONFIGS.items():
        people = faces(5, 2, paired=config.dataset.paired)
        model = hmmface.train(replace(people, images=shrunk(people.images), sources=None), config)
        model = model.enroll("p6", shrunk(everybody.images[15:17]))
        hmmface.save_model(model, folder / f"{name}.hmmface")
        (folder / f"{name}.json").write_text(json.dumps(answers(model, probes)) + "\n")
    for lock in folder.glob(".*.lock"):
        lock.unlink()


if __name__ == "__main__":
    main()
