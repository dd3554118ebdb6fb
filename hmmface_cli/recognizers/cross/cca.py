"""Common features: match where the two modalities agree, by canonical correlation analysis."""

from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from hmmface_cli.config.section import AnyCase
from hmmface_cli.core.arrays import Floats
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.dataset import GALLERY, PROBE
from hmmface_cli.features.orientations import OrientationsConfig, orientation_histograms
from hmmface_cli.features.subspaces import Subspace
from hmmface_cli.features.vectors import flattened, unit_length
from hmmface_cli.preprocessing.lighting import standardized
from hmmface_cli.recognizers.cross.paired import (
    PairedConfig,
    PairedRecognizer,
    PatchesConfig,
    Regularization,
    canonical_correlation,
)
from hmmface_cli.recognizers.recognizer import recognizer
from hmmface_cli.recognizers.samples import Samples, modalities_of

Views: TypeAlias = tuple[Subspace, Subspace]
"""For each modality, the canonical directions of every patch."""


class CrossCcaConfig(PairedConfig):
    features: Annotated[Literal["orientations", "pixels"], AnyCase] = "orientations"
    orientations: OrientationsConfig = OrientationsConfig()
    patches: PatchesConfig = PatchesConfig(size=2, step=1)
    components: int = Field(8, ge=1)
    """The most that a patch keeps."""
    regularization: Regularization = 0.01

    @property
    def grid(self) -> tuple[int, int, int]:
        if self.features == "pixels":
            return super().grid
        cells = self.orientations.cells
        return cells(self.image.height), cells(self.image.width), self.orientations.bins


@recognizer("cross-cca")
class CrossCca(
    PairedRecognizer[CrossCcaConfig, Views, Floats],
):
    """The score is the mean, over patches, of the cosine between canonical variates."""

    Settings = CrossCcaConfig
    template_per_image = True
    learning_keys = (
        "patches",
        "regularization",
        "mirror",
        "features",
        "orientations",
        "components",
    )

    def fit(self, background: Samples) -> Views:
        first, second, _ = canonical_correlation(
            *map(self._cut, self.views(background)),
            regularization=self.config.regularization,
            components=self.config.components,
        )
        if not first.axes.any():
            raise InputError("cross-cca learns from background images that differ; these do not")
        return first, second

    def enroll(self, shared: Views, gallery: Samples) -> Floats:
        patches, components, _ = shared[GALLERY].axes.shape
        templates = np.empty((len(gallery.labels), patches * components), np.float32)
        modalities = modalities_of(gallery)
        for modality in np.unique(modalities):
            chosen = modalities == modality
            templates[chosen] = self._variates(shared[modality], gallery.features[chosen])
        return templates

    def score(self, shared: Views, templates: Floats, probes: Floats) -> Floats:
        return self._variates(shared[PROBE], probes) @ templates.T / len(self.patches.indices)

    def _cut(self, images: Floats) -> Floats:
        if self.config.features == "orientations":
            return self.patches.cut(orientation_histograms(images, self.config.orientations))
        patches = self.patches.cut(standardized(images))
        patches -= patches.mean(axis=2, keepdims=True)
        return patches

    def _variates(self, view: Subspace, images: Floats) -> Floats:
        return flattened(unit_length(view.project(self._cut(images))).swapaxes(0, 1))
