import numpy as np
import PIL.Image
import pytest

from hmmface_cli.datasets.arrays import dataset_from_arrays
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.io.images import decode_picture
from tests.datasets.making import encoded, noise

COPIES = {
    "same": lambda image: image,
    "shifted": lambda image: image[3:, :-5],
    "compressed": lambda image: decode_picture(encoded(image, "JPEG"), "copy").image,
    "enlarged": lambda image: np.asarray(PIL.Image.fromarray(image).resize((138, 168))),
    "darker": lambda image: image // 2,
}


def twins(dataset):
    numbers = dataset.duplicate_groups
    repeated = np.flatnonzero(np.bincount(numbers) > 1)
    return sorted(np.flatnonzero(numbers == number).tolist() for number in repeated)


@pytest.mark.parametrize("name", ["yale", "yale-original"])
def test_yale_has_nine_pairs(data, name):
    yale = load_dataset(name)
    found = {(yale.labels[a] + 1, yale.conditions[a], yale.conditions[b]) for a, b in twins(yale)}
    expected = {(person, "noglasses", "normal") for person in (2, 3, 6, 7, 9, 12, 14)}
    assert found == expected | {(8, "glasses", "normal"), (4, "normal", "sad")}


@pytest.mark.parametrize("kind", COPIES)
def test_copies_are_found_and_nothing_else(orl, kind):
    originals = range(0, 400, 20)
    images = [*orl.images, *(COPIES[kind](orl.images[index]) for index in originals)]
    found = twins(dataset_from_arrays(images, range(len(images))))
    assert found == [[index, 400 + count] for count, index in enumerate(originals)]


def test_flat_and_tiny_images_are_twins_only_if_equal():
    flat = [np.full((60, 60), level, np.uint8) for level in (0, 9, 255, 9)]
    images = [*flat, noise(0, (1, 1)), noise(1, (3, 7)), noise(2, (9, 9, 3))]
    assert twins(dataset_from_arrays(images, range(7), colour=True)) == [[1, 3]]
