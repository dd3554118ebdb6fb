"""The classical methods against which the HMMs are judged."""

from typing import Annotated, Literal

from hmmface_cli.config.base import Config
from hmmface_cli.config.section import AnyCase

Distance = Annotated[Literal["euclidean", "cosine"], AnyCase]


class NearestPixelConfig(Config):
    method: Literal["nearest-pixel"] = "nearest-pixel"
    distance: Distance = "euclidean"
