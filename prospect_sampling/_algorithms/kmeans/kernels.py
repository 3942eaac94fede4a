"""The transfer stages of algorithm AS 136. The package's docstring derives the bounds.

Shapes refer to n rows, p columns and k clusters. `padded_k` is k rounded up to whole vectors.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._base.array_types import Float32Array, Float64Array, Int64Array
from ..._base.jit import jit_inline_llvm, jit_internal, jit_kernel
from ..._base.simd import (
    FLOAT32_LANE_COUNT,
    NATIVE_VECTOR_BYTES,
    compare_le_mask,
    count_trailing_zeros,
    load,
)
from ..._blocks.kernels import RowView, read_row
from .distance_kernels import (
    FLOAT32_MARGIN,
    FLOAT64_MARGIN,
    compute_center_rdist,
    compute_two_rdist,
    refine_near_tie,
)

#: Relative to a cumulative shift, this covers the rounding of its center's update and of its sum.
SHIFT_ROUNDING = 2.0**-49

#: Testing one later row, to prefetch it, costs about as much as reading this many columns.
COLUMNS_PER_LOOKAHEAD_ROW = 16


class ClusterState(NamedTuple):
    """The state of each cluster."""

    #: (k, p) The running means.
    centers: Float64Array
    #: (k,) The number of rows m.
    sizes: Float64Array
    #: (k,) ``m / (m - 1)``.
    removal_factors: Float64Array
    #: (k,) ``m / (m + 1)``.
    insertion_factors: Float64Array
    #: (k,) An upper bound on the length of the center's path, which starts at the origin.
    cumulative_shifts: Float64Array
    #: (k,) The cluster is in the live set of the optimal-transfer stage before this step.
    live_until: Int64Array
    #: (k,) The quick-transfer stage reconsiders the cluster's rows before this step.
    updated_until: Int64Array


class Assignments(NamedTuple):
    """The state of each row."""

    #: (n,) The row's cluster.
    labels: Int64Array
    #: (n,) The best other cluster at the latest comparison.
    second_labels: Int64Array
    #: (n,) This plus the cumulative shift of its center bounds the distance to it from above.
    upper_bounds: Float64Array
    #: (n,) This minus the cumulative shift of the second center bounds that distance from below.
    lower_bounds: Float64Array


@jit_internal
def _transfer_row(
    clusters: ClusterState,  # INOUT
    assignments: Assignments,  # INOUT
    row_index: int,
    row: Float64Array,  # IN (p,)
    first_rdist: float,
    second_rdist: float,
) -> None:
    """Transfer a row to its second cluster, given its squared distances to both centers."""
    source = assignments.labels[row_index]
    destination = assignments.second_labels[row_index]
    assignments.labels[row_index] = destination
    assignments.second_labels[row_index] = source
    assignments.upper_bounds[row_index] = math.inf

    for label, size_change, rdist in (
        (source, -1.0, first_rdist),
        (destination, 1.0, second_rdist),
    ):
        old_size = clusters.sizes[label]
        size = old_size + size_change
        clusters.sizes[label] = size
        clusters.removal_factors[label] = size / (size - 1)
        clusters.insertion_factors[label] = size / (size + 1)

        center = clusters.centers[label]
        for column in range(len(row)):
            center[column] = (center[column] * old_size + size_change * row[column]) / size
        rounding = clusters.cumulative_shifts[label] * SHIFT_ROUNDING
        clusters.cumulative_shifts[label] += math.sqrt(rdist) / size * FLOAT64_MARGIN + rounding


@jit_inline_llvm
def _store_bounds(
    assignments: Assignments,  # INOUT
    cumulative_shifts: Float64Array,  # IN (k,)
    row_index: int,
    first_rdist: float,
    second_rdist: float,
) -> None:
    """Convert a row's squared distances to bounds that remain valid as its two centers move."""
    first_shift = cumulative_shifts[assignments.labels[row_index]] * (1 - SHIFT_ROUNDING)
    second_shift = cumulative_shifts[assignments.second_labels[row_index]] * (1 - SHIFT_ROUNDING)
    assignments.upper_bounds[row_index] = math.sqrt(first_rdist) * FLOAT64_MARGIN - first_shift
    assignments.lower_bounds[row_index] = math.sqrt(second_rdist) / FLOAT64_MARGIN + second_shift


class CenterFilter(NamedTuple):
    """The terms of the test that skips centers in the optimal-transfer stage, for one batch."""

    #: (batch_size, padded_k) Lower bounds on the squared distances, times `bound_scale`.
    rdist_bounds: Float32Array
    bound_scale: float
    #: (k,) The cumulative shifts when the bounds were computed.
    initial_shifts: Float64Array
    #: (padded_k,) ``1 / sqrt(insertion_factor)``, rounded up.
    radius_factors: Float32Array
    #: (padded_k,) The shift since the bounds were computed, in their units, rounded up.
    radius_offsets: Float32Array


@jit_inline_llvm
def _update_filter(
    center_filter: CenterFilter,  # INOUT
    clusters: ClusterState,  # IN
    label: int,
) -> None:
    shift = clusters.cumulative_shifts[label] - center_filter.initial_shifts[label]
    scaled_shift = shift * math.sqrt(center_filter.bound_scale)
    insertion_factor = clusters.insertion_factors[label]
    center_filter.radius_factors[label] = FLOAT32_MARGIN / math.sqrt(insertion_factor)
    center_filter.radius_offsets[label] = FLOAT32_MARGIN * scaled_shift


@jit_kernel
def run_optimal_transfer(
    rows: RowView,  # IN (n, p)
    start: int,
    center_filter: CenterFilter,  # INOUT
    clusters: ClusterState,  # INOUT
    assignments: Assignments,  # INOUT
    steps_since_transfer: int,
    row_buffer: Float64Array,  # OUT (p,) scratch
) -> int:
    """Run the optimal-transfer stage on the batch of rows from `start` on.

    Returns the new `steps_since_transfer`. When that reaches n, the algorithm has converged.
    """
    row_count = len(assignments.labels)
    centers = clusters.centers
    insertion_factors = clusters.insertion_factors
    for label in range(len(centers)):
        _update_filter(center_filter, clusters, label)

    for row_index in range(start, start + len(center_filter.rdist_bounds)):
        if steps_since_transfer == row_count:
            break
        steps_since_transfer += 1
        step = row_index + 1
        first = assignments.labels[row_index]
        if clusters.sizes[first] == 1:
            continue

        row = read_row(rows, row_index, row_buffer)
        previous_second = assignments.second_labels[row_index]
        second = previous_second
        upcoming_row = rows.values[rows.row_indices[min(row_index + 1, row_count - 1)]]
        first_rdist, second_rdist = compute_two_rdist(
            row, centers[first], centers[second], upcoming_row
        )
        cost = second_rdist * insertion_factors[second]
        radius = math.sqrt(cost * center_filter.bound_scale)
        is_first_live = step < clusters.live_until[first]
        bounds = center_filter.rdist_bounds[row_index - start]
        for first_label in range(0, len(centers), FLOAT32_LANE_COUNT):
            radii = load(center_filter.radius_factors, first_label, NATIVE_VECTOR_BYTES) * radius
            radii = radii + load(center_filter.radius_offsets, first_label, NATIVE_VECTOR_BYTES)
            mask = compare_le_mask(load(bounds, first_label, NATIVE_VECTOR_BYTES), radii * radii)
            while mask:
                label = first_label + count_trailing_zeros(mask)
                mask &= mask - 1
                if label >= len(centers) or label == first:
                    continue
                if label == previous_second:
                    continue
                if not is_first_live and step >= clusters.live_until[label]:
                    continue
                rdist = compute_center_rdist(row, centers, label)
                ratio = insertion_factors[second] / insertion_factors[label]
                rdist, second_rdist = refine_near_tie(
                    row, centers, label, rdist, second, second_rdist, ratio
                )
                if rdist < second_rdist * insertion_factors[second] / insertion_factors[label]:
                    second = label
                    second_rdist = rdist
                    radius = math.sqrt(rdist * insertion_factors[label] * center_filter.bound_scale)
        assignments.second_labels[row_index] = second

        ratio = clusters.removal_factors[first] / insertion_factors[second]
        second_rdist, first_rdist = refine_near_tie(
            row, centers, second, second_rdist, first, first_rdist, ratio
        )
        _store_bounds(assignments, clusters.cumulative_shifts, row_index, first_rdist, second_rdist)
        if second_rdist * insertion_factors[second] < first_rdist * clusters.removal_factors[first]:
            _transfer_row(clusters, assignments, row_index, row, first_rdist, second_rdist)
            steps_since_transfer = 0
            for label in (first, second):
                clusters.live_until[label] = row_count + step
                clusters.updated_until[label] = step
                _update_filter(center_filter, clusters, label)
    return steps_since_transfer


@jit_inline_llvm
def _may_transfer(clusters: ClusterState, assignments: Assignments, row_index: int) -> bool:
    """Check whether the shift bounds allow a transfer of a row to its second cluster."""
    index = np.uint64(row_index)  # Unsigned, so that numba does not test for negative indices.
    first = np.uint64(assignments.labels[index])
    second = np.uint64(assignments.second_labels[index])
    upper_bound = assignments.upper_bounds[index] + clusters.cumulative_shifts[first]
    lower_bound = max(assignments.lower_bounds[index] - clusters.cumulative_shifts[second], 0.0)
    max_gain = upper_bound * upper_bound * clusters.removal_factors[first]
    min_cost = lower_bound * lower_bound * clusters.insertion_factors[second]
    return bool(max_gain >= min_cost)


@jit_kernel
def run_quick_transfer(
    rows: RowView,  # IN (n, p)
    start_step: int,
    stop_step: int,
    clusters: ClusterState,  # INOUT
    assignments: Assignments,  # INOUT
    last_transfer_step: int,
    row_buffer: Float64Array,  # OUT (p,) scratch
) -> int:
    """Run a range of steps of the quick-transfer stage. Step 1 visits row 0, cyclically.

    Returns the new `last_transfer_step`. The stage ends n steps after that.
    """
    row_count = len(assignments.labels)
    centers = clusters.centers
    lookahead_count = len(row_buffer) // COLUMNS_PER_LOOKAHEAD_ROW
    row_index = (start_step - 1) % row_count - 1
    for step in range(start_step, stop_step):
        if step > last_transfer_step + row_count:
            break
        row_index += 1
        if row_index == row_count:
            row_index = 0
        if not _may_transfer(clusters, assignments, row_index):
            continue
        first = assignments.labels[row_index]
        second = assignments.second_labels[row_index]
        if step >= clusters.updated_until[first] and step >= clusters.updated_until[second]:
            continue
        if clusters.sizes[first] == 1:
            continue

        removal_factor = clusters.removal_factors[first]
        insertion_factor = clusters.insertion_factors[second]
        row = read_row(rows, row_index, row_buffer)
        upcoming_index = row_index
        for index in range(row_index + 1, min(row_index + lookahead_count, row_count)):
            if _may_transfer(clusters, assignments, index):
                upcoming_index = index
                break
        upcoming_row = rows.values[rows.row_indices[upcoming_index]]
        first_rdist, second_rdist = compute_two_rdist(
            row, centers[first], centers[second], upcoming_row
        )
        second_rdist, first_rdist = refine_near_tie(
            row,
            centers,
            second,
            second_rdist,
            first,
            first_rdist,
            removal_factor / insertion_factor,
        )
        _store_bounds(assignments, clusters.cumulative_shifts, row_index, first_rdist, second_rdist)
        if second_rdist < first_rdist * removal_factor / insertion_factor:
            _transfer_row(clusters, assignments, row_index, row, first_rdist, second_rdist)
            last_transfer_step = step
            for label in (first, second):
                clusters.live_until[label] = row_count + 1
                clusters.updated_until[label] = row_count + step
    return last_transfer_step
