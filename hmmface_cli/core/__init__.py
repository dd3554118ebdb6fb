"""Errors, trees of arrays, atomic files, the executor and the registry."""
