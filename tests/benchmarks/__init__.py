"""Benchmarks. Run one with `python -m tests.benchmarks.NAME` on an idle machine."""
