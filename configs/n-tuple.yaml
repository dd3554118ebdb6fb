# Baseline: the continuous n-tuple classifier (Lucas, 1997), with our settings.
method: n-tuple
image: {height: 64, width: 64}
tuples: 500
size: 4
seed: 0
