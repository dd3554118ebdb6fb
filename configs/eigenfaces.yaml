# Baseline: the nearest image in the principal components (Turk and Pentland, 1991).
method: eigenfaces
image: {height: 64, width: 64}
components: null  # all
distance: euclidean
