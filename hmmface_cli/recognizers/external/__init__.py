"""Methods whose vectors or scores come from elsewhere: a plug-in's function, or a file."""
