# Baseline: the nearest histograms of edge orientation, with no training.
method: hog
image: {height: 80, width: 64}
orientations: {bins: 6, cell: 4}
centered: false
