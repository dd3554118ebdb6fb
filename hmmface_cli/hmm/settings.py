"""The choices and limits of an HMM and of its training."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from hmmface_cli.core.arrays import Floats

Topology: TypeAlias = Literal["left-right", "bakis", "ergodic"]
Algorithm: TypeAlias = Literal["baum-welch", "viterbi"]
Covariance: TypeAlias = Literal["diagonal", "full"]
Tying: TypeAlias = Literal["none", "components", "states"]
"""What shares a covariance: the components of a state, or all the states of a model."""
Start: TypeAlias = Literal["flat", "strips", "clusters"]
"""All states alike; equal strips of every sequence; or k-means clusters of the observations."""
Adaptation: TypeAlias = Literal["none", "map"]
Refinement: TypeAlias = Literal["none", "mmi", "corrective"]
Part: TypeAlias = Literal["start", "transitions", "emissions", "weights", "means", "covariances"]

MAX_STATES = 512
MAX_SYMBOLS = 1_000_000
MAX_COMPONENTS = 64
MAX_FULL_DIMENSIONS = 64
MAX_ITERATIONS = 1000


class Training(NamedTuple):
    """How a bank is trained, whether for a config or for `HiddenMarkovModels`."""

    iterations: int = 10
    tolerance: float = 0.01
    """A model stops when its total log-likelihood changes by less than this."""
    best_path: bool = False
    """Viterbi (segmental) training, in place of Baum-Welch."""
    start: Start = "strips"
    one_by_one: bool = False
    """Train on one sequence after another, each from the model that the last one left."""
    fixed: tuple[Part, ...] = ()
    """The parts that training leaves as they are."""
    relevance: float = 4.0
    """In MAP adaptation, the number of observations that the prior is worth."""
    refinement: Refinement = "none"
    refinement_steps: int = 4
    refinement_scale: float = 3.0

    # For discrete emissions:
    alphabet: int = 0
    emission_floor: float = 0.0
    spreads: Sequence[Floats] = ()
    """For smoothing over a grid of symbols: along axis k, level i gives `spreads[k][j, i]` to j."""

    # For Gaussian emissions:
    components: int = 1
    full: bool = False
    tied: Tying = "none"
    variance_floor: Floats | float = 1e-3
