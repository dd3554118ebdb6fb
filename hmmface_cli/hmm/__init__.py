"""Hidden Markov models that know nothing of faces."""
