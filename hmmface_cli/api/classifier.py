"""Any method as a scikit-learn classifier, with no dependence on scikit-learn."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmface_cli.api.training import train
from hmmface_cli.config.loading import Source, load_config
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.arrays import Floats
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.arrays import dataset_from_arrays, person_name
from hmmface_cli.gallery.face_model import FaceModel
from hmmface_cli.gallery.sources import Sources
from hmmface_cli.recognizers.recognizer import recognizer_for


class FaceClassifier:
    """A closed-set classifier of images.

    `config` is a preset's name, a YAML file or a mapping. Any other parameter is a config key
    with `__` for its dots, as in `FaceClassifier("paper", model__states=5)`.

    `X` holds image files or arrays of any sizes, or is (images, pixels), row by row, if the
    images are square or `dataset__shape` gives their rows and columns.
    """

    _estimator_type = "classifier"
    classes_: NDArray[Any]
    model_: FaceModel
    """What `fit` trained, for `save_model`. Its people are the labels as text."""

    def __init__(self, config: Source = DEFAULT_PRESET, *, jobs: int = 1, **settings: Any) -> None:
        self._parameters = {"config": config, "jobs": jobs, **settings}

    def __repr__(self) -> str:
        listed = ", ".join(f"{key}={value!r}" for key, value in self._parameters.items())
        return f"FaceClassifier({listed})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(three_d_array=True),
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._parameters)

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters, which the next `fit` checks."""
        self._parameters = self._parameters | parameters
        return self

    def fit(self, X: Sources, y: ArrayLike) -> Self:
        settings = {key.replace("__", "."): value for key, value in self._parameters.items()}
        source, jobs = settings.pop("config"), settings.pop("jobs")
        if stray := {key for key in settings if key.startswith("dataset.")} - {"dataset.shape"}:
            raise InputError(f"{min(stray)}: has no effect, as the images are given")
        config = load_config(source, settings)
        labels = np.asarray(y)
        if labels.ndim != 1:
            raise InputError(f"expected one label for each image, not labels shaped {labels.shape}")
        self._flat_shape = _flat_shape(X, config.dataset.shape)
        colour = recognizer_for(config).needs_colour
        dataset = dataset_from_arrays(self._images(X), labels, colour=colour)
        classes = np.unique(labels)
        if len(classes) != len(dataset.people):
            raise InputError("two labels differ only in the spaces around them")
        self.model_ = train(dataset, config, closed_set=True, jobs=jobs)
        column = {person: index for index, person in enumerate(self.model_.people)}
        self._columns = [column[person_name(label)] for label in classes]
        self.classes_ = classes
        return self

    def decision_function(self, X: Sources) -> Floats:
        """(images, classes). As scikit-learn expects, two classes give the second's lead."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Sources) -> NDArray[Any]:
        best = self._scores(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def score(self, X: Sources, y: ArrayLike) -> float:
        """The share of images that are named correctly."""
        predicted, labels = self.predict(X), np.asarray(y)
        if labels.shape != predicted.shape:
            raise InputError(f"{len(predicted)} images came with labels shaped {labels.shape}")
        return float(np.mean(predicted == labels))

    def _scores(self, X: Sources) -> Floats:
        if not hasattr(self, "model_"):
            raise InputError("the classifier is not fitted yet; call fit first")
        return self.model_.score(self._images(X), jobs=self._parameters["jobs"])[:, self._columns]

    def _images(self, X: Any) -> Any:
        if len(getattr(X, "shape", ())) != 2:
            return X
        if self._flat_shape is None:
            raise InputError("put a single image in a list; for rows of pixels give dataset__shape")
        if X.shape[1] != math.prod(self._flat_shape):
            raise InputError(
                f"rows of {X.shape[1]} pixels are not images of {self._flat_shape}; "
                "put a single image in a list"
            )
        return list(np.reshape(np.asarray(X), (-1, *self._flat_shape)))


def _flat_shape(X: Any, stated: tuple[int, int] | None) -> tuple[int, int] | None:
    """The shape of an image that comes as a row of a matrix, if it is known."""
    shape: Any = getattr(X, "shape", ())
    if len(shape) != 2:
        return stated or (shape[1:] if len(shape) == 3 else None)
    side = math.isqrt(X.shape[1])
    if stated is None and side * side != X.shape[1]:
        raise InputError(f"{X.shape[1]} pixels are no square; give dataset__shape=(rows, columns)")
    return stated or (side, side)
