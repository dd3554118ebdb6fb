"""Results are never read as faces, and never replace what a command reads."""

import subprocess
import sys

import pytest

from tests.datasets.making import write_files

FILES = [f"{person}/{number}.pgm" for person in ("007", "anna", "bo") for number in (1, 2, 3)]


@pytest.fixture
def faces(tmp_path):
    return write_files(tmp_path / "faces", FILES)


def listing(path, header, row):
    path.write_text("\n".join([header, *(row(file, *file.split("/")) for file in FILES)]))
    return path


def test_results_inside_a_database_are_passed_over(hmmface, faces):
    assert hmmface("eval", "--db", faces, "--split", "first:2", "--out", faces / "out").status == 0
    assert hmmface("segment", "head", faces / "bo", "--out", faces / "heads").status == 0
    read = hmmface("eval", "--db", faces, "--split", "first:2", "--json").json["dataset"]
    assert (read["people"], read["images"]) == (3, 9)


def test_force_never_replaces_an_input(hmmface, faces):
    people = listing(faces / "people.csv", "path,label", lambda file, who, _: f"{file},{who}")
    model, image = faces / "m.hmmface", faces / "bo" / "1.pgm"
    image, before = image.with_suffix(".png"), people.read_bytes()
    image.write_bytes((faces / "bo" / "1.pgm").read_bytes())
    assert hmmface("train", "--db", people, "-o", model).status == 0
    for command in [
        ("train", "--db", people, "-o", people),
        ("eval", "--db", people, "--split", "first:2", "--out", faces),
        ("explain", model, image, "-o", image),
    ]:
        status, _, err = hmmface(*command, "--force")
        assert status == 2
        assert "this command reads that file" in err
    assert people.read_bytes() == before


def test_a_list_may_hold_its_own_split_and_a_typed_one_outranks_it(hmmface, faces):
    def row(file, person, name):
        return f"{file},{person},{'Test' if name == '1.pgm' else 'Train'}"

    people = listing(faces / "list.csv", "path,label,split", row)
    assert hmmface("eval", "--db", people, "--json").json["config"]["split"] == "own"
    for settings, images in [((), 6), (("--set", "split=first:1"), 3)]:
        trained = hmmface("train", "--db", people, "-o", faces / "m.hmmface", *settings)
        assert f"from {images} images" in trained.out


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("path,first name,last name", "{},Smith,{}", "3 columns, the file needs a header"),
        ("path,label", "{},Smith, {}", "more cells than headings"),
        ("path,label,split", "{},{},tset\nbo/1.pgm,bo,train", "not 'tset'"),
    ],
)
def test_unclear_columns_are_not_guessed_at(hmmface, faces, header, row, cause):
    people = listing(faces / "list.csv", header, lambda file, person, _: row.format(file, person))
    status, _, err = hmmface("data", "check", people)
    assert status == 2
    assert cause in err


def test_a_number_with_a_leading_zero_is_a_name(hmmface, faces):
    trained = hmmface("train", "--db", faces, "--set", "dataset.people=007", "-o", faces / "m")
    assert "from 3 images" in trained.out


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_closed_pipe_loses_no_results(faces, tmp_path, form):
    command = ["eval", "--db", faces, "--split", "first:2", "--out", tmp_path / "out", *form]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "hmmface_cli", *command], **pipes) as child:
        child.stdout.close()
        assert b"Traceback" not in child.stderr.read()
    assert child.returncode == 0
    assert (tmp_path / "out" / "report.html").exists()


def test_an_output_may_start_with_a_tilde_but_not_be_empty(hmmface, faces, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert hmmface("train", "--db", faces, "--output=~/m.hmmface").status == 0
    assert (tmp_path / "m.hmmface").exists()
    assert hmmface("eval", "--db", "demo", "--out", "").status == 2


def test_the_default_training_sizes_leave_a_test_folder_alone(hmmface, tmp_path):
    write_files(tmp_path, [f"{part}/{file}" for part in ("train", "test") for file in FILES])
    results = hmmface("sweep", "train-size", "--db", tmp_path, "-j", 1, "--json").json["results"]
    assert [each["config"]["split"] for each in results] == ["first:1", "first:2", "first:3"]
