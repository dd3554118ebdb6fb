"""The settings that every method shares, and the check for settings without effect."""

from collections.abc import Callable, Mapping
from typing import Any

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.degrade import DegradeConfig
from hmmface_cli.config.image import ImageConfig
from hmmface_cli.config.section import Section, suggestion
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.registry import entries, lookup, pack_plugins, unpack_plugins

DEFAULT_SPLIT = "first:5"


class Config(Section):
    """The settings of every method. A recogniser's `Settings` extend this class with its own.

    Examples
    --------
    >>> class Settings(Config):
    ...     components: int = 40
    """

    method: str
    image: ImageConfig = ImageConfig()
    dataset: DatasetConfig = DatasetConfig()
    split: str = DEFAULT_SPLIT
    degrade: DegradeConfig = DegradeConfig()

    def __reduce__(self) -> tuple[Any, ...]:
        """Take the plug-ins along, as a worker process has not loaded them."""
        return _unpickle, (pack_plugins(), self.model_dump(mode="json"))

    def with_parts(self) -> list["Config"]:
        """Return this config and those within it, such as a fusion's parts."""
        values = [one for _, value in self for one in (value if type(value) is tuple else [value])]
        inner = [value for value in values if isinstance(value, Config)]
        return [self, *(part for config in inner for part in config.with_parts())]

    def uses_plugin(self) -> bool:
        """Return whether any of its methods is not built in."""
        methods = (lookup(part.method) for part in self.with_parts())
        return not all(entry and entry.built_in for entry in methods)

    def check_people(self, count: int) -> None:
        """Refuse a gallery whose templates would not fit in memory."""

    def unused_keys(self) -> dict[str, str]:
        """Return the dotted keys that have no effect here, each with what it would need."""
        return {}


def _unpickle(plugins: bytes | None, tree: dict[str, Any]) -> Config:
    unpack_plugins(plugins)
    return schema_of(tree["method"]).model_validate(tree)


def schema_of(method: str) -> type[Config]:
    """Return the class of a method's settings."""
    entry = lookup(method, "method")
    if entry is None:
        hint = suggestion(method, list(entries("method")))
        raise InputError(f"method: no method {method}; {hint}. A plug-in needs --plugin FILE.py")
    schema: type[Config] = entry.implementation.Settings
    return schema


def unless(met: bool, condition: str, section: str, *names: str) -> dict[str, str]:
    """Entries for `unused_keys`: some keys of a section, if their condition is not met."""
    return {} if met else {f"{section}.{name}": condition for name in names}


class UnusedSettingError(InputError):
    def __init__(self, key: str, condition: str) -> None:
        super().__init__(f"{key}: has no effect unless {condition}; leave it out")
        self.key, self.condition = key, condition

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.key, self.condition)


def reset_unused_settings(config: Config, base: Config | None) -> Config:
    """Refuse a setting without effect, or reset it if it merely came from `base`."""
    for key, condition in config.unused_keys().items():
        part, name = key.split(".")
        section = getattr(config, part)
        value, default = getattr(section, name), type(section).model_fields[name].default
        if value == default:
            continue
        if value != getattr(getattr(base, part, None), name, default):
            raise UnusedSettingError(key, condition)
        config = config.model_copy(update={part: section.model_copy(update={name: default})})
    return config


def skip_unused_settings(
    build: Callable[[dict[str, Any]], Config], settings: Mapping[str, Any]
) -> tuple[Config, dict[str, str]]:
    """Build a config from the settings that have an effect, and say why the rest have none."""
    reasons: dict[str, str] = {}
    while True:
        usable = {key: value for key, value in settings.items() if key not in reasons}
        try:
            return build(usable), reasons
        except UnusedSettingError as error:
            if error.key not in usable:
                raise
            reasons[error.key] = str(error)
