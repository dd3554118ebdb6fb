"""Settings that others leave without effect. To accept one in silence would mislead."""

from hmmface_cli.config.base import Config
from hmmface_cli.errors import InputError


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
