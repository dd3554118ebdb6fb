# Across modalities: regularised canonical correlation analysis, patch by patch.
method: cross-cca
image: {height: 40, width: 32}
patches: {size: 8, step: 4}  # size 0 is the whole face
components: 64
regularization: 0.003
mirror: true
dataset: {paired: true}
