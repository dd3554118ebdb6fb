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

import ctypes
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
_NEGLIGIBLE_POSTERIOR = 2.0**-500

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


def aligned(*shape: int) -> Floats:
    """Return an empty array that starts on a cache line, where vector loads are a third faster."""
    room = np.empty(math.prod(shape) + 7)
    first = -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64 // 8
    return room[first : first + len(room) - 7].reshape(shape)


@cache
def forward(arithmetic: Arithmetic, step: Step) -> Callable[..., None]:
    """Return the forward kernel for an arithmetic and a step.

    start: (chains, cells). transitions: (chains, diagonals, cells), or as `step_for` says.
    exits: (chains, states), the group in which a path ends there, or −1 where none may.
    headroom, interval: what scaled cells sum to after each rescaling, and how often that is.
    lattice: a row for each observation, or two rows that are used in turn.
    factors: for each row of the lattice, what its first lane was rescaled by.
    scores: (spans, groups, lanes), the result.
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
        log_headroom = math.log(headroom)
        for span in range(len(firsts)):
            chain, first, states = owners[span], firsts[span], exits.shape[1]
            while left_right and states > 1 and exits[chain, states - 1] < 0:
                states -= 1  # Such a state is padding, and may lie past the table's edge.
            cells, column = unsigned(states) * lanes, unsigned(columns[chain])
            now = unsigned(first & 1 if in_turn else first)
            for cell in range(cells):
                value = times(start[chain, cell], table[rows[first], column + cell])
                lattice[now, cell] = value * headroom + floor if scaled else value
            for lane in range(lanes):
                log_scales[lane] = log_headroom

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
                        log_scales[lane] += math.log(factors[now])

            for state in range(states):  # The scores come filled with the arithmetic's zero.
                group = exits[chain, state]
                if group >= 0:
                    for lane in range(lanes):
                        ending = lattice[now, unsigned(state) * lanes + lane]
                        scores[span, group, lane] = plus(scores[span, group, lane], ending)
            if scaled:
                for lane in range(lanes):
                    total = scores[span, 0, lane]
                    scores[span, 0, lane] = score = math.log(total) - log_scales[lane]
                    if total < SAFE or score > _LOG_SAFE - log_headroom:
                        near_floor[span, lane] = total < SAFE  # Above, no floor can ever grow.

    return kernel(forward)


@cache
def backward(arithmetic: Arithmetic, left_right: bool) -> Callable[..., None]:
    """Return the kernel that turns a forward lattice of single chains into state occupancy, γ.

    Each state's posterior is shared among the transitions that made up its forward variable. The
    shares are Rabiner's ξ, and their sum at a source is its γ, so no β need be carried along.

    transitions, and their counts `moves`: (chains, states, diagonals).
    weights: what each span counts for. scratch: (2, states).
    """
    scaled = arithmetic == SCALED
    share_of, count = (_share, _count) if scaled else (_log_share, _log_count)
    zero = arithmetic.zero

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
        diagonals, one = transitions.shape[2], unsigned(1)
        for span in range(len(firsts)):
            chain, first, states = owners[span], firsts[span], exits.shape[1]
            while left_right and states > 1 and exits[chain, states - 1] < 0:
                states -= 1
            cells, column, now = (
                unsigned(states),
                unsigned(columns[chain]),
                first + lengths[span] - 1,
            )
            highest, total = -math.inf, 0.0
            for cell in range(cells):
                if exits[chain, cell] >= 0 and lattice[now, cell] > highest:
                    highest = lattice[now, cell]
            for cell in range(cells):
                ending = lattice[now, cell] if scaled else math.exp(lattice[now, cell] - highest)
                scratch[0, cell] = ending if exits[chain, cell] >= 0 else 0.0
                total += scratch[0, cell]
            for cell in range(cells):
                scratch[0, cell] *= weights[span] / total

            for t in range(now, first, -1):
                step, row, factor, onward = unsigned(t), rows[t], factors[t], zero
                for done in range(cells):
                    cell = cells - one - done
                    posterior, value = scratch[0, cell], lattice[step, cell]
                    posterior, share = share_of(posterior, value, table[row, column + cell], factor)
                    lattice[step, cell] = posterior
                    if left_right:  # A single pass, from the last state.
                        stay = count(lattice[step - one, cell], transitions[chain, cell, 0], share)
                        move = count(lattice[step - one, cell], transitions[chain, cell, 1], onward)
                        moves[chain, cell, 0] += stay
                        moves[chain, cell, 1] += move
                        scratch[0, cell], onward = stay + move, share
                    else:
                        scratch[1, cell] = share
                if not left_right:
                    for source in range(cells):
                        value, ergodic, total = lattice[step - one, source], diagonals > states, 0.0
                        targets = unsigned(0) if ergodic else source
                        to_first = cells - source - one if ergodic else unsigned(0)
                        for offset in range(min(unsigned(diagonals), cells - targets)):
                            move = transitions[chain, source, to_first + offset]
                            move = count(value, move, scratch[1, targets + offset])
                            moves[chain, source, to_first + offset] += move
                            total += move
                        scratch[0, source] = total
            for cell in range(cells):
                lattice[first, cell] = share_of(scratch[0, cell], lattice[first, cell], 1.0, 1.0)[0]
                starts[chain, cell] += lattice[first, cell]

    return kernel(backward)


@inline
def _share(posterior: float, value: float, emission: float, factor: float) -> tuple[float, float]:
    """Return a cell's posterior, and that divided by the sum of what arrived at the cell."""
    on_a_path = (value > 2 * FLOOR * factor) & (posterior > _NEGLIGIBLE_POSTERIOR)
    posterior = posterior if on_a_path else 0.0
    return posterior, emission * factor / value * posterior


@inline
def _log_share(posterior: float, value: float, emission: float, _: float) -> tuple[float, float]:
    if posterior > _NEGLIGIBLE_POSTERIOR:
        return posterior, emission - value + math.log(posterior)
    return 0.0, -math.inf


@inline
def _count(source: float, transition: float, share: float) -> float:
    return source * transition * share


@inline
def _log_count(source: float, transition: float, share: float) -> float:
    return math.exp(source + transition + share) if share > -math.inf else 0.0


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
            for source in range(max(reach - diagonals + 1, 0), min(reach + 1, states)):
                move = transitions[chain, unsigned(source), unsigned(reach - source)]
                arriving = lattice[unsigned(t - 1), unsigned(source)] + move
                state = source if arriving >= best else state
                best = arriving if arriving >= best else best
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
