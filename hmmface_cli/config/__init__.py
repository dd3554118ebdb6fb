"""Read YAML and overrides, and the settings that every method shares."""
