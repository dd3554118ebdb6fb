# Across modalities: eigentransformation of each patch, then an ordinary recogniser.
method: cross-synthesis
image: {height: 80, width: 64}
patches: {size: 8, step: 4}  # size 0 is the whole face
components: 64
regularization: 0.003
mirror: true
towards: gallery
recognizer: {extends: eigenfaces, distance: cosine}
dataset: {paired: true}
