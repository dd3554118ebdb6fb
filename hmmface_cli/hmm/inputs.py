"""Callers' sequences and parameters, checked before any kernel sees them."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmface_cli.core.arrays import Floats, Integers
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.indices import bounds_of
from hmmface_cli.densities.mixtures import Mixtures
from hmmface_cli.hmm.sequences import Sequences
from hmmface_cli.hmm.settings import MAX_SYMBOLS

Data: TypeAlias = Iterable[ArrayLike] | ArrayLike

_LARGEST_VALUE = 1e100


class Parameters(NamedTuple):
    """The parameters of some models, each with a first axis for models."""

    start: Any
    """(models, states)"""
    transitions: Any
    """(models, states, states), from and to."""
    emissions: Any
    """(models, states, symbols), or `Mixtures` with leading axes (models, states)."""


def joined(data: Any, lengths: ArrayLike | None, *, vector_rows: bool | None) -> Sequences:
    """Return the sequences of a list, or of one array.

    `vector_rows` says whether the rows of a matrix are the steps of one sequence or are each a
    sequence. If it is None, the shape must leave no doubt.
    """
    try:
        if lengths is None and not hasattr(data, "ndim"):
            parts = list(map(_array, data))
            sequences = Sequences.joining(
                parts if not parts or parts[0].ndim else [np.array(parts)]
            )
        elif (array := _array(data)).dtype == object and lengths is None:
            sequences = Sequences.joining(list(map(_array, array)))
        elif lengths is not None:
            sequences = Sequences(array, _checked_bounds(lengths, len(array)))
        elif array.ndim > 2 or (array.ndim == 2 and not _is_one_sequence(array, vector_rows)):
            bounds = np.arange(len(array) + 1) * array.shape[1]
            sequences = Sequences(array.reshape(-1, *array.shape[2:]), bounds)
        else:
            sequences = Sequences(array, np.array([0, len(array)]))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            "sequences: expected a list of one or more, each of (steps,) or (steps, dimensions)"
        ) from error
    values = sequences.observations
    if np.count_nonzero(sequences.lengths) < len(sequences.bounds) - 1:
        raise InputError(f"sequences: number {sequences.lengths.argmin()} is empty")
    if values.dtype.kind not in "biuf" or values.ndim > 2 or not values.size:
        raise InputError("sequences: each step must be a number or a vector of numbers")
    return sequences


def _array(values: Any) -> NDArray[Any]:
    """Return an array, with NaN for whatever is masked."""
    if hasattr(values, "mask") and isinstance(values, np.ma.MaskedArray) and values.mask.any():
        values = np.where(values.mask, np.nan, values.data)
    return np.asarray(values)


def checked_labels(labels: ArrayLike, sequences: Sequences, data: Any) -> NDArray[Any]:
    """Return a label for each sequence. hmmlearn takes lengths in their place, so refuse those."""
    array, lengths = np.asarray(labels), sequences.lengths.tolist()
    are_lengths = hasattr(data, "ndim") and array.tolist() == lengths == [len(data)] != [1]
    if array.shape != (len(lengths),) or are_lengths:
        raise InputError(
            f"labels: expected one for each of {len(lengths)} sequences; "
            "to cut an array into sequences, pass lengths=…"
        )
    return array


def _is_one_sequence(matrix: NDArray[Any], vector_rows: bool | None) -> bool:
    rows, columns = matrix.shape
    if vector_rows is not None:
        return columns == 1 or vector_rows
    if columns == 1 or (matrix.dtype.kind == "f" and rows >= 5 * columns):
        return True
    if matrix.dtype.kind != "f" and (columns > 3 or rows < 5 * columns):
        return False
    raise InputError(
        f"sequences: an array of shape {matrix.shape} may be one sequence of vectors or {rows} "
        "sequences; pass [X] for the first, or list(X) for the second"
    )


def _checked_bounds(lengths: ArrayLike, total: int) -> Integers:
    counts = np.asarray(lengths)
    if (
        counts.ndim != 1
        or counts.dtype.kind not in "iu"
        or not counts.size
        or counts[counts.argmin()] < 1
    ):
        raise InputError("lengths: expected a list of whole numbers from 1")
    if (bounds := bounds_of(counts))[-1] != total:
        raise InputError(f"lengths: they add up to {bounds[-1]:,}, but there are {total:,} steps")
    return bounds


def look_like_symbols(values: NDArray[Any]) -> bool:
    """Return whether observations are whole numbers in one column."""
    if values.size != len(values) or values.dtype.kind != "f":
        return values.size == len(values)
    gaps = np.isnan(values)  # These turn a list of whole numbers into floats.
    if gaps.any() and (gaps | (values == np.round(values))).all():
        raise InputError(
            'emissions: whole numbers and NaN may be either; choose "discrete" or "gaussian"'
        )
    return False


def as_symbols(sequences: Sequences) -> Sequences:
    """Return sequences of whole numbers, with −1 for each NaN."""
    values, gaps = sequences.observations.ravel(), None
    if values.dtype.kind == "f":
        gaps = np.isnan(values)
        values = np.where(gaps, 0, values)
    if len(values) != len(sequences.observations) or (
        gaps is not None and (values != np.round(values)).any()
    ):
        raise InputError("sequences: discrete emissions take symbols, which are whole numbers")
    if values[values.argmin()] < 0 or values[values.argmax()] >= MAX_SYMBOLS:
        raise InputError(f"sequences: symbols must be from 0 to {MAX_SYMBOLS - 1:,}, or NaN")
    symbols = values.astype(np.intp, copy=False)
    if gaps is None or not gaps.any():
        return Sequences(symbols, sequences.bounds)
    return Sequences(np.where(gaps, -1, symbols), sequences.bounds, missing=True)


def as_vectors(sequences: Sequences) -> Sequences:
    """Return sequences of float64 vectors, in which NaN is a missing value."""
    values = sequences.observations.reshape(len(sequences.observations), -1)
    values = values.astype(float, copy=False)
    missing = False
    if not np.vdot(values, values) < _LARGEST_VALUE**2:
        if (np.abs(values) >= _LARGEST_VALUE).any():
            raise InputError("sequences: a value is infinite or beyond 1e100")
        missing = bool(np.isnan(values).any())
    return Sequences(values, sequences.bounds, missing=missing)


def with_known_states(sequences: Sequences, known: Any, states: int) -> Sequences:
    """Return the sequences with the caller's states: in a list for each, or all end to end."""
    if known is None:
        return sequences
    try:
        parts = [known] if np.ndim(next(iter(known))) == 0 or hasattr(known, "ndim") else known
        parts = [np.asarray(part, float).ravel() for part in parts]
    except (TypeError, ValueError, StopIteration) as error:
        raise InputError("known_states: expected a state's number for each step") from error
    labels, lengths = np.nan_to_num(np.concatenate(parts), nan=-1), [len(part) for part in parts]
    if lengths not in (sequences.lengths.tolist(), [sequences.bounds[-1]]):
        raise InputError("known_states: expected one for each step of each sequence")
    if not np.isin(labels, np.arange(-1, states)).all():
        raise InputError(f"known_states: expected 0 to {states - 1}, or −1 or NaN if unknown")
    return sequences._replace(known_states=labels.astype(np.intp))


def checked_parameters(parameters: Any) -> Parameters:
    """Return arrays of the same models and states. Any of the three may be None."""
    if not isinstance(parameters, tuple | list) or len(parameters) != 3:
        raise InputError("initial: expected (start, transitions, emissions)")
    start, transitions, emissions = parameters
    shapes = set()
    if start is not None:
        start = _checked_distributions("start", start, 2)
        shapes.add(start.shape)
    if transitions is not None:
        transitions = _checked_distributions("transitions", transitions, 3)
        shapes |= {transitions.shape[:2], transitions.shape[::2]}
    if isinstance(emissions, Mixtures):
        weights = _checked_distributions("weights", emissions.weights, 3)
        try:
            emissions = Mixtures(weights, *(np.array(part, float) for part in emissions[1:]))
            emissions.check()
        except (TypeError, ValueError) as error:
            raise InputError(f"mixtures: {error}") from error
        shapes.add(weights.shape[:2])
    elif emissions is not None:
        emissions = _checked_distributions("emissions", emissions, 3)
        shapes.add(emissions.shape[:2])
    if len(shapes) > 1:
        raise InputError("start, transitions and emissions differ in their models or states")
    return Parameters(start, transitions, emissions)


def _checked_distributions(name: str, values: ArrayLike, axes: int) -> Floats:
    try:
        array = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected an array of numbers") from error
    if array.ndim != axes or not array.size:
        raise InputError(f"{name}: expected {axes} axes, the first for models")
    sums_to_one = np.abs(np.add.reduce(array, -1) - 1) < 1e-5
    if np.count_nonzero(array < 0) or np.count_nonzero(sums_to_one) < sums_to_one.size:
        raise InputError(f"{name}: expected probabilities that sum to 1 along the last axis")
    return array
