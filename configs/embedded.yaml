# The classic embedded 2-D HMM: 3×3 DCT coefficients of 12×12 windows, states
# 3-6-6-6-3, three Gaussians in each, segmental training.
method: embedded
image: {height: 112, width: 92}
blocks: {height: 12, overlap: 8, width: 12, side_overlap: 8}
features: {kind: dct, size: [3, 3]}
model:
  states: [3, 6, 6, 6, 3]
  emissions: gaussian
  components: 3
  variance_floor: 100
  relative_variance_floor: 0
  scoring: viterbi
training: {algorithm: viterbi, start: strips, max_iterations: 4}
