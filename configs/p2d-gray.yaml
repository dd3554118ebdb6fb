# A pseudo-2-D HMM on grey values, in the style of Samaria and Young (1994). The
# settings are ours.
method: embedded
image: {height: 56, width: 46}
blocks: {height: 4, overlap: 2, width: 4, side_overlap: 2}
features: {kind: grey}
model: {states: [3, 6, 6, 6, 3], emissions: gaussian, components: 3, scoring: viterbi}
training: {algorithm: viterbi, start: strips, max_iterations: 5}
