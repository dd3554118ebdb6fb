"""One step of the forward recursion, for every arithmetic, topology and kind of emission.

Many lanes (models, or sequences) advance together. One time step is one flat vector, state by
state, so a transition from state i to i + k is a shift by k × lanes and every loop is long
enough to vectorise. Transitions are held by diagonals, in the same layout, at the state they
leave. A chain with more diagonals than states is ergodic: its first diagonals lead backwards.

Scaled arithmetic multiplies plain probabilities, all at most 1, from a start of `HEADROOM`. An
underflow then costs at most 2⁻¹⁰²² and can never grow, so it is harmless beside any value above
`SAFE`. A lane is rescaled only when every state is above `SAFE`, and its result counts only if
that is above `SAFE`. Callers repeat the other lanes in logarithms.
"""

import ctypes
import math
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np

from hmmface_cli.core.arrays import Floats
from hmmface_cli.kernels.jit import inline, kernel
from hmmface_cli.kernels.logarithms import DOUBLE, log_add

SCALED, LOGARITHMIC, VITERBI = range(3)

HEADROOM = 2.0**950
SAFE = 2.0**-900
RESCALE_EVERY = 64
_NARROW = 20  # One lane of so few states has diagonals that are too short to vectorise.

Function = TypeVar("Function", bound=Callable[..., Any])


def specialised(make: Callable[[int], Function]) -> Callable[[int], Function]:
    """Make a kernel of `make(arithmetic)` for each arithmetic."""
    return cache(lambda arithmetic: kernel(make(arithmetic)))


def aligned(*shape: int) -> Floats:
    """An empty array that starts on a cache line, which makes vector loads a third faster."""
    room = np.empty(math.prod(shape) + 7)
    first = -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64 // 8
    return room[first : first + len(room) - 7].reshape(shape)


@inline
def zero(arithmetic: int) -> float:
    return 0.0 if arithmetic == SCALED else -math.inf


@inline
def unit(arithmetic: int) -> float:
    """What a start probability is multiplied by."""
    return HEADROOM if arithmetic == SCALED else 0.0


@inline
def times(arithmetic: int, a: float, b: float) -> float:
    return a * b if arithmetic == SCALED else a + b


@inline
def plus(arithmetic: int, a: float, b: float) -> Any:
    if arithmetic == SCALED:
        return a + b
    if arithmetic == VITERBI:
        return a if a > b else b
    return log_add(a, b, DOUBLE)


@inline
def log_likelihood(arithmetic: int, total: float, log_scale: float) -> float:
    """The logarithm of a lane's final total, or NaN if scaled arithmetic cannot vouch for it."""
    if arithmetic != SCALED:
        return total
    return math.log(total) - math.log(HEADROOM) - log_scale if total >= SAFE else math.nan


@inline
def diagonal_span(diagonal: int, diagonals: int, states: int, lanes: int) -> tuple[Any, Any, Any]:
    """Where a diagonal's sources and targets begin in a flat vector, and how many there are."""
    shift = (diagonal - max(diagonals - states, 0)) * lanes
    return np.uintp(max(-shift, 0)), np.uintp(max(shift, 0)), np.uintp(states * lanes - abs(shift))


@inline
def arrivals(state: int, diagonals: int, states: int) -> tuple[Any, Any, Any]:
    """The range of states that lead to `state`. Source i does so on the diagonal `reach` − i."""
    reach = state + max(diagonals - states, 0)
    return (
        np.uintp(max(reach - diagonals + 1, 0)),
        np.uintp(min(reach + 1, states)),
        np.uintp(reach),
    )


@inline
def advance(
    arithmetic: int,
    previous: Floats,
    transitions: Floats,
    emissions: Floats,
    current: Floats,
    states: int,
    lanes: int,
) -> None:
    """current[j] = Σᵢ previous[i] × transition(i → j) × emissions[j]"""
    width, shift = np.uintp(states * lanes), np.uintp(lanes)
    if len(transitions) == 2:  # Left-right chains take a single pass.
        for cell in range(shift):
            stay = times(arithmetic, previous[cell], transitions[0, cell])
            current[cell] = times(arithmetic, stay, emissions[cell])
        for source in range(width - shift):
            target = source + shift
            stay = times(arithmetic, previous[target], transitions[0, target])
            move = times(arithmetic, previous[source], transitions[1, source])
            current[target] = times(arithmetic, plus(arithmetic, stay, move), emissions[target])
        return
    if lanes == 1 and states <= _NARROW:
        for state in range(states):
            first, end, reach = arrivals(state, len(transitions), states)
            total = zero(arithmetic)
            for source in range(first, end):
                move = times(arithmetic, previous[source], transitions[reach - source, source])
                total = plus(arithmetic, total, move)
            current[state] = times(arithmetic, total, emissions[state])
        return
    for cell in range(width):
        current[cell] = zero(arithmetic)
    for diagonal in range(len(transitions)):
        sources, targets, count = diagonal_span(diagonal, len(transitions), states, lanes)
        for offset in range(count):
            source, target = sources + offset, targets + offset
            move = times(arithmetic, previous[source], transitions[diagonal, source])
            current[target] = plus(arithmetic, current[target], move)
    for cell in range(width):
        current[cell] = times(arithmetic, current[cell], emissions[cell])


@inline
def rescale(current: Floats, lane: int, states: int, lanes: int) -> float:
    """Lift a lane back towards `HEADROOM` if that is safe, and return the factor."""
    lowest, total = HEADROOM, 0.0
    for state in range(states):
        value = current[state * lanes + lane]
        lowest, total = min(lowest, value), total + value
    if lowest < SAFE:
        return 1.0
    factor = HEADROOM / max(total, 2.0**-50)
    for state in range(states):
        current[state * lanes + lane] *= factor
    return factor
