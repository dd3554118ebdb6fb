"""Read, resize and filter images and video."""
