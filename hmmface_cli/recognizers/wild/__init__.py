"""Faces from ordinary photographs, aligned by an HMM: the preset `wild`."""
