"""The settings that every method shares."""

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.section import Section

DEFAULT_SPLIT = "first:5"


class Config(Section):
    """A method's schema extends this class and fixes `method` to its name."""

    method: str
    image: ImageConfig = ImageConfig()
    dataset: DatasetConfig = DatasetConfig()
    split: str = DEFAULT_SPLIT
