# Across modalities: eigentransformation of each patch, then an ordinary recogniser.
method: cross-synthesis
image: {height: 80, width: 64}
patches: {size: 6, step: 3}  # size 0 is the whole face
regularization: 0.003
mirror: true
towards: gallery
recognizer: {extends: hog, centered: true}
dataset: {paired: true}
