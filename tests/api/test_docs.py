import doctest
from pathlib import Path

import hmmface_cli

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert tried > 30 and not failed


def test_every_exported_name_is_on_the_page():
    text = PAGE.read_text(encoding="utf-8")
    assert [name for name in hmmface_cli.__all__ if f"`{name}`" not in text] == []
