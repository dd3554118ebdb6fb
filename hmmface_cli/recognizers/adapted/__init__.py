"""One embedded HMM of all faces, adapted to each image: the preset `best`."""
