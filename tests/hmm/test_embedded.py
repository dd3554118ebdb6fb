from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from hmmface_cli.core.arrays import take
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm.bank import Bank
from hmmface_cli.hmm.discrete import Discrete
from hmmface_cli.hmm.embedded import Embedded
from hmmface_cli.hmm.gaussian import Gaussian
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.training import e_step
from tests.hmm.obvious import every_path, shaken

ROWS, COLUMNS = 3, 4


def complete_paths(chains, index, steps):
    """The paths of one chain that end where they may, with their log-probabilities."""
    paths = every_path(
        chains.start[index], chains.matrices()[index], np.zeros((steps, chains.states))
    )
    return {p: score for p, score in paths.items() if score > -np.inf and chains.end[index, p[-1]]}


def every_grid_path(bank, model, grid):
    """Each labelling of the grid with states, with its log-probability."""
    outer, inner = bank.structure.outer, take(bank.structure.inner, model)
    sizes, emissions = bank.structure.sizes, np.log(bank.emissions.matrices(4)[model])
    across = [complete_paths(inner, band, COLUMNS) for band in range(len(sizes))]
    found = {}
    for bands, down in complete_paths(outer, model, ROWS).items():
        for rows in product(*(across[band].items() for band in bands)):
            states = tuple(
                sizes[:b].sum() + s for b, (row, _) in zip(bands, rows, strict=True) for s in row
            )
            found[states] = (
                down + sum(score for _, score in rows) + emissions[states, grid.ravel()].sum()
            )
    return found


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.lists(st.integers(1, 3), min_size=1, max_size=3))
def test_recursions_agree_with_every_path(seed, sizes):
    rng = np.random.default_rng(seed)
    structure = Embedded(*(shaken(rng, part) for part in Embedded.initial(2, sizes, ROWS, COLUMNS)))
    bank = Bank(structure, Discrete.from_matrices(rng.dirichlet(np.ones(4), (2, sum(sizes)))))
    grids = rng.integers(4, size=(2, ROWS, COLUMNS))
    sequences = Sequences.of_grids(grids)
    paths = [[every_grid_path(bank, model, grid) for model in range(2)] for grid in grids]

    for best_path, combine in [(False, logsumexp), (True, max)]:
        expected = np.array([[combine(list(one.values())) for one in row] for row in paths])
        np.testing.assert_allclose(bank.score(sequences, best_path=best_path), expected)
        found = e_step(bank, sequences, np.arange(2), best_path=best_path)
        np.testing.assert_allclose(found.scores, expected.diagonal())

    decoded = take(bank, slice(1, 2)).decode(sequences).states.reshape(2, -1)
    for (_, scores), path in zip(paths, decoded, strict=True):
        np.testing.assert_allclose(scores[tuple(path)], max(scores.values()))

    emitted = np.zeros((2, 4, sum(sizes)))
    for model, grid in enumerate(grids):
        total = logsumexp(list(paths[model][model].values()))
        for states, score in paths[model][model].items():
            np.add.at(emitted[model], (grid.ravel(), states), np.exp(score - total))
    np.testing.assert_allclose(e_step(bank, sequences, np.arange(2)).emitted, emitted, atol=1e-9)


def test_skipping_unreachable_states_in_a_wide_bank_changes_no_score():
    rng = np.random.default_rng(0)
    means = rng.normal(size=(50, 9, 2, 3))
    mixtures = Mixtures(np.full((50, 9, 2), 0.5), means, np.ones_like(means))
    bank = Bank(Embedded.initial(50, [2, 3, 1, 3], 6, 5), Gaussian(mixtures))
    sequences = Sequences.of_grids(rng.normal(size=(3, 6, 5, 3)))
    alone = [bank.part(slice(model, model + 1)).score(sequences)[:, 0] for model in range(50)]
    np.testing.assert_allclose(bank.score(sequences).T, alone, rtol=1e-10)
