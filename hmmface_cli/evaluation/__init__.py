"""Protocols, the trial, metrics, significance and the paper's tables."""
