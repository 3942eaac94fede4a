"""Construction, copying and distances of `RowView` objects."""

import numpy as np

from .._base.array_types import (
    Array,
    Float64Array,
    Int64Array,
    allocate_aligned_zeros,
    as_read_only,
)
from .._base.distance_kernels import ManhattanNorm
from .._base.parallel import thread_map
from .._base.slicing import partition_work
from .kernels import RowTransform, RowView, fill_squared_distances, gather_rows


def make_row_view(
    values: Array, row_indices: Int64Array, transform: RowTransform | None
) -> RowView:
    """View ``values[row_indices]``, adding the identity transform if kernels must convert them."""
    rows = RowView(values, row_indices, transform)
    if values.dtype == np.float64 and values.flags.c_contiguous:
        return rows
    return RowView(values, row_indices, get_transform(rows))


def view_array(points: Float64Array) -> RowView:
    """View all rows of a C-ordered float64 matrix."""
    return RowView(as_read_only(points), np.arange(len(points)), None)


def subset_rows(rows: RowView, indices: Int64Array | slice) -> RowView:
    """View the rows at `indices` of `rows`."""
    return RowView(rows.values, rows.row_indices[indices], rows.transform)


def allocate_row_buffer(rows: RowView) -> Float64Array:
    """Allocate the scratch row that `read_row` requires."""
    return allocate_aligned_zeros((rows.column_count,))


def get_transform(rows: RowView) -> RowTransform:
    """Return the transform of `rows`, or the identity if it has none."""
    if rows.transform is not None:
        return rows.transform
    return RowTransform(np.zeros(rows.column_count), np.ones(rows.column_count), False)


def materialize_rows(rows: RowView, out: Float64Array | None = None) -> Float64Array:
    """Copy `rows` to a new float64 matrix, or to the first columns of `out`."""
    values, row_indices, _ = rows
    if out is None:
        if rows.transform is None:
            return values.take(row_indices, axis=0)
        out = np.empty((len(row_indices), rows.column_count))
    transform = get_transform(rows)

    def copy_rows(part: slice) -> None:
        gather_rows(values, row_indices[part], transform, out[part])

    thread_map(copy_rows, partition_work(len(row_indices), rows.column_count))
    return out


def compute_squared_distances(
    rows: RowView, point: Float64Array, norm: ManhattanNorm | None = None
) -> Float64Array:
    """Compute the squared distance from each row to `point`; Euclidean if `norm` is None."""
    out = np.empty(len(rows.row_indices))

    def fill_part(part: slice) -> None:
        row_buffer = np.empty_like(point)
        fill_squared_distances(subset_rows(rows, part), point, norm, row_buffer, out[part])

    thread_map(fill_part, partition_work(len(out), len(point)))
    return out
