"""One ORL split with `best`, features included, beside OpenCV's default LBPH."""

import cv2
import numpy as np

from hmmface_cli.config.loading import load_config
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.experiments.evaluation import evaluate
from hmmface_cli.experiments.splits import make_splits
from tests.benchmarks.timing import best_seconds, report


def main():
    cv2.setNumThreads(1)
    config, orl = load_config("best"), load_dataset("orl")
    images, split = list(orl.images), make_splits("first:5", orl, 0)[0]

    def lbph():
        recognizer = cv2.face.LBPHFaceRecognizer_create()
        labels = orl.labels[split.gallery].astype(np.int32)
        recognizer.train([images[index] for index in split.gallery], labels)
        return [recognizer.predict(images[index]) for index in split.probes]

    ours, other = best_seconds(
        lambda: evaluate(config, orl, split="first:5", jobs=1), lbph, rounds=3
    )
    report("`best`: one ORL split, features included", ours, other, "OpenCV LBPH")


if __name__ == "__main__":
    main()
