# Baseline: histograms of local binary patterns, with OpenCV's default settings.
method: lbph
image: {height: 64, width: 64}
radius: 1
neighbours: 8
grid: 8
