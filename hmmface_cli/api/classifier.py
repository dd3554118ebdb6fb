"""Any method as a scikit-learn classifier, with no dependence on scikit-learn."""

import math
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmface_cli.api.training import train_model
from hmmface_cli.config.loading import Source, load_config
from hmmface_cli.config.presets import DEFAULT_PRESET
from hmmface_cli.core.arrays import Floats
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import thread_count
from hmmface_cli.core.indices import places_in_runs
from hmmface_cli.datasets.arrays import dataset_from_arrays
from hmmface_cli.datasets.axes import find_layout
from hmmface_cli.datasets.dataset import Split
from hmmface_cli.datasets.labels import person_name
from hmmface_cli.evaluation.trial import Evaluator, run_trial
from hmmface_cli.gallery.face_model import FaceModel, Sources
from hmmface_cli.gallery.gallery import Gallery
from hmmface_cli.recognizers.feature_cache import FeatureCache
from hmmface_cli.recognizers.recognizer import recognizer_for


class FaceClassifier:
    """A closed-set classifier of images, for scikit-learn.

    `X` holds image files or arrays of any sizes. It may also be (images, pixels), row by row, if
    the images are square or `dataset__shape` gives their rows and columns.

    Parameters
    ----------
    config : str, Path, mapping or Config
        The name of a preset or a plug-in, a YAML file, or settings.
    jobs : int or None
        How many threads to use. None means one, and -1 one on each core.
    **settings
        Config keys, with `__` for their dots.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the columns of scores.
    model_ : FaceModel
        What `fit` trained, for `save_model`. Its people are the labels as text.
    n_features_in_ : int
        The pixels in a row of `X`, if that was a matrix.

    Examples
    --------
    >>> from hmmface_cli import load_dataset
    >>> faces = load_dataset("demo", people=3)
    >>> classifier = FaceClassifier("paper", model__states=5).fit(faces.images, faces.labels)
    >>> classifier.predict_proba(faces.images[:2]).shape
    (2, 3)
    """

    _estimator_type = "classifier"
    classes_: NDArray[Any]
    model_: FaceModel

    def __init__(
        self, config: Source = DEFAULT_PRESET, *, jobs: int | None = None, **settings: Any
    ) -> None:
        self.config, self.jobs = config, jobs
        self._names = ["config", "jobs"]
        self.set_params(**settings)

    def __repr__(self) -> str:
        listed = ", ".join(f"{key}={value!r}" for key, value in self.get_params().items())
        return f"FaceClassifier({listed})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(three_d_array=True),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, each of which is also an attribute."""
        return {name: getattr(self, name) for name in self._names}

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters, which the next `fit` checks."""
        self._names = list(dict.fromkeys([*self._names, *parameters]))
        vars(self).update(parameters)
        return self

    def fit(self, X: Sources, y: ArrayLike) -> Self:
        """Train on images `X`, whose people are `y`, of shape (images,). Returns the classifier."""
        settings = {key.replace("__", "."): value for key, value in self.get_params().items()}
        source, jobs = settings.pop("config"), thread_count(settings.pop("jobs"))
        if stray := {key for key in settings if key.startswith("dataset.")} - {"dataset.shape"}:
            raise InputError(f"{min(stray)}: has no effect, as the images are given")
        config = load_config(source, settings)
        labels = np.asarray(y)
        if labels.ndim != 1:
            raise InputError(f"expected one label for each image, not labels shaped {labels.shape}")
        self._flat_shape = _flat_shape(X, config.dataset.shape)
        recognizer = recognizer_for(config)
        dataset = dataset_from_arrays(self._images(X), labels, colour=recognizer.needs_colour)
        classes = np.unique(labels)
        if len(classes) != len(dataset.people):
            raise InputError("two labels differ only in the spaces around them")
        self.model_ = train_model(recognizer, dataset, closed_set=True, jobs=jobs)
        self._columns = [self.model_.people.index(person_name(label)) for label in classes]
        self._temperature: float | None = None
        self.classes_ = classes
        if getattr(X, "ndim", None) == 2 and self._flat_shape:
            self.n_features_in_ = math.prod(self._flat_shape)
        return self

    def decision_function(self, X: Sources) -> Floats:
        """Return scores, (images, classes). Two classes give the second's lead, (images,)."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Sources) -> Floats:
        """Return (images, classes): a softmax of the scores, whose rows add up to 1.

        The first call fits the softmax's temperature on held-out training images.
        """
        scores = self._scores(X).astype(np.float64)
        if self._temperature is None:
            self._temperature = _temperature(self.model_.gallery)
        return _softmax(scores / self._temperature)

    def predict(self, X: Sources) -> NDArray[Any]:
        """Return the label of each image, (images,)."""
        best = self._scores(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def score(self, X: Sources, y: ArrayLike) -> float:
        """Return the share of images `X` that are given their labels `y`."""
        predicted, labels = self.predict(X), np.asarray(y)
        if labels.shape != predicted.shape:
            raise InputError(f"{len(predicted)} images came with labels shaped {labels.shape}")
        return float(np.mean(predicted == labels))

    def _scores(self, X: Sources) -> Floats:
        if not hasattr(self, "model_"):
            raise _not_fitted()
        return self.model_.score(self._images(X), jobs=self.jobs)[:, self._columns]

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
    return find_layout(np.asarray(X[:200]), stated, "rows", "rows")[:2]


def _not_fitted() -> InputError:
    """Return an error that is also scikit-learn's `NotFittedError`, where that is installed."""
    kinds: tuple[type, ...] = (InputError,)
    if find_spec("sklearn"):
        from sklearn.exceptions import NotFittedError

        kinds += (NotFittedError,)
    error: InputError = type("NotFittedError", kinds, {})("the classifier is not fitted; call fit")
    return error


def _softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Floats = weights / weights.sum(axis=1, keepdims=True)
    return shares


def _temperature(gallery: Gallery) -> float:
    """Return the temperature that best explains each person's second image, if it is held out.

    As in Platt's scaling, the targets allow for one error, so that a clean sweep is no certainty.
    With one image of everybody, the spread of scores stands in.
    """
    assert gallery.faces is not None
    recognizer, (dataset, split) = gallery.model.recognizer, gallery.faces.for_training()
    held_out = places_in_runs(dataset.labels) == 1
    rest, probes = (
        split.gallery[~held_out],
        split.gallery[held_out if held_out.any() else ~held_out],
    )
    evaluator = Evaluator(recognizer, dataset, FeatureCache(recognizer, dataset.images))
    trial = run_trial(evaluator, Split(rest, rest, probes), keep_scores=True)
    assert trial.scores is not None
    scores, truth = trial.scores.matrix.astype(np.float64), trial.scores.truth
    spread = float(scores.std(axis=1).mean()) or 1
    if not held_out.any():
        return spread / 4
    doubt = 1 / (len(truth) + 2)
    targets = np.full(scores.shape, doubt / scores.shape[1])
    targets[np.arange(len(truth)), truth] += 1 - doubt
    tried = spread * np.logspace(-2, 1, 31)
    losses = [-(targets * np.log(_softmax(scores / each) + 1e-300)).sum() for each in tried]
    return float(tried[np.argmin(losses)])
