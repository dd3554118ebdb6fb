"""Grids of settings, nested validation and checkpoints."""
