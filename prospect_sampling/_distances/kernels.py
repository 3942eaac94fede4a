"""The metrics in the form that kernels take.

Each is a named tuple with the same members, so that one search kernel serves them all:

`rdist_scale`
    The factor between an rdist and its bounds.
`compute_bounds`
    Bounds a tile of four sketches against a panel.
`compute_upper_bound`
    Converts the lower bound between two sketches to an upper bound, which may be infinite.
`compute_exact_rdist`
    The exact rdist between two rows, given by their values in the space's matrix and their indices.
"""

from typing import NamedTuple

import numpy as np

from .._base.array_types import CACHE_LINE_LENGTH, Float32Array, Float64Array, Int64Array
from .._base.distance_kernels import (
    FLOAT64_LANE_COUNT,
    ManhattanNorm,
    accumulate_differences,
    compute_rdist,
    finalize_rdist,
)
from .._base.jit import jit_inline_llvm, jit_kernel, jit_method
from .._base.simd import (
    FIXED_VECTOR_BYTES,
    Vector,
    compute_square_root,
    count_set_bits,
    load,
    maximum,
    multiply_add,
    reduce_add,
    zeros,
)
from .._blocks.kernels import RowView, read_row
from .._spatial.fingerprint_kernels import BOUND_MARGIN, compute_tanimoto_bounds
from .._spatial.manhattan_kernels import compute_manhattan_tile
from .._spatial.sketch_kernels import (
    MAX_SKETCH_NORM,
    SCALE_TERM,
    SLACK_TERM,
    BoundTile,
    compute_bound_tile,
)


class EuclideanMetric(NamedTuple):
    """Euclidean distances. The panels decide whether the bounds are lower or upper ones."""

    rdist_scale: float
    distance_growth: float

    @jit_method
    def compute_bounds(
        self,
        a: Float32Array,
        b: Float32Array,
        c: Float32Array,
        d: Float32Array,
        panel: Float32Array,
    ) -> BoundTile:
        return compute_bound_tile(a, b, c, d, panel)

    @jit_method
    def compute_upper_bound(self, lower_bound: float, a: Float32Array, b: Float32Array) -> float:
        return (lower_bound + (a[SLACK_TERM] + b[SLACK_TERM])) * self.distance_growth

    @jit_method
    def compute_exact_rdist(
        self, row: Float64Array, point: Float64Array, row_index: int, point_index: int
    ) -> float:
        return compute_rdist(row, point, None)


class ManhattanMetric(NamedTuple):
    """Manhattan distances. `residual_weight` is 0 for lower bounds and 1 for upper bounds."""

    rdist_scale: float
    residual_weight: float
    norm: ManhattanNorm

    @jit_method
    def compute_bounds(
        self,
        a: Float32Array,
        b: Float32Array,
        c: Float32Array,
        d: Float32Array,
        panel: Float32Array,
    ) -> BoundTile:
        return compute_manhattan_tile(a, b, c, d, panel, self.residual_weight)

    @jit_method
    def compute_upper_bound(self, lower_bound: float, a: Float32Array, b: Float32Array) -> float:
        slack = a[SCALE_TERM] + 0.0 + b[SCALE_TERM]
        if slack >= MAX_SKETCH_NORM:
            return np.inf
        return float((np.sqrt(max(lower_bound, 0.0)) + slack) ** 2)

    @jit_method
    def compute_exact_rdist(
        self, row: Float64Array, point: Float64Array, row_index: int, point_index: int
    ) -> float:
        return compute_rdist(row, point, self.norm)


class TanimotoMetric(NamedTuple):
    """Tanimoto distances between the rows of `words`. The space's matrix holds their bit counts."""

    rdist_scale: float
    words: Int64Array

    @jit_method
    def compute_bounds(
        self,
        a: Float32Array,
        b: Float32Array,
        c: Float32Array,
        d: Float32Array,
        panel: Float32Array,
    ) -> BoundTile:
        return (
            compute_tanimoto_bounds(a, panel),
            compute_tanimoto_bounds(b, panel),
            compute_tanimoto_bounds(c, panel),
            compute_tanimoto_bounds(d, panel),
        )

    @jit_method
    def compute_upper_bound(self, lower_bound: float, a: Float32Array, b: Float32Array) -> float:
        return lower_bound + 2 * BOUND_MARGIN

    @jit_method
    def compute_exact_rdist(
        self, row: Float64Array, point: Float64Array, row_index: int, point_index: int
    ) -> float:
        row_words = self.words[row_index]
        point_words = self.words[point_index]
        shared_count = 0
        for word in range(len(row_words)):
            shared_count += count_set_bits(row_words[word] & point_words[word])
        union_count = row[0] + point[0] - shared_count
        distance = (union_count - shared_count) / max(union_count, 1.0)
        return distance * distance


@jit_inline_llvm
def _combine_spxy_bounds(x_bounds: Vector, y_bounds: Vector, x_weight: float) -> Vector:
    x_distances = compute_square_root(maximum(x_bounds, 0.0))
    y_distances = compute_square_root(maximum(y_bounds, 0.0))
    distances = multiply_add(x_weight, x_distances, y_distances)
    return distances * distances


class SpxyMetric(NamedTuple):
    """SPXY distances. A sketch is that of X, of `x_length` words, followed by that of `y`."""

    rdist_scale: float
    x_length: int
    x_weight: float
    y: Float64Array
    x_diameter: float
    y_diameter: float

    @jit_method
    def compute_bounds(
        self,
        a: Float32Array,
        b: Float32Array,
        c: Float32Array,
        d: Float32Array,
        panel: Float32Array,
    ) -> BoundTile:
        split = self.x_length
        x_bounds = compute_bound_tile(a, b, c, d, panel[:split])
        y_bounds = compute_bound_tile(a[split:], b[split:], c[split:], d[split:], panel[split:])
        return (
            _combine_spxy_bounds(x_bounds[0], y_bounds[0], self.x_weight),
            _combine_spxy_bounds(x_bounds[1], y_bounds[1], self.x_weight),
            _combine_spxy_bounds(x_bounds[2], y_bounds[2], self.x_weight),
            _combine_spxy_bounds(x_bounds[3], y_bounds[3], self.x_weight),
        )

    @jit_method
    def compute_upper_bound(self, lower_bound: float, a: Float32Array, b: Float32Array) -> float:
        return np.inf

    @jit_method
    def compute_exact_rdist(
        self, row: Float64Array, point: Float64Array, row_index: int, point_index: int
    ) -> float:
        x_distance = np.sqrt(compute_rdist(row, point, None))
        y_distance = np.sqrt(compute_rdist(self.y[row_index], self.y[point_index], None))
        distance = x_distance / self.x_diameter + y_distance / self.y_diameter
        return float(distance * distance)


type KernelMetric = EuclideanMetric | ManhattanMetric | TanimotoMetric | SpxyMetric


@jit_kernel
def fill_rdist(
    metric: KernelMetric,  # IN
    rows: RowView,  # IN (n, p)
    row_indices: Int64Array,  # IN (n,)
    points: Float64Array,  # IN (m, p)
    point_indices: Int64Array,  # IN (m,)
    row_buffer: Float64Array,  # OUT (p,), scratch
    rdist: Float64Array,  # OUT (n, m)
) -> None:
    """Compute the rdist from each row to each point."""
    for index in range(len(row_indices)):
        row = read_row(rows, index, row_buffer)
        for point in range(len(points)):
            rdist[index, point] = metric.compute_exact_rdist(
                row, points[point], row_indices[index], point_indices[point]
            )


@jit_kernel
def count_fingerprint_bits(
    words: Int64Array,  # IN (n, word_count)
    bit_counts: Float64Array,  # OUT (n, 1)
) -> None:
    """Count the set bits of each fingerprint."""
    for index in range(len(words)):
        row_words = words[index]
        bit_count = 0
        for word in range(len(row_words)):
            bit_count += count_set_bits(row_words[word])
        bit_counts[index, 0] = bit_count


@jit_kernel
def compute_pairwise_rdist(
    points: Float64Array,  # IN (n, p)
    remainder_columns: Float64Array,  # IN (p % FLOAT64_LANE_COUNT, n), the last columns, transposed
    start: int,
    stop: int,
    norm: ManhattanNorm | None,
    rdist: Float64Array,  # OUT (n, n)
) -> None:
    """Compute the rdist from rows `start` to `stop` to all earlier rows, in both triangles.

    The sums are those of `compute_rdist`, bit for bit. Its vectorized part is computed for two
    rows by two, which halves the loads, and its remainder for many rows at once.
    """
    vectorized_length = points.shape[1] - len(remainder_columns)
    if vectorized_length:
        for a in range(0, stop, 2):
            b = min(a + 1, stop - 1)
            for c in range(max(start, a), stop, 2):
                d = min(c + 1, stop - 1)
                sums_ca = sums_cb = sums_da = sums_db = zeros(points, FIXED_VECTOR_BYTES)
                for column in range(0, vectorized_length, FLOAT64_LANE_COUNT):
                    values_a = load(points[a], column, FIXED_VECTOR_BYTES)
                    values_b = load(points[b], column, FIXED_VECTOR_BYTES)
                    values_c = load(points[c], column, FIXED_VECTOR_BYTES)
                    values_d = load(points[d], column, FIXED_VECTOR_BYTES)
                    sums_ca = accumulate_differences(sums_ca, values_c - values_a, norm)
                    sums_cb = accumulate_differences(sums_cb, values_c - values_b, norm)
                    sums_da = accumulate_differences(sums_da, values_d - values_a, norm)
                    sums_db = accumulate_differences(sums_db, values_d - values_b, norm)
                rdist[c, a] = reduce_add(sums_ca)
                rdist[c, b] = reduce_add(sums_cb)
                rdist[d, a] = reduce_add(sums_da)
                rdist[d, b] = reduce_add(sums_db)

    for row in range(start, stop):
        sums = rdist[row, : row + 1]
        if not vectorized_length:
            for other in range(len(sums)):
                sums[other] = 0
        for column in range(len(remainder_columns)):
            values = remainder_columns[column]
            value = values[row]
            for other in range(len(sums)):
                sums[other] = accumulate_differences(sums[other], values[other] - value, norm)
        for other in range(len(sums)):
            sums[other] = finalize_rdist(sums[other], norm)

    # Mirror a cache line at a time. Single columns are slow if their stride is a power of two.
    for first_row in range(start, stop, CACHE_LINE_LENGTH):
        last_row = min(first_row + CACHE_LINE_LENGTH, stop) - 1
        for other in range(last_row):
            for row in range(max(first_row, other + 1), last_row + 1):
                rdist[other, np.uint64(row)] = rdist[np.uint64(row), other]
