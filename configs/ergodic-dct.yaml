# An ergodic HMM on the DCT of windows read line by line, in the style of Kohir and
# Desai (1998). The settings are ours.
method: hmm
image: {height: 112, width: 92}
blocks: {height: 16, overlap: 12, width: 16, side_overlap: 12}
features: {kind: dct, size: [4, 4], count: 10}
model: {states: 5, topology: ergodic, emissions: gaussian, components: 4}
training: {start: strips, max_iterations: 5}
