"""Measurements behind the figures in docs/. Run one with `python -m tests.benchmarks.NAME`."""
