"""Kernels that read the rows of a matrix of any real dtype and memory layout."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from .._base.array_types import Array, Float64Array, Int64Array
from .._base.distance_kernels import ManhattanNorm, compute_rdist, compute_squared_norm
from .._base.jit import jit_inline_ir, jit_internal, jit_kernel


class RowTransform(NamedTuple):
    """Read each element as ``(value - offset) * scale``; then `normalize` rows to unit norm."""

    offset: Float64Array
    scale: Float64Array
    normalize: bool


class RowView(NamedTuple):
    """The rows ``values[row_indices]``, as float64, after `transform`.

    `transform` may be None only if `values` is C-ordered float64, which is then read in place.
    """

    values: Array
    row_indices: Int64Array
    transform: RowTransform | None

    @property
    def column_count(self) -> int:
        return int(self.values.shape[1])


@jit_internal
def transform_row(
    row: Array,  # IN (p,)
    transform: RowTransform,  # IN
    out: Float64Array,  # OUT (>= p,)
) -> None:
    """Write the transformed `row` to the first p elements of `out`."""
    offset, scale, normalize = transform
    for column in range(len(row)):
        out[column] = (row[column] - offset[column]) * scale[column]
    if normalize:
        norm = np.sqrt(compute_squared_norm(out[: len(row)]))
        for column in range(len(row)):
            out[column] /= norm


def _return_in_place(row: Array, transform: Any, row_buffer: Float64Array) -> Float64Array:
    return row


def _return_transformed(row: Array, transform: Any, row_buffer: Float64Array) -> Float64Array:
    transform_row(row, transform, row_buffer)
    return row_buffer


def _apply_optional_transform(
    row: Array, transform: RowTransform | None, row_buffer: Float64Array
) -> Float64Array:
    if transform is None:
        return _return_in_place(row, transform, row_buffer)
    return _return_transformed(row, transform, row_buffer)


@overload(_apply_optional_transform, jit_options={"forceinline": True}, strict=False)
def _choose_row_reader(row: Any, transform: Any, row_buffer: Any) -> Any:
    """Choose at compile time, because the two branches return arrays of different types."""
    return _return_in_place if transform == types.none else _return_transformed


@jit_inline_ir
def read_row(
    rows: RowView,  # IN
    index: int,
    row_buffer: Float64Array,  # OUT (p,), scratch
) -> Float64Array:
    """Return row `index` of `rows`: in place if there is no transform, else in `row_buffer`."""
    row = rows.values[rows.row_indices[index]]
    return _apply_optional_transform(row, rows.transform, row_buffer)


@jit_kernel
def gather_rows(
    values: Array,  # IN (any, p)
    row_indices: Int64Array,  # IN (n,)
    transform: RowTransform,  # IN
    out: Float64Array,  # OUT (n, >= p)
) -> None:
    """Write the transformed rows ``values[row_indices]`` to the first p columns of `out`."""
    for index in range(len(row_indices)):
        transform_row(values[row_indices[index]], transform, out[index])


@jit_inline_ir
def _read_row_or_default(
    rows: RowView, index: int, row_buffer: Float64Array, default: Float64Array
) -> Float64Array:
    if index < len(rows.row_indices):
        return read_row(rows, index, row_buffer)
    return default


@jit_kernel
def accumulate_statistics(
    rows: RowView,  # IN (n, p)
    origin: Float64Array,  # IN (p,)
    row_buffers: Float64Array,  # OUT (4, p), scratch
    minima: Float64Array,  # INOUT (p,)
    maxima: Float64Array,  # INOUT (p,)
    sums: Float64Array,  # INOUT (p,)
    squared_sums: Float64Array,  # INOUT (p,)
) -> None:
    """Update each column's extremes, and its sums of ``x - origin`` and ``(x - origin) ** 2``.

    Four rows share each load and store of the accumulators. `origin` must be a row of the matrix,
    because it also pads the last four.
    """
    for index in range(0, len(rows.row_indices), 4):
        row_0 = _read_row_or_default(rows, index, row_buffers[0], origin)
        row_1 = _read_row_or_default(rows, index + 1, row_buffers[1], origin)
        row_2 = _read_row_or_default(rows, index + 2, row_buffers[2], origin)
        row_3 = _read_row_or_default(rows, index + 3, row_buffers[3], origin)
        for column in range(len(origin)):
            minimum = minima[column]
            maximum = maxima[column]
            total = sums[column]
            squared_total = squared_sums[column]
            for value in (row_0[column], row_1[column], row_2[column], row_3[column]):
                difference = value - origin[column]
                minimum = value if value < minimum else minimum
                maximum = value if value > maximum else maximum
                total += difference
                squared_total += difference * difference
            minima[column] = minimum
            maxima[column] = maximum
            sums[column] = total
            squared_sums[column] = squared_total


@jit_kernel
def fill_squared_distances(
    rows: RowView,  # IN (n, p)
    point: Float64Array,  # IN (p,)
    norm: ManhattanNorm | None,
    row_buffer: Float64Array,  # OUT (p,), scratch
    out: Float64Array,  # OUT (n,)
) -> None:
    """Compute the squared distance from each row to `point`."""
    for index in range(len(rows.row_indices)):
        out[index] = compute_rdist(read_row(rows, index, row_buffer), point, norm)
