"""Images to faces: detect, crop, degrade, resize and filter."""
