"""Train OpenCV's LBPH on one folder of people and name the images in another, as a peer."""

import sys
from pathlib import Path

import cv2
import numpy as np


def read(path):
    """Large photos are decoded small, and then brought to the size of an ORL image."""
    mode = cv2.IMREAD_REDUCED_GRAYSCALE_8 if path.stat().st_size > 100_000 else cv2.IMREAD_GRAYSCALE
    return cv2.resize(cv2.imread(str(path), mode), (92, 112), interpolation=cv2.INTER_AREA)


def main(gallery, probes):
    cv2.setNumThreads(1)
    files = sorted(gallery.glob("*/*"))
    labels = np.unique([file.parent.name for file in files], return_inverse=True)[1]
    recognizer = cv2.face.LBPHFaceRecognizer_create()
    recognizer.train([read(file) for file in files], labels.astype(np.int32))
    for file in sorted(probes.rglob("*.*")):
        print(file, *recognizer.predict(read(file)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
