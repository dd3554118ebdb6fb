import pickle
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import hmmface_cli
from hmmface_cli import FaceClassifier, InputError, evaluate
from tests.models.make import faces


@pytest.fixture(scope="module")
def dataset():
    return faces(11, 4)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, hmmface_cli; print({'numpy', 'pydantic', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_exported_name_is_documented():
    for name in hmmface_cli.__all__:
        assert getattr(hmmface_cli, name).__doc__
    assert not hasattr(hmmface_cli, "nothing")


def test_cross_validation_agrees_with_eval(dataset):
    folds = [(np.arange(44) % 4 < 2, np.arange(44) % 4 >= 2)]
    (rate,) = cross_val_score(FaceClassifier(), dataset.images, dataset.labels, cv=folds)
    assert rate == evaluate(dataset, hmmface_cli.load_config(), split="first:2").accuracy


def test_a_grid_search_tries_presets_and_keys(dataset):
    grid = [
        {"faceclassifier__config": ["nearest-pixel"]},
        {"faceclassifier__image__height": np.array([12, 64])},
    ]
    pipeline = make_pipeline(FunctionTransformer(), FaceClassifier())
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    search.fit(np.array(dataset.images), dataset.labels)
    alone = [FaceClassifier("nearest-pixel"), FaceClassifier(image__height=12), FaceClassifier()]
    rates = [cross_val_score(each, dataset.images, dataset.labels, cv=2).mean() for each in alone]
    assert search.cv_results_["mean_test_score"].tolist() == rates
    assert len(set(rates)) > 1
    assert search.score(np.array(dataset.images), dataset.labels) > 0.95


def test_parameters_survive_cloning_and_pickling(dataset):
    classifier = FaceClassifier("paper", model__states=3)
    assert is_classifier(classifier)
    copy = clone(classifier).set_params(**{"blocks.overlap": 2}).fit(dataset.images, dataset.labels)
    assert classifier.get_params() == {"config": "paper", "jobs": None, "model__states": 3}
    assert (classifier.config, classifier.model__states) == ("paper", 3)
    assert (copy.model_.config.model.states, copy.model_.config.blocks.overlap) == (3, 2)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(copy)).predict(dataset.images), copy.predict(dataset.images)
    )


@pytest.mark.parametrize(
    "names", [np.arange(11) * 7 - 20, np.arange(11.0), [f"s{n}" for n in range(11)]]
)
def test_labels_of_any_kind_and_order_come_back(dataset, names):
    order = np.random.default_rng(0).permutation(44)
    images, labels = np.array(dataset.images)[order], np.array(names)[dataset.labels[order]]
    classifier = FaceClassifier("nearest-pixel", jobs=-1).fit(images, labels)
    np.testing.assert_array_equal(classifier.predict(images), labels)
    scores = classifier.decision_function(images)
    np.testing.assert_array_equal(np.unique(labels)[scores.argmax(axis=1)], labels)


def test_two_classes_give_one_column(dataset):
    images, labels = dataset.images[:8], dataset.labels[:8]
    leads = cross_val_predict(FaceClassifier(), images, labels, cv=2, method="decision_function")
    assert leads.shape == (8,)
    assert cross_val_score(FaceClassifier(), images, labels, cv=2, scoring="roc_auc").mean() > 0.9


def test_every_form_of_the_images_gives_the_same_scores(dataset, tmp_path):
    stack, labels = np.array(dataset.images[:12]), dataset.labels[:12]
    files = [tmp_path / f"{index}.png" for index in range(12)]
    for file, image in zip(files, stack, strict=True):
        PIL.Image.fromarray(image).save(file)
    classifier = FaceClassifier(dataset__shape=stack.shape[1:])
    expected = classifier.fit(stack, labels).decision_function(stack)
    pictures = [PIL.Image.fromarray(image).convert("P") for image in stack]
    for images in [
        files,
        np.array(files, str),
        pictures,
        stack / 255,
        stack.reshape(12, -1),
        stack[..., None].repeat(3, axis=3),
    ]:
        scores = classifier.fit(images, labels).decision_function(images)
        np.testing.assert_array_equal(scores, expected)


@pytest.mark.parametrize("preset", ["paper", "lbph"])
def test_probabilities_follow_the_scores_and_are_about_right(orl, preset):
    images, seen = np.array(orl.images), np.arange(400) % 10 < 4
    classifier = FaceClassifier(preset).fit(images[seen], orl.labels[seen])
    shares, truth = classifier.predict_proba(images[~seen]), orl.labels[~seen]
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(shares.argmax(axis=1), classifier.predict(images[~seen]))
    accuracy = np.mean(shares.argmax(axis=1) == truth)
    assert shares.max(axis=1).mean() == pytest.approx(accuracy, abs=0.15)
    assert log_loss(truth, shares) < 0.8


def test_misuse_is_named(dataset):
    with pytest.raises(NotFittedError, match="not fitted") as raised:
        FaceClassifier().predict(dataset.images)
    assert isinstance(raised.value, InputError)
    with pytest.raises(InputError, match="did you mean states"):
        FaceClassifier(model__state=3).fit(dataset.images, dataset.labels)
    with pytest.raises(InputError, match="44 images came with 3 labels"):
        FaceClassifier().fit(dataset.images, [1, 2, 3])
    with pytest.raises(InputError, match="jobs should be"):
        FaceClassifier(jobs=0).fit(dataset.images, dataset.labels)
    with pytest.raises(InputError, match="dataset__shape"):
        FaceClassifier().fit(np.zeros((2, 1200)), [1, 2])


def test_rows_of_pixels_are_never_taken_for_one_image(dataset):
    stack = np.array(dataset.images)
    fitted = FaceClassifier().fit(stack, dataset.labels)
    assert (fitted.predict(stack.reshape(len(stack), -1)) == fitted.predict(stack)).all()
    with pytest.raises(InputError, match="single image in a list"):
        FaceClassifier().fit(list(stack), dataset.labels).predict(stack[0])
