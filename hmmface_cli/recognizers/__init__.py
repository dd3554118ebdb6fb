"""The recogniser interface, and one file or folder for each method."""
