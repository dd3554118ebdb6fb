# Baseline: the nearest gallery image, pixel by pixel, with no training.
method: nearest-pixel
image: {height: 64, width: 64}
distance: euclidean
