"""k-means, Gaussians and their mixtures."""
