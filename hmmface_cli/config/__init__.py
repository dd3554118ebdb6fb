"""The schema and the YAML reader. Nothing here imports NumPy."""
