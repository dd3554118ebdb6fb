"""The schema of every method. A module here is found without being listed anywhere."""
