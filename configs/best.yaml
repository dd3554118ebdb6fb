# The most accurate: one embedded HMM aligns every face, and the Gabor textures
# in its states are compared. The same settings for every database.
method: adapted
image: {crop: auto, height: 64, width: 64}
margin: 2
blocks: {height: 10, overlap: 8, width: 10, side_overlap: 8}
features: {kind: dct, size: [5, 5], count: 18, mean: false}
gabor: {wavelengths: [3, 5, 9], orientations: 6}
model: {super_states: 16, states: 14}
training: {max_iterations: 3, images: 40, relevance: 16}
scoring:
  mirror: 0.5
  whiten: true
  steadiness: 1.5
  nuisance_axes: 256
  nuisance_ridge: 0.05
  cohort: 128
