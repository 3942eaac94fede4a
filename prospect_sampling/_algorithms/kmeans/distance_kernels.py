"""Distances from rows to centers, the initial assignment, and the cluster sums.

Shapes refer to n rows, p columns and k clusters. `padded_k` is k rounded up to whole vectors.
"""

import math
from typing import Any

import numpy as np

from ..._base.array_types import Array, Float32Array, Float64Array, Int64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT, compute_rdist
from ..._base.jit import jit_inline_llvm, jit_internal, jit_kernel
from ..._base.simd import (
    FIXED_VECTOR_BYTES,
    load,
    multiply_add,
    prefetch_element,
    reduce_add,
    store,
    zeros,
)
from ..._blocks.kernels import RowView, read_row

#: A factor that covers the rounding of a float64 distance over up to a million columns.
FLOAT64_MARGIN = 1 + 1e-9
#: A factor that covers the few float32 operations of the optimal-transfer filter.
FLOAT32_MARGIN = 1 + 1e-6
#: Covers the values that underflow in float32.
FLOAT32_UNDERFLOW_MARGIN = 2.0**-100


@jit_internal
def compute_center_rdist(row: Float64Array, centers: Float64Array, label: int) -> float:
    """Compute a squared distance. One shared copy compiles faster than one per call site."""
    return compute_rdist(row, centers[label], None)


@jit_internal
def compute_two_rdist(
    row: Float64Array,  # IN (p,)
    first_center: Float64Array,  # IN (p,)
    second_center: Float64Array,  # IN (p,)
    upcoming_row: Array,  # IN (p,) only prefetched
) -> tuple[float, float]:
    """Compute two squared distances in one pass, which overlaps them with reading from memory."""
    vectorized_length = len(row) - len(row) % FLOAT64_LANE_COUNT
    first_rdist = 0.0
    second_rdist = 0.0
    if vectorized_length:
        first_sums = second_sums = zeros(row, FIXED_VECTOR_BYTES)
        for column in range(0, vectorized_length, FLOAT64_LANE_COUNT):
            prefetch_element(upcoming_row, column)
            prefetch_element(upcoming_row, column + FLOAT64_LANE_COUNT // 2)
            values = load(row, column, FIXED_VECTOR_BYTES)
            differences = values - load(first_center, column, FIXED_VECTOR_BYTES)
            first_sums = multiply_add(differences, differences, first_sums)
            differences = values - load(second_center, column, FIXED_VECTOR_BYTES)
            second_sums = multiply_add(differences, differences, second_sums)
        first_rdist = reduce_add(first_sums)
        second_rdist = reduce_add(second_sums)
    for column in range(vectorized_length, len(row)):
        first_rdist += (row[column] - first_center[column]) ** 2
        second_rdist += (row[column] - second_center[column]) ** 2
    return first_rdist, second_rdist


@jit_inline_llvm
def refine_near_tie(
    row: Float64Array,  # IN (p,)
    centers: Float64Array,  # IN (k, p)
    left_label: int,
    left_rdist: float,
    right_label: int,
    right_rdist: float,
    ratio: float,
) -> tuple[float, float]:
    """Return the squared distances to two centers, ready for the test ``left < right * ratio``.

    If rounding could decide that test, both are summed again in R's order.
    """
    threshold = right_rdist * ratio
    if left_rdist > threshold * FLOAT64_MARGIN or left_rdist * FLOAT64_MARGIN < threshold:
        return left_rdist, right_rdist
    left_rdist = 0.0
    right_rdist = 0.0
    for column in range(len(row)):
        left_difference = row[column] - centers[left_label, column]
        right_difference = row[column] - centers[right_label, column]
        left_rdist += left_difference * left_difference
        right_rdist += right_difference * right_difference
    return left_rdist, right_rdist


@jit_kernel
def fill_direct_bounds(
    points: Float64Array,  # IN (batch_size, p)
    center_columns: Float64Array,  # IN (p, padded_k) the centers, transposed
    bound_scale: float,
    rdist_bounds: Float64Array,  # OUT (batch_size, padded_k)
) -> None:
    """Bound the scaled squared distances from below by computing them, many centers at a time."""
    for row_index in range(len(points)):
        for first_label in range(0, center_columns.shape[1], FLOAT64_LANE_COUNT):
            sums = zeros(points, FIXED_VECTOR_BYTES)
            for column in range(points.shape[1]):
                lanes = load(center_columns[column], first_label, FIXED_VECTOR_BYTES)
                differences = lanes - points[row_index, column]
                sums = sums + differences * differences
            bounds = sums * (bound_scale / FLOAT32_MARGIN) - FLOAT32_UNDERFLOW_MARGIN
            store(rdist_bounds[row_index], first_label, bounds)


@jit_kernel
def assign_two_nearest(
    rows: RowView,  # IN (n, p)
    start: int,
    rdist_bounds: Float32Array,  # IN (batch_size, padded_k) lower bounds, times bound_scale
    bound_scale: float,
    centers: Float64Array,  # IN (k, p)
    labels: Int64Array,  # OUT (n,) at the batch
    second_labels: Int64Array,  # OUT (n,) at the batch
    row_buffer: Float64Array,  # OUT (p,) scratch
) -> None:
    """Find the two nearest centers of the rows from `start` on. Ties go to the lowest label."""
    for offset in range(len(rdist_bounds)):
        bounds = rdist_bounds[offset]
        row = read_row(rows, start + offset, row_buffer)

        # The centers with the two lowest bounds give a limit that few others meet.
        first: Any = np.int64(0)  # For a literal, numba would compile each callee again.
        second = first + 1
        for label in range(1, len(centers)):
            if bounds[label] < bounds[second] or label == 1:
                second = label
                if bounds[second] < bounds[first]:
                    first, second = second, first
        limit = bound_scale * max(
            compute_center_rdist(row, centers, first), compute_center_rdist(row, centers, second)
        )

        first_rdist = math.inf
        second_rdist = math.inf
        for label in range(len(centers)):
            if bounds[label] > limit:
                continue
            rdist = compute_center_rdist(row, centers, label)
            rdist, second_rdist = refine_near_tie(
                row, centers, label, rdist, second, second_rdist, 1.0
            )
            if rdist < second_rdist:
                second = label
                second_rdist, first_rdist = refine_near_tie(
                    row, centers, second, rdist, first, first_rdist, 1.0
                )
                if second_rdist < first_rdist:
                    first, second = second, first
                    first_rdist, second_rdist = second_rdist, first_rdist
        labels[start + offset] = first
        second_labels[start + offset] = second


@jit_kernel
def accumulate_cluster_sums(
    rows: RowView,  # IN (n, p)
    labels: Int64Array,  # IN (n,)
    row_buffer: Float64Array,  # OUT (p,) scratch
    sums: Float64Array,  # INOUT (k, p)
) -> None:
    """Add each row to the sum of its cluster, in the order of the rows."""
    for row_index in range(len(labels)):
        row = read_row(rows, row_index, row_buffer)
        cluster_sum = sums[labels[row_index]]
        for column in range(len(row)):
            cluster_sum[column] += row[column]


@jit_kernel
def compute_member_rdist(
    rows: RowView,  # IN (n, p)
    labels: Int64Array,  # IN (n,)
    centers: Float64Array,  # IN (k, p)
    row_buffer: Float64Array,  # OUT (p,) scratch
    rdist: Float64Array,  # OUT (n,)
) -> None:
    """Compute the squared distance from each row to the center of its cluster."""
    for row_index in range(len(labels)):
        row = read_row(rows, row_index, row_buffer)
        rdist[row_index] = compute_center_rdist(row, centers, labels[row_index])
