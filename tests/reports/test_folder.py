import csv
import html
import json
import re
from xml.etree import ElementTree

import pytest

from tests.evaluation.samples import noisy_people, saved

NAMES = ["=1+1", "<b>x", "[red]", "a_b%", "$x^$", "_顔"]
PIXELS = ("-c", "nearest-pixel")


@pytest.fixture
def evaluate(hmmface, tmp_path):
    faces = saved(noisy_people([6] * 6, names=NAMES), tmp_path / "faces")
    return lambda *options: hmmface("eval", "--db", faces, *PIXELS, "--split", "first:2", *options)


def test_names_stay_text_in_every_output(evaluate, tmp_path):
    outcome = evaluate("--out", tmp_path / "out", "--metrics")

    def read(name):
        return (tmp_path / "out" / name).read_text(encoding="utf-8")

    document, page = json.loads(read("results.json")), read("report.html")
    guarded = {"'=1+1", *NAMES[1:]}
    assert {each["person"] for each in document["per_person"]} == set(NAMES)
    assert all(f"\n{name} " in outcome.out for name in NAMES)
    assert {row[0] for row in csv.reader(read("people.csv").splitlines()[1:])} == guarded
    for matrix in ("scores.csv", "confusion.csv"):
        assert set(next(csv.reader(read(matrix).splitlines()))[-6:]) == guarded
    assert set(NAMES) <= set(ElementTree.fromstring(read("confusion.svg")).itertext())
    assert r"a\_b\% &" in read("people.tex") and r"| \<b\>x |" in read("report.md")
    assert set(NAMES) <= set(map(html.unescape, re.findall("<td>([^<]*)</td>", page)))
    assert "<b>x" not in page

    assert page.count('class="error"') == len(document["mistakes"]) > 0
    assert all(link.startswith("data:") for link in re.findall(r'(?:src="|url\()(.{5})', page))
    assert len(read("scores.csv").splitlines()) == 1 + document["probes"]


def test_results_are_replaced_only_by_force(evaluate, tmp_path, no_drawing):
    out = tmp_path / "out"
    assert evaluate("--out", out).status == 0
    (out / "notes.csv").write_text("mine")
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    refused = evaluate("--out", out)
    assert (refused.status, refused.out, "--force" in refused.err) == (2, "", True)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before

    assert evaluate("--out", out, "--force", "--strangers", 0).status == 0
    assert "open-set-curve.csv" in before and not (out / "open-set-curve.csv").exists()
    assert (out / "notes.csv").read_text() == "mine"


def test_a_users_file_is_not_overwritten(evaluate, tmp_path, no_drawing):
    (tmp_path / "people.csv").write_text("mine")
    assert evaluate("--out", tmp_path).status == 2
    assert evaluate("--out", tmp_path / "people.csv", "--force").status == 2
    assert (tmp_path / "people.csv").read_text() == "mine"


def test_every_file_says_when_data_is_synthetic(hmmface, tmp_path):
    options = "--set", "dataset.people=4", "--strangers", 0, "--out", tmp_path
    assert hmmface("compare", "--db", "demo", *PIXELS, "-c", "eigenfaces", *options).status == 0
    texts = [path for path in tmp_path.iterdir() if path.suffix not in (".png", ".pdf")]
    assert {path.suffix for path in texts} == {".json", ".csv", ".md", ".tex", ".svg", ".html"}
    assert [p.name for p in texts if "synthetic" not in p.read_text("utf-8").lower()] == []
