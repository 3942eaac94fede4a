"""The validated data of one call, as a `BlockMatrix`."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import tuning
from .._base.array_types import (
    BoolArray,
    Float64Array,
    as_read_only,
    has_numba_dtype,
    is_from_package,
    is_memory_mapped,
    to_numba_dtype,
)
from .._base.exceptions import Column, InputError, InputTypeError, Option, Row
from .._base.slicing import make_batches
from .._blocks.block_matrix import Block, BlockMatrix, MatrixSource
from .._blocks.row_reader import RowReader
from .._blocks.row_view import materialize_rows, subset_rows
from .alignment import check_column_labels
from .conversion import InputMatrix, convert_matrix
from .distance_matrix import convert_distance_matrix, select_distance_submatrix
from .large_integers import MAX_EXACT_INTEGER, find_rounded_integer
from .row_index_map import RowIndexMap
lazy from .._blocks.dask_matrix import DaskBlockMatrix

#: A squared distance can overflow between rows whose Euclidean norm is above this.
MAX_ABS_VALUE = 1e153


class SampleSet(RowIndexMap):
    """The included rows of `X`, followed by the `existing` samples.

    Parameters
    ----------
    X, exclude, existing
        The user's arguments. An `existing` without rows counts as None.
    name
        The name of the argument `X` in error messages.
    is_distance_matrix
        Whether `X` holds pairwise distances, so that `exclude` applies to its columns too.
    check_values
        Whether to reject NaN, infinite and overflowing values. Without it, the data are neither
        scanned nor copied to float64: for fingerprints, either takes longer than the selection.

    Attributes
    ----------
    values, existing_values
        The converted arguments, with all their rows; see `InputMatrix.values`.
    sources
        The rows of those that are included, in the order of the internal indices.
    existing_indices
        The internal indices of the `existing` samples.
    column_labels
        The column labels of `X`, or None.
    """

    def __init__(
        self,
        X: Any,
        exclude: Any = None,
        existing: Any = None,
        *,
        name: str = "X",
        is_distance_matrix: bool = False,
        check_values: bool = True,
    ) -> None:
        x_matrix = convert_distance_matrix(X) if is_distance_matrix else convert_matrix(name, X)
        super().__init__(len(x_matrix.values), exclude, x_matrix.row_labels)
        self._name = name
        self._max_copy_elements = tuning.MAX_COPY_ELEMENTS if check_values else 0
        self.values = x_matrix.values
        self.column_labels = x_matrix.column_labels
        if is_distance_matrix:
            distances = select_distance_submatrix(self.values, self.included_indices)
            self.sources = [MatrixSource(distances, np.arange(self.row_count))]
        else:
            self.sources = [MatrixSource(self.values, self.included_indices)]

        self.existing_values = None
        existing_count = 0
        existing_matrix = self._convert_existing(existing, is_distance_matrix)
        if existing_matrix is not None:
            self.existing_values = existing_matrix.values
            existing_count = len(self.existing_values)
            self.sources.append(MatrixSource(self.existing_values, np.arange(existing_count)))
        self.existing_indices = np.arange(self.row_count, self.row_count + existing_count)

        if check_values and self.matrix.statistics.global_max_abs >= MAX_EXACT_INTEGER:
            self._check_finite_values()
            if not is_distance_matrix:
                self._check_exact_integers(x_matrix, existing_matrix)

    @functools.cached_property
    def matrix(self) -> BlockMatrix:
        """The samples, with one row per internal index."""
        sources = [
            MatrixSource(_prepare_kernel_input(values, self._max_copy_elements), row_indices)
            for values, row_indices in self.sources
        ]
        if any(is_from_package(source.values, "dask") for source in sources):
            return DaskBlockMatrix.from_sources(sources)
        return BlockMatrix(sources)

    def create_selected_mask(self) -> BoolArray:
        """Create a mask over the internal indices in which no row is selected."""
        return np.zeros(self.row_count + len(self.existing_indices), bool)

    def get_row(self, index: int) -> Row:
        if index >= self.row_count:
            return Row(int(index) - self.row_count, "existing")
        return Row(int(self.included_indices[index]), self._name)

    def check_same_columns(self, name: str, column_count: int, column_labels: Any) -> None:
        """Reject the matrix `name` unless it has the columns of `X`, in the same order."""
        if column_count != self.values.shape[1]:
            raise InputError(
                t"{Option(name)} has {column_count} columns and X has {self.values.shape[1]}. Pass "
                t"the same variables."
            )
        check_column_labels(name, column_labels, self.column_labels)

    def find_first_value(
        self, is_invalid: Callable[[Float64Array], BoolArray]
    ) -> tuple[Row, Column, float]:
        """Find the first element for which `is_invalid` is true. There must be one."""
        batch_size = tuning.INVALID_VALUE_SEARCH_BATCH_ELEMENTS // self.matrix.column_count

        def search_block(block: Block) -> tuple[int, int, float] | None:
            for batch in make_batches(block.size, batch_size):
                values = materialize_rows(subset_rows(block.rows, batch))
                invalid_elements = np.argwhere(is_invalid(values))
                if len(invalid_elements):
                    row, column = invalid_elements[0].tolist()
                    return block.start + batch.start + row, column, values[row, column]
            return None

        index, column, value = min(filter(None, self.matrix.map_blocks(search_block)))
        return self.get_row(index), Column(column), value

    def _convert_existing(self, existing: Any, is_distance_matrix: bool) -> InputMatrix | None:
        if existing is None:
            return None
        matrix = convert_matrix("existing", existing, allow_no_rows=True)
        if len(matrix.values) == 0:
            return None
        if is_distance_matrix:
            raise InputError(
                t"{Option('existing')} requires variables; with {Option('metric', 'precomputed')}, "
                t"add those samples to X and pass their rows as {Option('init')}."
            )
        self.check_same_columns("existing", matrix.values.shape[1], matrix.column_labels)
        return matrix

    def _check_finite_values(self) -> None:
        """Reject NaN, infinities, and values whose squared distances would overflow."""
        limit = MAX_ABS_VALUE / math.sqrt(self.matrix.column_count)
        if self.matrix.statistics.global_max_abs < limit:
            return
        row, column, value = self.find_first_value(lambda values: ~(abs(values) < limit))
        if np.isfinite(value):
            raise InputError(
                t"The value {value:g} at {row}, {column} is too large: squared distances would "
                t"overflow. Divide the data by a constant."
            )
        if np.isnan(value):
            problem = t"There is a missing value (NaN or masked) at {row}, {column}."
        else:
            problem = t"There is an infinite value ({value}) at {row}, {column}."
        if row.source == "X":
            raise InputError(t"{problem} Replace it, or omit such rows with {Option('exclude')}.")
        raise InputError(t"{problem} Replace it, or remove such rows.")

    def _check_exact_integers(self, x_matrix: InputMatrix, existing: InputMatrix | None) -> None:
        max_abs = self.matrix.statistics.max_abs
        if rounded := find_rounded_integer(x_matrix.original, self.included_indices, max_abs):
            raise rounded.make_error(Row(rounded.row_index, self._name))
        if existing is None:
            return
        if rounded := find_rounded_integer(existing.original, self.sources[1].row_indices, max_abs):
            raise rounded.make_error(Row(rounded.row_index, "existing"))


def _prepare_kernel_input(values: Any, max_copy_elements: int) -> Any:
    """Copy small input to C-ordered float64, and leave large input in place where possible."""
    if is_from_package(values, "dask"):
        return values
    if values.size <= max_copy_elements:
        return as_read_only(np.ascontiguousarray(values, float))
    if isinstance(values, RowReader):
        return values
    is_out_of_core = values.size > tuning.MAX_IN_MEMORY_ELEMENTS and is_memory_mapped(values)
    if is_out_of_core and not has_numba_dtype(values):
        raise InputTypeError(
            t"A memory map of type {values.dtype} cannot be read in place; save it as float32."
        )
    return to_numba_dtype(values)
