"""Settings that others leave without effect. To accept one in silence would mislead."""

from collections.abc import Callable, Mapping
from typing import Any

from hmmface_cli.config.base import Config
from hmmface_cli.core.errors import InputError


class IdleSettingError(InputError):
    def __init__(self, key: str, condition: str) -> None:
        super().__init__(f"{key}: has no effect unless {condition}; leave it out")
        self.key, self.condition = key, condition

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.key, self.condition)


def without_idle_settings(config: Config, base: Config | None) -> Config:
    """Refuse an idle setting, or put it back to its default if it merely came from `base`."""
    for key, condition in config.idle_keys().items():
        part, name = key.split(".")
        section = getattr(config, part)
        value, default = getattr(section, name), type(section).model_fields[name].default
        if value == default:
            continue
        if value != getattr(getattr(base, part, None), name, default):
            raise IdleSettingError(key, condition)
        config = config.model_copy(update={part: section.model_copy(update={name: default})})
    return config


def setting_aside_idle(
    build: Callable[[dict[str, Any]], Config], settings: Mapping[str, Any]
) -> tuple[Config, dict[str, str]]:
    """A config from the settings that have an effect, and why each of the others has none."""
    reasons: dict[str, str] = {}
    while True:
        usable = {key: value for key, value in settings.items() if key not in reasons}
        try:
            return build(usable), reasons
        except IdleSettingError as error:
            if error.key not in usable:
                raise
            reasons[error.key] = str(error)
