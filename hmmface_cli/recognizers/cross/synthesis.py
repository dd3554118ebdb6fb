"""Analysis by synthesis: turn one modality into the other, then use any recogniser."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from hmmface_cli.config.loading import InnerConfig
from hmmface_cli.config.section import AnyCase
from hmmface_cli.core.arrays import Floats, Integers, bytes_in, stored
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import GALLERY, PROBE
from hmmface_cli.features.subspaces import Subspace
from hmmface_cli.preprocessing.lighting import standardized
from hmmface_cli.recognizers.cross.paired import PairedConfig, PairedRecognizer, eigentransformation
from hmmface_cli.recognizers.feature_cache import IMAGES_AT_ONCE
from hmmface_cli.recognizers.recognizer import recognizer, recognizer_for
from hmmface_cli.recognizers.samples import Features, Samples, at_most, modalities_of


class CrossSynthesisConfig(PairedConfig):
    towards: Annotated[Literal["gallery", "probe"], AnyCase] = "gallery"
    """The modality that is synthesised."""
    recognizer: InnerConfig = Field("hog", validate_default=True)


@stored("cross-synthesis.transformation")
class Transformation(NamedTuple):
    source: Subspace
    target: Subspace


@stored("cross-synthesis.shared")
class Synthesis(NamedTuple):
    transformation: Transformation | None
    """None for a database of one modality, whose images go straight to the recogniser."""
    inner: Any


@recognizer("cross-synthesis")
class CrossSynthesis(PairedRecognizer[CrossSynthesisConfig, Synthesis, Any]):
    Settings = CrossSynthesisConfig
    learning_keys = ("patches", "regularization", "mirror", "towards", "recognizer")

    def __init__(self, config: CrossSynthesisConfig) -> None:
        super().__init__(config)
        self.inner = recognizer_for(config.recognizer)
        self.source = PROBE if config.towards == "gallery" else GALLERY
        self.target = GALLERY if config.towards == "gallery" else PROBE

    @property
    def enrolls_apart(self) -> bool:
        return self.inner.enrolls_apart

    def synthesize(self, transformation: Transformation, images: Floats) -> Floats:
        """Prepared images of the source modality as they would look in the target's."""
        coordinates = transformation.source.project(self.patches.cut(standardized(images)))
        return self.patches.paste(transformation.target.reconstruct(coordinates)).clip(0, 255)

    def fit(self, background: Samples) -> Synthesis:
        transformation = None if background.modalities is None else self._learn(background)
        one = self.inner.extract([background.features[0]])
        room = max(self.memory_budget // bytes_in(one), 1)
        inner = self.inner.fit(self._for_inner(transformation, at_most(background, room)))
        return Synthesis(transformation, inner)

    def enroll(self, shared: Synthesis, gallery: Samples) -> Any:
        return self.inner.enroll(shared.inner, self._for_inner(shared.transformation, gallery))

    def owners(self, gallery: Samples) -> Integers:
        return self.inner.owners(gallery)

    def score(self, shared: Synthesis, templates: Any, probes: Floats) -> Floats:
        features = self._described(shared.transformation, probes, np.full(len(probes), PROBE))
        return self.inner.score(shared.inner, templates, features)

    def _learn(self, background: Samples) -> Transformation:
        views = self.views(background)
        source, target = standardized(views[self.source]), _evenly_exposed(views[self.target])
        onto, back = eigentransformation(
            self.patches.cut(source),
            self.patches.cut(target),
            regularization=self.config.regularization,
        )
        return Transformation(onto, back)

    def _for_inner(self, transformation: Transformation | None, samples: Samples) -> Samples:
        features = self._described(transformation, samples.features, modalities_of(samples))
        return samples._replace(features=features)

    def _described(
        self, transformation: Transformation | None, images: Floats, modalities: Integers
    ) -> Features:
        if transformation is not None:
            images, foreign = images.copy(), np.flatnonzero(modalities == self.source)
            for chunk in chunks(len(foreign), IMAGES_AT_ONCE):
                images[foreign[chunk]] = self.synthesize(transformation, images[foreign[chunk]])
        return self.inner.extract(list(images))


def _evenly_exposed(images: Floats) -> Floats:
    """At their mean brightness and contrast: exposure, or distance in a depth map, is noise."""
    even: Floats = images.mean() + images.std(axis=(1, 2)).mean() * standardized(images)
    return even
