# The most accurate across modalities: Fisher vectors, which bear a turned head; an
# embedded HMM that aligns Gabor magnitudes; and CCA of edge orientations.
method: fusion
image: {crop: auto, eye_distance: 0.33}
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
  - method: cross-fisher
    image: {height: 72, width: 64}
    descriptors: {cells: [2, 4, 6], step: 3, components: 64}
    pooling: {rows: 4, columns: 1, overlap: 0.3, gaussians: 64}
weights: [1, 1, 5]
folds: 2
dataset: {paired: true}
