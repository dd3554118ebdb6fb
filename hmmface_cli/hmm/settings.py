"""The choices and limits of an HMM and of its training."""

from typing import Literal, NamedTuple, TypeAlias

from hmmface_cli.core.arrays import Floats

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


class Training(NamedTuple):
    iterations: int = 10
    tolerance: float = 0.01
    """A model stops when its total log-likelihood changes by less than this."""
    best_path: bool = False
    """Viterbi (segmental) training, in place of Baum-Welch."""
    variance_floor: Floats | float = 1e-3
    tied: Tying = "none"
    relevance: float = 4.0
    """In MAP adaptation, the number of observations that the prior is worth."""
