"""Files to labelled images."""
