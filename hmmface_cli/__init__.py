"""Face recognition with hidden Markov models. See docs/python.md.

Each name is imported when it is first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmmface_cli.api.classifier import FaceClassifier as FaceClassifier
    from hmmface_cli.api.evaluating import compare as compare
    from hmmface_cli.api.evaluating import evaluate as evaluate
    from hmmface_cli.api.evaluating import sweep as sweep
    from hmmface_cli.api.results import Results as Results
    from hmmface_cli.api.training import load_dataset as load_dataset
    from hmmface_cli.api.training import train as train
    from hmmface_cli.config.base import Config as Config
    from hmmface_cli.config.loading import load_config as load_config
    from hmmface_cli.core.errors import InputError as InputError
    from hmmface_cli.core.registry import load_plugin as load_plugin
    from hmmface_cli.datasets.arrays import dataset_from_arrays as dataset_from_arrays
    from hmmface_cli.datasets.dataset import Dataset as Dataset
    from hmmface_cli.densities.mixtures import Mixtures as Mixtures
    from hmmface_cli.features.extraction import feature as feature
    from hmmface_cli.gallery.face_model import FaceModel as FaceModel
    from hmmface_cli.gallery.matches import Match as Match
    from hmmface_cli.gallery.matches import Verdict as Verdict
    from hmmface_cli.gallery.model_file import load_model as load_model
    from hmmface_cli.gallery.model_file import save_model as save_model
    from hmmface_cli.gallery.model_file import update_model as update_model
    from hmmface_cli.hmm.estimator import ConvergenceWarning as ConvergenceWarning
    from hmmface_cli.hmm.estimator import HiddenMarkovModels as HiddenMarkovModels
    from hmmface_cli.io.folders import image_files as image_files
    from hmmface_cli.recognizers.external.embedding import embedding as embedding
    from hmmface_cli.recognizers.recognizer import Recognizer as Recognizer
    from hmmface_cli.recognizers.recognizer import recognizer as recognizer
    from hmmface_cli.recognizers.samples import Samples as Samples

_MODULES = {
    "Config": "config.base",
    "Recognizer": "recognizers.recognizer",
    "Samples": "recognizers.samples",
    "embedding": "recognizers.external.embedding",
    "feature": "features.extraction",
    "load_plugin": "core.registry",
    "recognizer": "recognizers.recognizer",
    "Dataset": "datasets.dataset",
    "FaceClassifier": "api.classifier",
    "FaceModel": "gallery.face_model",
    "ConvergenceWarning": "hmm.estimator",
    "HiddenMarkovModels": "hmm.estimator",
    "InputError": "core.errors",
    "Match": "gallery.matches",
    "Mixtures": "densities.mixtures",
    "Verdict": "gallery.matches",
    "dataset_from_arrays": "datasets.arrays",
    "image_files": "io.folders",
    "Results": "api.results",
    "compare": "api.evaluating",
    "evaluate": "api.evaluating",
    "sweep": "api.evaluating",
    "load_config": "config.loading",
    "load_dataset": "api.training",
    "load_model": "gallery.model_file",
    "save_model": "gallery.model_file",
    "train": "api.training",
    "update_model": "gallery.model_file",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
