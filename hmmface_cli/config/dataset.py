"""How files become a database."""

from hmmface_cli.config.section import Section


class DatasetConfig(Section):
    gallery: str | None = None
    probe: str | None = None
