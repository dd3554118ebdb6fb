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
    gabor: {wavelengths: [3, 5, 8], orientations: 8}
    model: {super_states: 16, states: 16}
    training: {max_iterations: 2, images: 24, relevance: 3}
    scoring:
      mirror: 0
      whiten: false
      steadiness: 0
      nuisance_axes: 256
      nuisance_ridge: 0.05
      cohort: 128
  - {extends: cross-cca, image: {height: 96, width: 80}}
  - cross-fisher
folds: 2
dataset: {paired: true}
