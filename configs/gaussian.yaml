# A left-right HMM with Gaussian emissions, on the DCT of full-width strips.
method: hmm
image: {height: 112, width: 92}
blocks: {height: 10, overlap: 9}
features: {kind: dct, size: [3, 7]}
model: {states: 7, topology: left-right, emissions: gaussian, relative_variance_floor: 0.2}
training: {start: strips, max_iterations: 10}
