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

    def check_people(self, count: int) -> None:
        """Refuse a gallery whose templates would not fit in memory."""

    def idle_keys(self) -> dict[str, str]:
        """The dotted keys that have no effect here, each with the condition for it to have one."""
        return {}


def unless(met: bool, condition: str, section: str, *names: str) -> dict[str, str]:
    """Entries for `idle_keys`: some keys of a section, if their condition is not met."""
    return {} if met else {f"{section}.{name}": condition for name in names}
