from typing import get_args

import pytest

from hmmface_cli.cli.commands.reproduce import Part
from hmmface_cli.config.presets import presets
from hmmface_cli.evaluation.reproduction import Claim, Row, claims
from hmmface_cli.evaluation.results import Evaluation
from hmmface_cli.evaluation.trial import Trial
from tests.evaluation.samples import noisy_people, saved


def test_the_published_figures_name_presets_that_exist():
    every = [claim for part in get_args(Part) for claim in claims(part)]
    assert {claim.preset for claim in every} <= {None, *presets()}
    yale = [claim.published for claim in claims("table3") if claim.preset == "paper-yale"]
    assert yale == [0.78, 0.8222, 0.9083, 0.9429, 0.9778, 1, 1, 1, 1, 1] * 2


def test_a_rate_reaches_the_figure_that_it_rounds_to():
    runs = [Trial(correct, 90) for correct in (87, 88, 89, 80)]
    result = Evaluation(None, None, 0, runs, 90)
    assert Row(Claim("yale", {}, 0.9778, 0.9778), result, result).reached == 0.5


@pytest.fixture
def small_orl(tmp_path, monkeypatch):
    """`reproduce` reads these few images in place of ORL."""
    from hmmface_cli.api.session import Session

    faces, read = str(saved(noisy_people([7] * 5, noise=20), tmp_path / "faces")), Session.dataset
    monkeypatch.setattr(Session, "dataset", lambda self, _, config: read(self, faces, config))
    return faces


def test_figure_9_is_what_sweep_measures(hmmface, small_orl, tmp_path):
    options = "--splits", 2, "--out", tmp_path / "out", "--json"
    rows = hmmface("reproduce", "figure9", *options).json["figure9"]
    published = {row["symbols"]: row["published"] for row in rows if row["published"]}
    assert published == {24: 0.8, 182: 0.945, 630: 0.97, 1260: 0.99}
    for key, split in (("first", "first:5"), ("splits", "random:5x2")):
        swept = hmmface("sweep", "symbols", "--db", small_orl, "--split", split, "--json").json
        assert [row[key]["runs"] for row in rows] == [each["runs"] for each in swept["results"]]
    assert "image/jpeg" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_table_2_labels_what_is_not_the_authors(hmmface, small_orl):
    text = hmmface("reproduce", "table2", "--splits", 1).out
    assert max(map(len, text.splitlines())) <= 80
    text = " ".join(text.split())
    for words in (
        "n-tuple†",
        "settings are ours",
        "published only",
        "development figures",
        "0.63 s",
        "99.50%",
    ):
        assert words in text
