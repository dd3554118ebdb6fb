"""Splits, metrics, trials and sweeps, giving plain result records."""
