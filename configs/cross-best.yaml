# The most accurate across modalities: an embedded HMM on Gabor magnitudes, which
# inverted contrast does not change, fused with CCA of edge orientations.
method: fusion
parts:
  - method: adapted
    image: {height: 64, width: 64}
    margin: 2
    logarithm: false
    alignment: textures
    blocks: {height: 10, overlap: 8, width: 10, side_overlap: 8}
    gabor: {wavelengths: [3, 5, 8], orientations: 6}
    model: {super_states: 16, states: 16}
    training: {max_iterations: 2, images: 24, relevance: 3}
    scoring:
      mirror: 0
      whiten: false
      steadiness: 0
      nuisance_axes: 256
      nuisance_ridge: 0.05
      cohort: 128
  - cross-cca
folds: 2
dataset: {paired: true}
