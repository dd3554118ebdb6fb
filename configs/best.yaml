# The most accurate without a background: one embedded HMM aligns every face, and
# its textures and gradients are compared. The same settings for every database.
method: adapted
image: {crop: auto, height: 64, width: 64}
margin: 2
tilt: 30
blocks: {height: 10, overlap: 7, width: 10, side_overlap: 7}
features: {kind: dct, size: [5, 5], count: 18, mean: false}
gabor: {wavelengths: [3, 5, 9, 13, 19], orientations: 8}
gradients: {cells: [3], step: 4, components: 32, rows: 4, columns: 1, gaussians: 32}
model: {super_states: 12, states: 11}
training: {max_iterations: 3, images: 20, mirror: true, relevance: 8}
scoring:
  mirror: 0.6
  gradients: 1
  detail: true
  lighting: true
  whiten: true
  steadiness: 1.5
  nuisance_axes: 256
  nuisance_ridge: 0.05
  cohort: 128
