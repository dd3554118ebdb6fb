# The paper's three features, started from equal strips, with emissions smoothed
# across neighbouring symbols.
extends: paper
model: {smoothing: 0.45}
training: {start: strips}
