"""Face recognition with hidden Markov models."""
