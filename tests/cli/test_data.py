import json

import pytest

from tests.datasets.making import encoded, pgm, write_files


@pytest.fixture
def untidy(orl, tmp_path):
    first, second, third = orl.images[:3]
    files = {
        "al/1.pgm": pgm(first),
        "al/2.png": encoded(first, "PNG"),
        "al/3.pgm": pgm(second),
        "al/notes.txt": b"indoors",
        "bo/1.jpg": encoded(second, "JPEG"),
        "bo/2.pgm": pgm(third[:100]),
        "bo/[red]\x1b.pgm": pgm(third)[:500],
    }
    return write_files(tmp_path, files)


def test_check_finds_each_kind_of_fault(hmmface, untidy):
    status, out, _ = hmmface("data", "check", untidy, "--json")
    report = json.loads(out)
    assert status == 2
    assert (report["people"], report["images"]) == (2, 5)
    assert [(size["height"], size["images"]) for size in report["sizes"]] == [(112, 4), (100, 1)]
    assert report["skipped"] == ["al/notes.txt"]
    assert [fault["file"] for fault in report["damaged"]] == ["bo/[red]\x1b.pgm"]
    assert report["duplicates"] == [["al/1.pgm", "al/2.png"]]
    assert report["near_duplicates"] == [["al/3.pgm", "bo/1.jpg"]]
    assert [[copy["person"] for copy in group] for group in report["conflicts"]] == [["al", "bo"]]


def test_check_shows_file_names_as_text(hmmface, untidy):
    out = hmmface("data", "check", "--db", untidy).out
    assert r"bo/[red]\x1b.pgm: damaged" in out
    assert max(map(len, out.splitlines())) <= 80


def test_a_clean_database_passes_and_demo_is_called_synthetic(hmmface):
    status, out, _ = hmmface("data", "check", "demo", "--set", "dataset.people=3")
    assert status == 0
    assert "Synthetic" in out


def test_list_and_fetch_find_a_copy(hmmface, tmp_path, monkeypatch):
    monkeypatch.setenv("HMMFACE_DATA", str(write_files(tmp_path, ["yale-b/a/1.pgm"])))
    listed = {row["name"]: row for row in hmmface("data", "list", "--json").json["results"]}
    assert (listed["yale-b"]["status"], listed["demo"]["status"]) == ("present", "built in")
    assert hmmface("data", "fetch", "Yale_B").out == f"yale-b: {tmp_path / 'yale-b'}\n"
    assert "did you mean yale" in hmmface("data", "fetch", "yaale").err


def test_a_guess_is_told_once_as_text(hmmface, tmp_path):
    write_files(tmp_path, ["[red]\x1b_1.pgm", "[red]\x1b_2.pgm", "bo_1.pgm"])
    (line,) = hmmface("data", "check", tmp_path).err.splitlines()
    assert line.endswith(r"labels from file names, [red]\x1b_1.pgm as [red]\x1b.")
