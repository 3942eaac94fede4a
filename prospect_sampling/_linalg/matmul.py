"""Products of in-memory matrices whose rounding depends neither on threads nor on row order."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np

from .._base import tuning
from .._base.array_types import Array, Float64Array, allocate_aligned_zeros
from .._base.blas import limit_blas_threads
from .._base.simd import NATIVE_VECTOR_BYTES
from .._base.slicing import round_up
from .kernels import PADDING_MULTIPLE, multiply_panels, orthonormalize_in_place


def use_serial_blas(size: int) -> AbstractContextManager[None]:
    """Limit BLAS to one thread for matrices with sides up to `size`.

    The rounding of LAPACK depends on its thread count, and results must not depend on `workers`.
    """
    if size <= tuning.MAX_ALWAYS_SERIAL_BLAS_SIZE:
        return nullcontext()
    return limit_blas_threads(0)


def pack_panels(columns: Array, panel_bytes: int = NATIVE_VECTOR_BYTES) -> Array:
    """Split the matrix ``columns.T`` into panels that are `panel_bytes` wide, padded with zeros.

    The layout depends on the host, so panels must never be sent to another process.
    """
    column_count, depth = columns.shape
    width = panel_bytes // columns.itemsize
    full_count, remainder = divmod(column_count, width)
    panels = allocate_aligned_zeros((full_count + bool(remainder), depth, width), columns.dtype)
    full_columns = columns[: full_count * width].reshape(full_count, width, depth)
    panels[:full_count] = full_columns.transpose(0, 2, 1)
    panels[full_count:, :, :remainder] = columns[full_count * width :].T
    return panels


def multiply_packed(left: Array, panels: Array) -> Array:
    """Multiply `left` by a matrix from `pack_panels`. The result keeps the padding columns."""
    out = np.empty((len(left), len(panels) * panels.shape[2]), left.dtype)
    multiply_panels(left, panels, out)
    return out


def orthonormalize_rows(rows: Float64Array) -> Float64Array:
    """Return orthonormal rows with the span of `rows`, and zeros for each dependent row."""
    row_count, column_count = rows.shape
    padded = allocate_aligned_zeros((row_count, round_up(column_count, PADDING_MULTIPLE)))
    padded[:, :column_count] = rows
    orthonormalize_in_place(padded)
    return padded[:, :column_count]
