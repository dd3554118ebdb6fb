# Across modalities: regularised canonical correlation analysis, patch by patch.
method: cross-cca
image: {height: 80, width: 64}
features: orientations  # or pixels
orientations: {bins: 6, cell: 4}
patches: {size: 3, step: 2}  # in cells; size 0 is the whole face
components: 64
regularization: 0.02
mirror: true
dataset: {paired: true}
