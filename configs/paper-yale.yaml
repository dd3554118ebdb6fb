# The paper's method with its 960 symbols for Yale. The levels are ours.
extends: paper
quantization: {levels: {sigma1: 10, sigma2: 6, u11: 16}}
