"""A model as its user holds it: people who can be identified, verified, enrolled and forgotten."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property


from hmmface_cli.config.base import Config
from hmmface_cli.recognition.model import Model
from hmmface_cli.recognition.thresholds import Calibration


@dataclass(frozen=True, eq=False, repr=False)
class FaceModel:
    """A trained model. It never changes: `enroll` and `forget` return a new one."""

    gallery: Model
    enrolled_images: Mapping[str, tuple[str, ...]]
    """The digests of the images in each person's templates."""
    background_images: tuple[str, ...]
    """The digests of the images from which the shared part was learnt."""
    newcomers: frozenset[str]
    """The people who are not in that background."""
    calibration: Calibration | None
    synthetic: bool
    changes: int = 0
    """Enrolments and removals since training."""

    @property
    def config(self) -> Config:
        config: Config = self.gallery.recognizer.config
        return config

    @property
    def people(self) -> tuple[str, ...]:
        return self.gallery.people

    @cached_property
    def digests(self) -> frozenset[str]:
        """The digest of every image that the model has learnt from."""
        return frozenset(self.background_images).union(*self.enrolled_images.values())
