"""The paper's method as one would write it with hmmlearn: the peer of a whole `hmmface eval`."""

import logging
import sys
from zipfile import ZipFile

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageFilter

LEVELS = np.array([10, 7, 18])


def main(path):
    logging.disable()
    with ZipFile(path) as archive:
        files = [archive.open(f"s{p}/{n}.pgm") for p in range(1, 41) for n in range(1, 11)]
        images = [
            Image.open(file).resize((64, 64)).filter(ImageFilter.MinFilter(3)) for file in files
        ]
    blocks = sliding_window_view(np.array(images, float), 5, axis=1).swapaxes(2, 3)
    values, vectors = np.linalg.eigh(blocks @ blocks.mT)
    features = np.dstack([np.sqrt(values[..., :-3:-1].clip(0)), np.abs(vectors[..., 0, -1])])
    features = features.reshape(40, 10, -1, 3)
    low, high = features[:, :5].min(axis=(0, 1, 2)), features[:, :5].max(axis=(0, 1, 2))
    levels = ((features - low) / (high - low) * LEVELS).astype(int).clip(0, LEVELS - 1)
    symbols = np.ravel_multi_index(np.moveaxis(levels, -1, 0), LEVELS)[..., None]

    models = []
    for own in symbols[:, :5]:
        model = CategoricalHMM(7, n_features=1260, init_params="", implementation="scaling")
        model.startprob_, model.emissionprob_ = np.eye(7)[0], np.full((7, 1260), 1 / 1260)
        model.transmat_ = (np.eye(7) + np.eye(7, k=1) + np.diag(np.eye(7)[6])) / 2
        model.fit(np.concatenate(own), [60] * 5)
        model.emissionprob_ = (model.emissionprob_ + 1e-4) / (1 + 1e-4 * 1260)
        models.append(model)
    scores = [[model.score(probe) for model in models] for probe in np.concatenate(symbols[:, 5:])]
    print(np.mean(np.argmax(scores, axis=1) == np.arange(40).repeat(5)))


if __name__ == "__main__":
    main(sys.argv[1])
