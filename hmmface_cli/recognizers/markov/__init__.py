"""A hidden Markov model for each person. `paper.py` shows the method."""
