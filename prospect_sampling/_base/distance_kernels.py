"""The exact float64 distance that decides every selection.

Its order of summation depends on the number of columns alone, so it gives the same bits on every
host and in every kernel. It is returned as a *reduced distance* (`rdist`, as in scikit-learn): a
value that increases with the distance. For both norms it is the square: that avoids the Euclidean
root, and lets the same kernels and thresholds serve the Manhattan norm.
"""

from typing import NamedTuple

from .array_types import Float64Array
from .jit import jit_inline_llvm
from .simd import FIXED_VECTOR_BYTES, Vector, load, reduce_add, zeros

#: The number of float64 values in `FIXED_VECTOR_BYTES`.
FLOAT64_LANE_COUNT = FIXED_VECTOR_BYTES // 8


class ManhattanNorm(NamedTuple):
    """As a kernel's `norm`, selects the Manhattan norm. None selects the Euclidean norm.

    The choice is by type, so it is made at compile time.
    """

    order: float = 1.0


@jit_inline_llvm
def accumulate_differences(sums: Vector, differences: Vector, norm: ManhattanNorm | None) -> Vector:
    """Add the term of one difference to a sum: to a scalar, or to each lane of a vector."""
    if norm is None:
        return sums + differences * differences
    return sums + abs(differences)


@jit_inline_llvm
def finalize_rdist(total: float, norm: ManhattanNorm | None) -> float:
    """Convert a sum of terms to an rdist. Squaring is lossless: the root restores every bit."""
    if norm is None:
        return total
    return total * total


@jit_inline_llvm
def compute_rdist(a: Float64Array, b: Float64Array, norm: ManhattanNorm | None) -> float:
    """Compute the squared distance between two rows."""
    vectorized_length = len(a) - len(a) % FLOAT64_LANE_COUNT
    total = 0.0
    if vectorized_length:
        sums = zeros(a, FIXED_VECTOR_BYTES)
        for column in range(0, vectorized_length, FLOAT64_LANE_COUNT):
            differences = load(a, column, FIXED_VECTOR_BYTES) - load(b, column, FIXED_VECTOR_BYTES)
            sums = accumulate_differences(sums, differences, norm)
        total = reduce_add(sums)
    for column in range(vectorized_length, len(a)):
        total = accumulate_differences(total, a[column] - b[column], norm)
    return finalize_rdist(total, norm)


@jit_inline_llvm
def compute_squared_norm(row: Float64Array) -> float:
    """Compute the sum of squares of a row."""
    vectorized_length = len(row) - len(row) % FLOAT64_LANE_COUNT
    sums = zeros(row, FIXED_VECTOR_BYTES)
    for column in range(0, vectorized_length, FLOAT64_LANE_COUNT):
        values = load(row, column, FIXED_VECTOR_BYTES)
        sums = sums + values * values
    total = reduce_add(sums)
    for column in range(vectorized_length, len(row)):
        total += row[column] * row[column]
    return total
