"""Apply a row-wise transform to spectra in any supported container, in bounded memory."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
lazy import dask.array as da
lazy import pandas as pd
lazy import polars as pl
lazy import psutil

from .._base import tuning
from .._base.array_types import Array, Float64Array, is_from_package, is_memory_mapped
from .._base.exceptions import InputError
from .._base.execution import execution_context
from .._base.parallel import THREAD_COUNT, thread_map
from .._base.progress import report_progress
from .._base.slicing import make_batches
from .._inputs.conversion import check_matrix, to_numeric_array

#: A function of a C-contiguous float64 batch of rows, which it must not modify. Each output row
#: depends on its input row alone, bit for bit, and not on that row's index or the batch's size.
type RowTransform = Callable[..., Float64Array]


class SpectraInput:
    """The argument `X` of a preprocessing function.

    Attributes
    ----------
    values
        A 2-D NumPy array, Dask array or data frame. A single spectrum is its only row.
    row_count, column_count
        The shape of `values`.
    is_single_spectrum
        Whether `X` is 1-D.
    is_lazy
        Whether `values` is a Dask array. Each of its chunks then holds whole rows.
    """

    def __init__(self, X: Any) -> None:
        self._original = X
        self._is_pandas = is_from_package(X, "pandas") and hasattr(X, "axes")
        if is_from_package(X, "xarray"):
            X = X.data
        self.is_lazy = is_from_package(X, "dask")
        self._is_frame = (
            is_from_package(X, "pandas", "polars") and len(getattr(X, "shape", ())) == 2
        )
        if not (self.is_lazy or self._is_frame):
            X = to_numeric_array("X", X)

        self.is_single_spectrum = len(X.shape) == 1
        if self.is_single_spectrum:
            X = X[None]
        if self._is_frame:
            check_matrix("X", X[:1])  # The other rows are converted chunk by chunk.
        else:
            X = check_matrix("X", X)
        if self.is_lazy and X.numblocks[1] > 1:
            X = X.rechunk({0: "auto", 1: -1})

        self.values: Any = X
        self.row_count: int = X.shape[0]
        self.column_count: int = X.shape[1]

    def check_column_count(self, minimum: int, operation_name: str) -> None:
        """Raise `InputError` if the spectra have fewer than `minimum` wavelengths."""
        if self.column_count < minimum:
            raise InputError(
                f"{operation_name} requires at least {minimum} columns; X has {self.column_count}. "
                "Each row of X must be one spectrum."
            )

    def check_memory(self, output_elements: int) -> None:
        """Raise `InputError` if a memory map, or the output for it, exceeds the free memory."""
        if not is_memory_mapped(self.values):
            return
        required_bytes = np.float64().itemsize * max(self.values.size, output_elements)
        available_bytes = psutil.virtual_memory().available
        if required_bytes > available_bytes:
            raise InputError(
                f"X is a memory map that requires {required_bytes / 1e9:,.1f} GB to load, but "
                f"{available_bytes / 1e9:,.1f} GB are available. Pass a Dask array, "
                'dask.array.from_array(X, chunks=("auto", -1), name=False), to get a lazy result.'
            )

    def iter_chunks(self, stage: str) -> Iterator[tuple[slice, Array]]:
        """Yield consecutive row ranges of in-memory spectra as arrays, and report progress."""
        chunk_size = tuning.PREPROCESSING_CHUNK_ELEMENTS // self.column_count
        for rows in make_batches(self.row_count, chunk_size):
            if is_from_package(self.values, "pandas"):
                yield rows, to_numeric_array("X", self.values.iloc[rows])
            else:
                yield rows, to_numeric_array("X", self.values[rows])
            report_progress(stage, rows.stop, self.row_count)

    def iter_batches(self, stage: str) -> Iterator[tuple[slice, Float64Array]]:
        """Yield consecutive row ranges of in-memory spectra as small float64 arrays."""
        batch_size = tuning.PREPROCESSING_BATCH_ELEMENTS // self.column_count
        for chunk_rows, chunk in self.iter_chunks(stage):
            for batch in make_batches(len(chunk), batch_size):
                rows = slice(chunk_rows.start + batch.start, chunk_rows.start + batch.stop)
                yield rows, to_float64_batch(chunk[batch])

    def get_column_labels(self) -> Any:
        """Return the wavelength labels of a pandas or polars input, or else column indices."""
        if self._is_pandas:
            return self._original.axes[-1]
        if self._is_frame:
            return np.array(self._original.columns)
        return np.arange(self.column_count)

    def transform_rows(
        self,
        transform: RowTransform,
        *arguments: Any,
        column_labels: Any = None,
        workers: int | None,
        progress: bool | None,
    ) -> Any:
        """Apply ``transform(batch, *arguments)`` to all rows, and wrap the output like `X`.

        `column_labels` has one label per output column, and defaults to the input's labels. If
        the spectra are lazy, an argument may be a 1-D Dask array of one chunk.
        """
        if column_labels is None:
            column_labels = self.get_column_labels()
        output_width = len(column_labels)
        with execution_context(workers, progress):
            if self.is_lazy:
                output = da.map_blocks(
                    functools.partial(
                        _transform_dask_chunk, transform, self.column_count, output_width
                    ),
                    self.values,
                    *arguments,
                    chunks=(self.values.chunks[0], (output_width,)),
                    meta=np.empty((0, 0)),
                    token=transform.__name__.lstrip("_"),
                )
            else:
                self.check_memory(self.row_count * output_width)
                output = np.empty((self.row_count, output_width))
                for rows, chunk in self.iter_chunks("Preprocessing"):
                    _transform_chunk(transform, chunk, arguments, output[rows])
        return self.wrap_output(output, column_labels)

    def wrap_output(self, output: Any, column_labels: Any, index: Any = None) -> Any:
        """Return the 2-D `output` in the container type of `X`. `index` replaces a pandas index."""
        if self.is_single_spectrum and self._is_pandas:
            return pd.Series(output[0], column_labels, name=self._original.name, copy=False)
        if self.is_single_spectrum:
            return output[0]
        if not self._is_frame:
            return output
        if not self._is_pandas:
            return pl.DataFrame(output, [str(label) for label in column_labels], orient="row")
        if index is None:
            index = self._original.index
        return pd.DataFrame(output, index, column_labels, copy=False)


def to_float64_batch(rows: Array) -> Float64Array:
    """Return C-contiguous float64 rows, in which masked elements are NaN."""
    return np.ascontiguousarray(to_numeric_array("X", rows), np.float64)


def check_chunk_width(chunk: Array, column_count: int) -> None:
    """Raise `InputError` if a computed Dask chunk does not have its declared number of columns."""
    if chunk.shape[1:] != (column_count,):
        raise InputError(
            f"A chunk of X has shape {chunk.shape}, but the Dask array declares shape "
            f"{(len(chunk), column_count)} for it."
        )


def _transform_chunk(
    transform: RowTransform, chunk: Array, arguments: tuple[Any, ...], output: Float64Array
) -> None:
    """Fill `output` batch by batch, on the threads of the current call."""

    def transform_batch(rows: slice) -> None:
        with np.errstate(all="ignore"):  # Non-finite input gives non-finite output, as documented.
            output[rows] = transform(to_float64_batch(chunk[rows]), *arguments)

    batch_size = tuning.PREPROCESSING_BATCH_ELEMENTS // max(chunk.shape[1], output.shape[1])
    with THREAD_COUNT.set(min(THREAD_COUNT.get(), tuning.MAX_PREPROCESSING_THREADS)):
        thread_map(transform_batch, make_batches(len(chunk), batch_size))


def _transform_dask_chunk(
    transform: RowTransform, column_count: int, output_width: int, chunk: Array, *arguments: Any
) -> Float64Array:
    check_chunk_width(chunk, column_count)
    output = np.empty((len(chunk), output_width))
    _transform_chunk(transform, chunk, arguments, output)
    return output
