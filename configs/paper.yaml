# Davari and Miar Naimi's 7-state HMM on quantized SVD features, with Baum-Welch
# pooled over each person's images.
method: hmm
image: {height: 64, width: 64, filters: [minimum]}
blocks: {height: 5, overlap: 4}
features: {kind: svd}
quantization: {levels: {sigma1: 10, sigma2: 7, u11: 18}}
model: {states: 7, topology: left-right}
training: {start: flat, max_iterations: 10, tolerance: 0.01}
split: first:5
