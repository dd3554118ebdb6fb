# A left-right HMM with Gaussian mixtures, on the DCT of full-width strips.
method: hmm
image: {height: 64, width: 64}
blocks: {height: 8, overlap: 7}
features: {kind: dct, size: [5, 3]}
model: {states: 10, topology: left-right, emissions: gaussian, components: 3}
training: {start: strips, max_iterations: 5}
