"""Benchmarks. Run one with `python -m tools.benchmarks.NAME` on an idle machine."""
