import pytest

from tests.evaluation.samples import noisy_people, saved


@pytest.fixture
def command(tmp_path):
    faces = saved(noisy_people([6] * 12, noise=25), tmp_path / "faces")
    (tmp_path / "weak.yaml").write_text("extends: eigenfaces\ncomponents: 1\nsplit: first:2")
    return "compare", "--db", faces, "-c", "nearest-pixel", "-c", tmp_path / "weak.yaml"


def test_methods_run_on_the_same_splits_as_in_eval(hmmface, command):
    options = "--split", "random:3x5", "--seed", 3, "--json"
    document = hmmface(*command, *options).json
    for result in document["results"]:
        alone = hmmface("eval", *command[1:3], "-c", result["name"], *options).json
        assert result["runs"] == alone["runs"]
    (test,) = document["tests"]
    assert test["difference"] > 0.3
    assert test["first_better"] == 12 and 2 / 2**12 <= test["p_value"] < 0.05


def test_configs_must_agree_on_the_split_and_the_images(hmmface, command, tmp_path):
    assert "give --split" in hmmface(*command).err
    (tmp_path / "weak.yaml").write_text("extends: eigenfaces\ndataset: {people: 3}")
    assert "read different images" in hmmface(*command).err
    assert "in nearest-pixel: components" in hmmface(*command, "--set", "components=2").err
    assert "two or more" in hmmface(*command[:5]).err
