"""Recognisers and their model files."""
