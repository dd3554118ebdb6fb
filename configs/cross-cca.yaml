# Across modalities: regularised canonical correlation analysis, patch by patch.
method: cross-cca
image: {height: 80, width: 64}
features: orientations  # or pixels
orientations: {bins: 6, cell: 4}
patches: {size: 2, step: 1}  # in cells; size 0 is the whole face
components: 8
regularization: 0.01
mirror: true
dataset: {paired: true}
