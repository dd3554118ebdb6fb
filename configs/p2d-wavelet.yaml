# A pseudo-2-D HMM on Haar wavelets, in the style of Bicego, Castellani and Murino
# (2003). The settings are ours.
method: embedded
image: {height: 112, width: 92}
blocks: {height: 16, overlap: 12, width: 16, side_overlap: 12}
features: {kind: haar, size: [4, 4]}
model: {states: [4, 7, 7, 7, 7, 4], emissions: gaussian, components: 2, scoring: viterbi}
training: {algorithm: viterbi, start: strips, max_iterations: 5}
