"""The features of a database's images, extracted once for any number of trials."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmface_cli.core.arrays import Integers, bytes_in, check_rows, leaves, map_trees, take
from hmmface_cli.core.clock import set_working_clock, working_clock
from hmmface_cli.core.errors import InputError
from hmmface_cli.core.executor import one_blas_thread, parallel_map
from hmmface_cli.core.indices import chunks
from hmmface_cli.datasets.dataset import Dataset
from hmmface_cli.recognizers.recognizer import AnyRecognizer
from hmmface_cli.recognizers.samples import Features

IMAGES_AT_ONCE = 64


class FeatureCache:
    """The features of each input, which is usually an image.

    They are kept in memory if they fit the recogniser's budget. Otherwise they are kept in a
    temporary file if they will be `reused`, and else extracted when they are asked for. With
    `needed`, only those images are kept.
    """

    @one_blas_thread()
    def __init__(
        self,
        recognizer: AnyRecognizer,
        inputs: Sequence[Any],
        jobs: int = 1,
        *,
        needed: Integers | None = None,
        reused: bool = False,
    ) -> None:
        self._recognizer, self._inputs = recognizer, inputs
        needed = np.arange(len(inputs)) if needed is None else needed
        self._first = recognizer.extract([inputs[needed[0]]])
        check_rows(self._first, 1, f"{recognizer.config.method}: extract")
        self.bytes_per_image = bytes_in(self._first)
        self.seconds_per_image = 0.0
        """The time that `take` saves for each image, which timings add back."""
        self._rows = np.full(len(inputs), -1)
        size = self.bytes_per_image * len(needed)
        if size <= recognizer.memory_budget:
            self._kept = self._room_for(len(needed), np.empty)
        elif reused and 2 * size < shutil.disk_usage(tempfile.gettempdir()).free:
            self._kept = self._room_for(len(needed), _ArrayOnDisk)
        else:
            return
        _put(self._kept, slice(0, 1), self._first)
        started = working_clock()  # After whatever only a first call pays for.
        self._extract(needed[1:], self._kept, 1, jobs)
        self.seconds_per_image = (working_clock() - started) / max(len(needed) - 1, 1)
        self._rows[needed] = np.arange(len(needed))

    @classmethod
    def of(
        cls, recognizer: AnyRecognizer, dataset: Dataset, jobs: int = 1, **options: Any
    ) -> "FeatureCache":
        """Return the feature cache of a database."""
        return cls(recognizer, recognizer.inputs(dataset), jobs, **options)

    def __len__(self) -> int:
        return len(self._inputs)

    def take(self, indices: Integers, jobs: int = 1) -> Features:
        """Return the features of some images."""
        rows = self._rows[indices]
        if len(rows) and rows.min() >= 0:
            return take(self._kept, rows)
        features = self._room_for(len(indices), np.empty)
        self._extract(indices, features, 0, jobs)
        return features

    def _room_for(self, count: int, make: Any) -> Features:
        return map_trees(lambda array: make((count, *array.shape[1:]), array.dtype), self._first)

    def _extract(self, indices: Integers, into: Features, row: int, jobs: int) -> None:
        def extract_chunk(chunk: slice) -> None:
            reading = working_clock()  # Decoding or degrading an image is no part of a method.
            inputs = [self._inputs[index] for index in indices[chunk]]
            set_working_clock(reading)
            features = self._recognizer.extract(inputs)
            _put(into, slice(row + chunk.start, row + chunk.stop), features)

        parts = chunks(len(indices), IMAGES_AT_ONCE)
        list(parallel_map(extract_chunk, parts, jobs, "Extracting features"))


def _put(kept: Features, rows: slice, features: Features) -> None:
    for room, array in zip(leaves(kept), leaves(features), strict=True):
        shape = (rows.stop - rows.start, *room.shape[1:])
        if array.shape != shape or not np.can_cast(array.dtype, room.dtype):
            raise InputError(
                f"extract returned {array.dtype} {array.shape} for {shape[0]} images, and not"
                f" {room.dtype} {shape}: every image needs features of one shape and type"
            )
        room[rows] = array


class _ArrayOnDisk:
    """Rows in a temporary file. Unlike a memory map, it adds nothing to the process's memory."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype = shape, dtype
        self._row_bytes = np.empty(shape[1:], dtype).nbytes
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def __setitem__(self, rows: slice, array: NDArray[Any]) -> None:
        with self._lock:
            self._file.seek(rows.start * self._row_bytes)
            self._file.write(np.ascontiguousarray(array, self.dtype).data)

    def __getitem__(self, rows: Integers) -> NDArray[Any]:
        array = np.empty((len(rows), *self.shape[1:]), self.dtype)
        with self._lock:
            for index, row in enumerate(rows.tolist()):
                self._file.seek(row * self._row_bytes)
                self._file.readinto(array[index : index + 1].data)
        return array
