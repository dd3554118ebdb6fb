"""How a bank is trained."""

from typing import NamedTuple

from hmmface_cli.config.choices import Tying
from hmmface_cli.core.arrays import Floats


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
