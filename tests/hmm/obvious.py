"""Random models, and slow, obvious versions of the recursions."""

from itertools import pairwise, product

import numpy as np
from scipy.special import logsumexp

from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.chains import Chains
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.inference import Linear
from hmmface_cli.hmm.sequences import logarithm

TOPOLOGIES = ["left-right", "bakis", "ergodic"]


def shaken(rng, chains):
    """Chains with the same forbidden moves and random probabilities."""
    return chains.reestimated(Chains(*(part * rng.uniform(0.1, 1, part.shape) for part in chains)))


def random_linear(rng, models, states, topology):
    return Linear(shaken(rng, Chains.initial(models, states, topology)))


def random_discrete(rng, models, states, topology, symbols=4):
    emissions = Discrete.from_matrices(rng.dirichlet(np.ones(symbols), (models, states)))
    return Bank(random_linear(rng, models, states, topology), emissions)


def every_path(start, matrix, log_emissions):
    """Each state path through (steps, states) emissions, with its log-probability."""
    steps, states = log_emissions.shape
    log_start, log_matrix = logarithm(start), logarithm(matrix)
    return {
        path: log_start[path[0]]
        + sum(log_matrix[move] for move in pairwise(path))
        + log_emissions[range(steps), path].sum()
        for path in product(range(states), repeat=steps)
    }


def log_forward(start, matrix, log_emissions):
    forward = logarithm(start) + log_emissions[0]
    for emissions in log_emissions[1:]:
        forward = np.logaddexp.reduce(forward[:, None] + logarithm(matrix)) + emissions
    return logsumexp(forward)
