# Across modalities: eigentransformation of each patch, then an ordinary recogniser.
method: cross-synthesis
image: {height: 80, width: 64}
patches: {size: 4, step: 2}  # size 0 is the whole face
regularization: 0.003
mirror: true
towards: gallery
recognizer: {extends: hog, orientations: {bins: 9}, centered: true}
dataset: {paired: true}
