import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hmmface_cli import InputError, compare, evaluate, sweep
from tests.evaluation.samples import noisy_people, saved, without_times

PEOPLE = noisy_people([6] * 6, noise=45, names=["<b>", *"bcdef"])


def test_python_saves_the_report_that_the_command_writes(hmmface, tmp_path, no_drawing):
    faces = saved(PEOPLE, tmp_path / "faces")
    results = evaluate(faces, "lbph", split="random:3x2")
    page = results.save(tmp_path / "python")
    options = "-c", "lbph", "--split", "random:3x2", "--out", tmp_path / "shell", "--json"
    document = hmmface("eval", "--db", faces, *options).json
    assert results.accuracy == document["accuracy"]
    written = json.loads((page.parent / "results.json").read_text("utf-8"))
    assert without_times(written) == without_times(document)
    assert written["files"] == sorted(
        {p.name for p in (tmp_path / "shell").iterdir()} - {"results.json"}
    )
    with pytest.raises(InputError, match="holds other results"):
        results.save(page.parent)


def test_results_show_as_tables_and_give_rows():
    results = sweep(PEOPLE, {"components": np.arange(1, 3), "distance": "cosine"}, "eigenfaces")
    frame = pd.DataFrame(results.rows)
    assert frame["components"].tolist() == [1, 2] and frame["accuracy"].dtype == float
    assert f"{frame['accuracy'][0]:.2%}" in repr(results)
    assert "&lt;b&gt;" in evaluate(PEOPLE, "lbph", metrics=True)._repr_html_()


def test_methods_by_databases(tmp_path, no_drawing):
    other = replace(noisy_people([6] * 4, seed=1), name="other")
    names = ["eigenfaces", "eigenfaces components=1"]
    results = compare([PEOPLE, other], names, overrides={"components": 9})
    document, (table, *_) = results.document, results.tables
    assert [each["config"]["components"] for each in document["results"]] == [9, 1, 9, 1]
    assert [test["database"] for test in document["tests"]] == ["noisy", "other"]
    assert table.rows[1] == [names[1], *(evaluate(db, names[1]).accuracy for db in (PEOPLE, other))]
    page = results.save(tmp_path).read_text("utf-8")
    assert page.index("On noisy, eigenfaces") < page.index("Contents") < page.index("<table")
    assert (tmp_path / "scores-2-db2.csv").exists()


def test_a_sweep_never_shares_features_between_settings_that_a_method_may_use():
    results = sweep(PEOPLE, {"radius": [1, 9]}, "lbph", split="first:2")
    for row in results.rows:
        alone = evaluate(PEOPLE, f"lbph radius={row['radius']}", split="first:2")
        assert row["accuracy"] == alone.accuracy
    assert results.rows[0]["accuracy"] != results.rows[1]["accuracy"]


def test_a_second_key_of_few_values_is_curves():
    grid = {"distance": ["cosine", "euclidean"], "components": "1-3"}
    (chart,) = sweep(PEOPLE, grid, "eigenfaces", inner_folds=0).report.plots
    assert [series.label for series in chart.series] == ["distance=cosine", "distance=euclidean"]
