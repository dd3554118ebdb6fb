"""Small databases, and their copies on disk."""

import numpy as np
import PIL.Image

from hmmface_cli.api.session import Session
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.evaluation.experiments import Workers


def noisy_people(counts, *, noise=70, seed=0, names=None):
    """Each person is a random pattern, of which there are `counts` noisy copies."""
    random = np.random.default_rng(seed)
    people = tuple(names or (f"p{number}" for number in range(1, len(counts) + 1)))
    labels = np.repeat(np.arange(len(counts)), counts)
    patterns = random.normal(128, 25, (len(counts), 6, 6))
    images = np.clip(patterns[labels] + random.normal(0, noise, (len(labels), 6, 6)), 0, 255)
    pairs = zip(people, counts, strict=True)
    files = [f"{person}/{number + 1}.png" for person, count in pairs for number in range(count)]
    return Dataset("noisy", people, list(images.astype(np.uint8)), labels, files)


def evaluation(config, dataset, *, split=None, jobs=1, metrics=False, **options):
    """What `evaluate` makes its report of."""
    session = Session(Workers(jobs), split=split, **options)
    return session.evaluations("", [session.experiment(dataset, config)], metrics)[0]


def saved(dataset, folder):
    for file, image in zip(dataset.files, dataset.images, strict=True):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(image).save(folder / file)
    return folder


def without_times(document):
    """A JSON document with only what must be the same on every run."""
    if isinstance(document, list):
        return list(map(without_times, document))
    if isinstance(document, dict):
        changing = ("timing", "command", "files", "resumed_trials")
        return {key: without_times(value) for key, value in document.items() if key not in changing}
    return document
