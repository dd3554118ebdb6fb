"""What the Python API adds to the layers below. `hmmface_cli` exports it."""
