# Any methods' scores, normalised and weighted on the background; here three baselines.
method: fusion
parts: [fisherfaces, lbph, n-tuple]
weights: []  # learnt
folds: 5
