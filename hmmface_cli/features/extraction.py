"""The features that a config asks for."""

import numpy as np

from hmmface_cli.config.windows import WindowedConfig
from hmmface_cli.core.arrays import Floats
from hmmface_cli.features.svd import svd_features
from hmmface_cli.features.transforms import cell_means, cosines, haar_wavelets, transform, zigzag
from hmmface_cli.features.windows import Axis, Windows

_BASES = {"dct": cosines, "haar": haar_wavelets, "grey": cell_means, "gray": cell_means}


def windows_of(config: WindowedConfig) -> Windows:
    lengths = config.image.height, config.image.width
    return Windows(*map(Axis, lengths, config.window, config.steps))


def extract(images: Floats, config: WindowedConfig) -> Floats:
    """Prepared images to float32 (images, rows, columns, features)."""
    features = config.features
    if features.kind == "svd":
        coefficients = svd_features(images, windows_of(config), config.feature_names)
        return coefficients.astype(np.float32, "C")
    size, whole = config.transform_size, features.count is None and features.mean
    kept = slice(None) if whole else zigzag(size)[int(not features.mean) :][: features.count]
    return transform(images, windows_of(config), _BASES[features.kind], size, kept)
