"""The words that choose a kind of HMM, which the schemas and `hmm` share."""

from typing import Literal, TypeAlias

Topology: TypeAlias = Literal["left-right", "bakis", "ergodic"]
Algorithm: TypeAlias = Literal["baum-welch", "viterbi"]
Covariance: TypeAlias = Literal["diagonal", "full"]
Tying: TypeAlias = Literal["none", "components", "states"]
"""What shares a covariance: the components of a state, or all the states of a model."""
Start: TypeAlias = Literal["flat", "strips", "clusters"]
"""All states alike; equal strips of every sequence; or k-means clusters of the observations."""

MAX_STATES = 512
MAX_SYMBOLS = 1_000_000
MAX_COMPONENTS = 64
MAX_FULL_DIMENSIONS = 64
MAX_ITERATIONS = 1000
