"""The forward, backward and Viterbi recursions, for every topology and kind of emission.

One time step is a flat vector of cells. It holds the states of one chain or, to score a bank,
those of many models ("lanes") state by state, so that every loop is long enough to vectorise.
Transitions are held by diagonals, at the state that they leave: diagonal d moves d states on. A
chain with more diagonals than states is ergodic, and its first diagonals lead backwards.

The forward recursion serves three arithmetics: scaled probabilities, logarithms, and Viterbi's.
Scaled arithmetic adds a tiny floor to every cell, which outweighs whatever an underflow loses, so
its result is an upper bound. It is exact unless it reports a cell that came near the floor.

A kernel works on spans: span s is `lengths[s]` observations from `firsts[s]` on, in the chain
`owners[s]`. Observation t emits `table[rows[t], columns[chain] + cell]`. Indices are unsigned
wherever numba would otherwise test them for wrapping around.
"""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hmmface_cli.core.arrays import Booleans, Floats, Integers
from hmmface_cli.kernels.jit import inline, kernel
from hmmface_cli.kernels.logarithms import DOUBLE, log_add

FLOOR = 2.0**-900
SAFE = 2.0**-830
"""Beside a value above this, all the floors that were added since the last rescaling are lost."""

_LOG_SAFE = math.log(SAFE)
_FEW_STATES = 12

signed: Any = np.intp
unsigned: Any = np.uintp

Operation: TypeAlias = Callable[[Any, Any], Any]


class Arithmetic(NamedTuple):
    times: Operation
    plus: Operation
    zero: float


@inline
def _log_add(a: float, b: float) -> Any:
    return log_add(a, b, DOUBLE)


@inline
def _larger(a: float, b: float) -> float:
    return a if a > b else b


SCALED = Arithmetic(operator.mul, operator.add, 0.0)
LOGARITHMIC = Arithmetic(operator.add, _log_add, -math.inf)
VITERBI = Arithmetic(operator.add, _larger, -math.inf)

# One step is  now[j] = Σᵢ before[i] × a(i → j) × emissions[j] + floor  (Rabiner's equation 20).
# The shape of the chains decides which order of its loops is the fastest.
Step: TypeAlias = Callable[..., None]


def step_for(diagonals: int, states: int, lanes: int) -> tuple[Step, bool]:
    """Return the step for chains of this shape, and whether it takes (states, diagonals)."""
    if diagonals == 2 or states == 1:
        return _left_right, False
    if lanes > 1 or diagonals <= states:
        return _by_diagonal, False
    return _by_target if states <= _FEW_STATES else _by_source, True


@inline
def _left_right(
    times: Operation,
    plus: Operation,
    zero: float,
    before: Floats,
    a: Floats,
    emissions: Floats,
    floor: float,
    now: Floats,
    cells: Any,
    lanes: Any,
) -> None:
    if lanes == 1 and 1 < cells <= _FEW_STATES:  # Too short for vectors to pay.
        moving = zero
        for cell in range(cells):
            arriving = plus(times(before[cell], a[0, cell]), moving)
            moving = times(before[cell], a[1, cell])
            now[cell] = times(arriving, emissions[cell]) + floor
        return
    for cell in range(lanes):
        now[cell] = times(times(before[cell], a[0, cell]), emissions[cell]) + floor
    for source in range(cells - lanes):
        cell = source + lanes
        arriving = plus(times(before[cell], a[0, cell]), times(before[source], a[1, source]))
        now[cell] = times(arriving, emissions[cell]) + floor


@inline
def _by_diagonal(
    times: Operation,
    plus: Operation,
    zero: float,
    before: Floats,
    a: Floats,
    emissions: Floats,
    floor: float,
    now: Floats,
    cells: Any,
    lanes: Any,
) -> None:
    for cell in range(cells):
        now[cell] = zero
    backwards = max(len(a) - signed(cells // lanes), 0)
    for diagonal in range(len(a)):
        shift = (diagonal - backwards) * signed(lanes)
        sources, targets = unsigned(max(-shift, 0)), unsigned(max(shift, 0))
        for offset in range(cells - sources - targets):
            source, cell = sources + offset, targets + offset
            now[cell] = plus(now[cell], times(before[source], a[diagonal, source]))
    for cell in range(cells):
        now[cell] = times(now[cell], emissions[cell]) + floor


@inline
def _by_target(
    times: Operation,
    plus: Operation,
    zero: float,
    before: Floats,
    a: Floats,
    emissions: Floats,
    floor: float,
    now: Floats,
    cells: Any,
    lanes: Any,
) -> None:
    for cell in range(cells):
        arriving, from_first = zero, cells + cell - unsigned(1)
        for source in range(cells):
            arriving = plus(arriving, times(before[source], a[source, from_first - source]))
        now[cell] = times(arriving, emissions[cell]) + floor


@inline
def _by_source(
    times: Operation,
    plus: Operation,
    zero: float,
    before: Floats,
    a: Floats,
    emissions: Floats,
    floor: float,
    now: Floats,
    cells: Any,
    lanes: Any,
) -> None:
    for cell in range(cells):
        now[cell] = zero
    for source in range(cells):
        leaving, to_first = before[source], cells - source - unsigned(1)
        for cell in range(cells):
            now[cell] = plus(now[cell], times(leaving, a[source, to_first + cell]))
    for cell in range(cells):
        now[cell] = times(now[cell], emissions[cell]) + floor


@cache
def forward(arithmetic: Arithmetic, step: Step) -> Callable[..., None]:
    """Return the forward kernel for an arithmetic and a step.

    start: (chains, cells). transitions: (chains, diagonals, cells), or as `step_for` says.
    exits: (chains, states), the group in which a path ends there, or −1 where none may.
    headroom, interval: what scaled cells sum to after each rescaling, and how often that is.
    lattice: a row for each observation, or two rows that are used in turn.
    factors: for each row of the lattice, what its first lane was rescaled by.
    scores: (spans, groups, lanes), the result, in the arithmetic.
    log_scales: (spans, lanes), zeros, to which the logarithms of all those factors are added.
    near_floor: (spans, lanes), set where a scaled score may be too high.
    """
    times, plus, zero = arithmetic
    scaled, left_right = arithmetic == SCALED, step is _left_right

    def forward(
        start: Floats,
        transitions: Floats,
        exits: Integers,
        table: Floats,
        rows: Integers,
        columns: Integers,
        firsts: Integers,
        lengths: Integers,
        owners: Integers,
        headroom: float,
        interval: int,
        floor: float,
        lattice: Floats,
        factors: Floats,
        log_scales: Floats,
        scores: Floats,
        near_floor: Booleans,
    ) -> None:
        lanes, in_turn = unsigned(scores.shape[2]), len(lattice) == 2
        for span in range(len(firsts)):
            chain, first, states = owners[span], firsts[span], exits.shape[1]
            while left_right and states > 1 and exits[chain, states - 1] < 0:
                states -= 1  # Such a state is padding, and may lie past the table's edge.
            cells, column = unsigned(states) * lanes, unsigned(columns[chain])
            now = unsigned(first & 1 if in_turn else first)
            for cell in range(cells):
                value = times(start[chain, cell], table[rows[first], column + cell])
                lattice[now, cell] = value * headroom + floor if scaled else value

            for t in range(first + 1, first + lengths[span]):
                before, now = now, unsigned(t & 1 if in_turn else t)
                step(
                    times,
                    plus,
                    zero,
                    lattice[before],
                    transitions[chain],
                    table[rows[t], column:],
                    floor if scaled else 0.0,
                    lattice[now],
                    cells,
                    lanes,
                )
                if scaled:
                    factors[now] = 1.0
                if scaled and (t - first) & (interval - 1) == 0:
                    for lane in range(lanes):
                        total = headroom * 2.0**-1000
                        for cell in range(lane, cells, lanes):
                            total += lattice[now, cell]
                            if lattice[now, cell] < SAFE:
                                near_floor[span, lane] = True
                        factors[now] = headroom / total
                        for cell in range(lane, cells, lanes):
                            lattice[now, cell] *= factors[now]
                        log_scales[span, lane] += math.log(factors[now])

            for state in range(states):  # The scores come filled with the arithmetic's zero.
                group = exits[chain, state]
                if group >= 0:
                    for lane in range(lanes):
                        ending = lattice[now, unsigned(state) * lanes + lane]
                        scores[span, group, lane] = plus(scores[span, group, lane], ending)
            if scaled:
                for lane in range(lanes):
                    total = scores[span, 0, lane]
                    if near_floor[span, lane]:  # A floor never grows, so it is lost above this.
                        unscaled = math.log(total) - log_scales[span, lane]
                        near_floor[span, lane] = unscaled < _LOG_SAFE
                    if total < SAFE:
                        near_floor[span, lane] = True

    return kernel(forward)


@cache
def backward(arithmetic: Arithmetic, left_right: bool, counting: bool) -> Callable[..., None]:
    """Return the backward kernel, which turns a forward lattice of single chains into γ.

    β (Rabiner's equation 25) is scaled by the forward pass's factors and by the span's weight over
    its likelihood. So γ = α × β is the state occupancy, and ξ = α × a × b × β a transition's count.

    transitions, and their counts `moves`: (chains, states, diagonals). Only if `counting` are they
    and `starts` added to. scratch: (2, states).
    """
    times, plus, zero = arithmetic
    scaled = arithmetic == SCALED
    plain, floor = (_unchanged, FLOOR) if scaled else (math.exp, 0.0)
    least = 2 * FLOOR if scaled else zero  # A cell that holds only the floor is on no path.

    def backward(
        transitions: Floats,
        exits: Integers,
        table: Floats,
        rows: Integers,
        columns: Integers,
        firsts: Integers,
        lengths: Integers,
        owners: Integers,
        weights: Floats,
        factors: Floats,
        lattice: Floats,
        scratch: Floats,
        starts: Floats,
        moves: Floats,
    ) -> None:
        diagonals, one, beta, onward = transitions.shape[2], unsigned(1), scratch[0], scratch[1]
        for span in range(len(firsts)):
            chain, first, states = owners[span], firsts[span], exits.shape[1]
            while left_right and states > 1 and exits[chain, states - 1] < 0:
                states -= 1
            cells, column = unsigned(states), unsigned(columns[chain])
            last, total = first + lengths[span] - 1, zero
            for cell in range(cells):
                if exits[chain, cell] >= 0:
                    total = plus(total, lattice[last, cell])
            ending = weights[span] / total if scaled else math.log(weights[span]) - total
            for cell in range(cells):
                beta[cell] = ending if exits[chain, cell] >= 0 else zero

            for t in range(last, first, -1):
                now, row, following = unsigned(t), rows[t], zero
                if scaled and factors[now] != 1:  # Back to the scale of the step before.
                    for cell in range(cells):
                        lattice[now, cell] /= factors[now]
                        beta[cell] *= factors[now]
                for done in range(cells):
                    cell = cells - one - done
                    own = beta[cell] if lattice[now, cell] > least else zero
                    lattice[now, cell] = plain(times(lattice[now, cell], own))
                    own = times(own, table[row, column + cell])
                    if left_right:  # A single pass, from the last state.
                        stay = times(transitions[chain, cell, 0], own)
                        move = times(transitions[chain, cell, 1], following)
                        beta[cell], following = plus(stay, move) + floor, own
                        if counting:
                            alpha = lattice[now - one, cell]
                            moves[chain, cell, 0] += plain(times(alpha, stay))
                            moves[chain, cell, 1] += plain(times(alpha, move))
                    else:
                        onward[cell] = own
                if not left_right:
                    for source in range(cells):
                        alpha, ergodic, total = lattice[now - one, source], diagonals > states, zero
                        targets = unsigned(0) if ergodic else source
                        to_first = cells - source - one if ergodic else unsigned(0)
                        for offset in range(min(unsigned(diagonals), cells - targets)):
                            diagonal = to_first + offset
                            move = times(
                                transitions[chain, source, diagonal], onward[targets + offset]
                            )
                            total = plus(total, move)
                            if counting:
                                moves[chain, source, diagonal] += plain(times(alpha, move))
                        beta[source] = total + floor

            for cell in range(cells):
                own = beta[cell] if lattice[first, cell] > least else zero
                lattice[first, cell] = plain(times(lattice[first, cell], own))
                if counting:
                    starts[chain, cell] += lattice[first, cell]

    return kernel(backward)


@inline
def _unchanged(value: float) -> float:
    return value


@kernel
def backtrack(
    transitions: Floats,
    exits: Integers,
    columns: Integers,
    firsts: Integers,
    lengths: Integers,
    owners: Integers,
    lattice: Floats,
    starts: Floats,
    moves: Floats,
    path: Integers,
) -> None:
    """Trace the best paths back through a Viterbi lattice, and count their starts and moves.

    transitions, and their counts `moves`: (chains, states, diagonals).
    path: for each observation, the table's column for its state.
    """
    _, states, diagonals = transitions.shape
    backwards = max(diagonals - states, 0)
    for span in range(len(firsts)):
        chain, first = owners[span], firsts[span]
        last, best, state = first + lengths[span] - 1, -math.inf, 0
        for candidate in range(states):
            if exits[chain, candidate] >= 0 and lattice[last, candidate] > best:
                best, state = lattice[last, candidate], candidate
        for t in range(last, first, -1):
            path[t], reach, best = columns[chain] + state, state + backwards, -math.inf
            lowest, state = max(reach - diagonals + 1, 0), min(reach, states - 1)
            for source in range(lowest, state + 1):
                move = transitions[chain, unsigned(source), unsigned(reach - source)]
                best = _larger(lattice[unsigned(t - 1), unsigned(source)] + move, best)
            while state > lowest:  # Searching apart lets the processor guess that a state stays.
                move = transitions[chain, unsigned(state), unsigned(reach - state)]
                if lattice[unsigned(t - 1), unsigned(state)] + move >= best:
                    break
                state -= 1
            moves[chain, unsigned(state), unsigned(reach - state)] += 1
        path[first] = columns[chain] + state
        starts[chain, state] += 1


@kernel
def walk(cumulative: Floats, draws: Floats, path: Integers) -> None:
    """Draw a path from a chain whose transitions, and then start, are summed along each row."""
    state = len(cumulative) - 1
    for t in range(len(path)):
        row, state = state, 0
        for candidate in range(cumulative.shape[1] - 1):
            state += cumulative[row, candidate] <= draws[t] * cumulative[row, -1]
        path[t] = state
