import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmface_cli.config.loading import load_config
from hmmface_cli.config.overrides import parse_overrides
from hmmface_cli.config.presets import presets, summary
from hmmface_cli.core.errors import InputError
from hmmface_cli.recognizers.markov.settings import symbol_overrides

CLEAN = """method: hmm
model:
  states: 10
  topology: left-right
training:
  tolerance: 1e-3
split: images:1,5
"""


def written(tmp_path, content):
    path = tmp_path / "mine.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("name", presets())
def test_a_shown_preset_loads_as_itself(name, hmmface, tmp_path):
    assert summary(presets()[name])
    assert load_config(written(tmp_path, hmmface("config", "show", name).out)) == load_config(name)


def test_config_list_names_every_preset(hmmface):
    assert [row["name"] for row in hmmface("config", "list", "--json").json["presets"]] == list(
        presets()
    )
    assert "paper-literal" in hmmface("config", "list").out


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        "# My settings\n---\n" + CLEAN + "...\n",
        CLEAN.replace("10", "010").replace("1e-3", "'0.001'") + "blocks:\n",
        CLEAN.replace("method: hmm", "Method: HMM").replace("left-right", "Left_Right"),
    ],
)
def test_yaml_as_people_save_it(content, tmp_path):
    config = load_config(written(tmp_path, content))
    assert (config.model.states, config.training.tolerance) == (10, 0.001)
    assert (config.model.topology, config.split) == ("left-right", "images:1,5")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("model: {states: 3}\nModel: {states: 4}", "line 2: the key model appears twice"),
        ("model: {state: 3}", "model.state: unknown key; did you mean states"),
        ("model: {states: many}", "model.states: should be a valid integer"),
        ("model: 7", "model: expected `key: value`"),
        ("method: hnm", "no method hnm"),
        ("extends: nothing", "no preset"),
        ("training: {tolerance: nan}", "training.tolerance"),
        ("blocks: {height: 4, overlap: 4}", "blocks.overlap: 4 must be less"),
        ("blocks: {height: 65}", "blocks.height: 65 is more"),
        ("features: {coefficients: [sigma6]}", "has no sigma6"),
        ("features: {coefficients: [u21]}", "quantization.levels: none for u21"),
        ("quantization: {levels: 101}", "limit of 1,000,000 symbols"),
        ("model: {states: 61}", "61 states are more than the 60 blocks"),
        ("method: embedded", "do not fit"),
        ("", "no settings"),
        ("just words", "key: value"),
        ("a: [1", "line 1"),
        ("a: &a [*a]", "nested deeper"),
        ("a: " + "[" * 5000, "nested deeper"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "20,000 values",
        ),
        ("#" * 300_000, "256 KiB"),
        ("model:\n  states: 5\n\ttopology: bakis", "spaces or with tabs, not both"),
        ("# caf\xe9\nmethod: hmm".encode("latin-1"), "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_names_its_file_and_cause(content, message, tmp_path):
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        load_config(written(tmp_path, content))


def test_overrides_reach_into_sections_and_lists():
    settings = [
        "quantization.levels.u11=5",
        "image.filters=equalize,minimum",
        "blocks.overlap=null",
    ]
    config = load_config("paper", parse_overrides(settings))
    assert config.levels == [10, 7, 5]
    assert config.image.filters == ("equalize", "minimum")
    assert config.blocks.overlap is None
    assert load_config("embedded", {"model.states.0": 2}).model.states == (2, 6, 6, 6, 3)


@pytest.mark.parametrize(
    "setting", ["states", "=3", "model.states.x=1", "model.states=[1", "nothing.here=1"]
)
def test_a_bad_override_is_one_line(setting, hmmface):
    status, out, err = hmmface("config", "show", "--set", setting)
    assert (status, out, err.count("\n")) == (2, "", 1)


@given(st.integers(1, 100_000))
def test_the_symbol_rule_gives_exactly_that_many(count):
    config = load_config("paper")
    assert math.prod(load_config(config, symbol_overrides(config, count)).levels) == count


def test_the_symbol_rule_leads_to_the_presets():
    paper = load_config("paper")
    assert load_config(paper, symbol_overrides(paper, 1260)) == paper
    assert load_config(paper, symbol_overrides(paper, 960)) == load_config("paper-yale")


def test_a_total_of_symbols_scales_the_levels():
    config = load_config("paper", {"quantization.symbols": 960})
    assert config.levels == load_config("paper-yale").levels
    assert load_config(config, symbol_overrides(config, 24)).alphabet == 24


def test_the_symbol_rule_takes_any_number_of_features():
    settings = {"features.kind": "grey", "quantization.kind": "uniform", "quantization.levels": 2}
    assert load_config("paper", settings | {"quantization.symbols": 720}).alphabet == 720


def test_an_override_reaches_into_a_preset_that_another_names():
    config = load_config("fusion", {"parts.0": "paper", "parts.0.model.states": 3})
    assert config.parts[0] == load_config("paper", {"model.states": 3})


@pytest.mark.parametrize(
    ("preset", "key", "value"),
    [
        ("paper", "model.components", 3),
        ("paper", "features.count", 3),
        ("paper", "training.relevance", 1),
        ("paper", "training.refinement_steps", 1),
        ("paper", "blocks.side_overlap", 1),
        ("gaussian", "quantization.symbols", 64),
        ("gaussian", "model.smoothing", 1),
        ("gaussian", "features.coefficients", "sigma1"),
    ],
)
def test_a_setting_without_effect_is_refused(preset, key, value):
    with pytest.raises(InputError, match=f"{key}: has no effect unless"):
        load_config(preset, {key: value})


def test_a_presets_own_settings_may_fall_idle():
    changed = load_config("gaussian", {"model.emissions": "discrete"})
    assert changed.model.components == 1
    assert changed == load_config({"extends": "gaussian", "model": {"emissions": "discrete"}})
    assert changed == load_config(changed.model_dump(mode="json"))


def test_a_file_extends_the_one_beside_it(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: paper\nmodel: {states: 3}")
    expected = load_config("paper", {"model.states": 3})
    assert load_config(written(tmp_path, "extends: base.yaml")) == expected
    assert load_config(written(tmp_path, "method: fusion\nparts: base.yaml")).parts == (expected,)
    with pytest.raises(InputError, match="in a circle"):
        load_config(written(tmp_path, "extends: mine.yaml"))
