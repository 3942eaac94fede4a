"""Matrix product kernels that other packages share: four rows times one panel at a time.

A panel is a matrix whose rows are one SIMD vector wide. Each element of a product is summed in
index order, so it depends neither on the vector width nor on the position of its row. BLAS gives
no such guarantee, and its threads would compete with the thread pool.
"""

import numpy as np

from .._base.array_types import Array, Float64Array
from .._base.jit import jit_inline_llvm, jit_kernel
from .._base.simd import (
    FIXED_VECTOR_BYTES,
    NATIVE_VECTOR_BYTES,
    Vector,
    load,
    multiply_add,
    reduce_add,
    store,
    zeros,
)

#: The rows given to `orthonormalize_in_place` are padded to a multiple of this length.
PADDING_MULTIPLE = FIXED_VECTOR_BYTES // 8
#: Rows of the left matrix that stay in the cache while every panel is applied to them.
_CACHED_ROW_COUNT = 32
#: The smallest norm whose square has not lost digits to underflow.
_MIN_NORM = 1e-140


@jit_inline_llvm
def multiply_tile(
    row_0: Array,  # IN (>= depth,)
    row_1: Array,  # IN (>= depth,)
    row_2: Array,  # IN (>= depth,)
    row_3: Array,  # IN (>= depth,)
    panel: Array,  # IN (depth, NATIVE_VECTOR_BYTES / itemsize)
) -> tuple[Vector, Vector, Vector, Vector]:
    """Return ``row @ panel`` for each of four rows."""
    sum_0 = sum_1 = sum_2 = sum_3 = zeros(panel, NATIVE_VECTOR_BYTES)
    for index in range(len(panel)):
        vector = load(panel[index], 0, NATIVE_VECTOR_BYTES)
        sum_0 = multiply_add(row_0[index], vector, sum_0)
        sum_1 = multiply_add(row_1[index], vector, sum_1)
        sum_2 = multiply_add(row_2[index], vector, sum_2)
        sum_3 = multiply_add(row_3[index], vector, sum_3)
    return sum_0, sum_1, sum_2, sum_3


@jit_kernel
def multiply_panels(
    left: Array,  # IN (n, >= depth)
    panels: Array,  # IN (panel_count, depth, width)
    out: Array,  # OUT (n, panel_count * width)
) -> None:
    """Compute the product of `left` and the matrix that is packed into `panels`."""
    last_index = len(left) - 1
    for batch_start in range(0, len(left), _CACHED_ROW_COUNT):
        batch_stop = min(batch_start + _CACHED_ROW_COUNT, len(left))
        for panel_index in range(len(panels)):
            column = panel_index * panels.shape[2]
            for index_0 in range(batch_start, batch_stop, 4):
                # An incomplete tile repeats the last row.
                index_1 = min(index_0 + 1, last_index)
                index_2 = min(index_0 + 2, last_index)
                index_3 = min(index_0 + 3, last_index)
                sums = multiply_tile(
                    left[index_0], left[index_1], left[index_2], left[index_3], panels[panel_index]
                )
                store(out[index_0], column, sums[0])
                store(out[index_1], column, sums[1])
                store(out[index_2], column, sums[2])
                store(out[index_3], column, sums[3])


@jit_kernel
def orthonormalize_in_place(
    rows: Float64Array,  # INOUT (count, a multiple of PADDING_MULTIPLE)
) -> None:
    """Orthonormalize `rows` by Gram-Schmidt, and set each linearly dependent row to zero.

    Each row is orthogonalized twice. If the second sweep still removes half of its norm, the first
    left only rounding error, and the row is dependent.
    """
    for index in range(len(rows)):
        row = rows[index]
        norm = 0.0
        for _ in range(2):
            for earlier_index in range(index):
                earlier_row = rows[earlier_index]
                _add_multiple(row, -_compute_dot_product(row, earlier_row), earlier_row)
            norm = np.sqrt(_compute_dot_product(row, row))
            factor = 1 / norm if norm > _MIN_NORM else 0.0
            for column in range(len(row)):
                row[column] *= factor
        if norm < 0.5:
            for column in range(len(row)):
                row[column] = 0


@jit_inline_llvm
def _compute_dot_product(first: Float64Array, second: Float64Array) -> float:
    sums = zeros(first, FIXED_VECTOR_BYTES)
    for column in range(0, len(first), PADDING_MULTIPLE):
        first_vector = load(first, column, FIXED_VECTOR_BYTES)
        sums = sums + first_vector * load(second, column, FIXED_VECTOR_BYTES)
    return reduce_add(sums)


@jit_inline_llvm
def _add_multiple(row: Float64Array, factor: float, other: Float64Array) -> None:
    for column in range(0, len(row), PADDING_MULTIPLE):
        addend = load(row, column, FIXED_VECTOR_BYTES)
        store(row, column, multiply_add(factor, load(other, column, FIXED_VECTOR_BYTES), addend))
