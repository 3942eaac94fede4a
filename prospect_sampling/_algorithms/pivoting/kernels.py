"""The steps of Gaussian elimination. The package's docstring derives the bounds."""

from typing import NamedTuple

import numpy as np

from ..._base.array_types import EPSILON, Float64Array, Int64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.jit import jit_inline_llvm, jit_kernel
from ..._base.simd import (
    FIXED_VECTOR_BYTES,
    load,
    maximum,
    prefetch_element,
    reduce_max,
    store,
)

#: The noise level per step, in units of `EPSILON` times the magnitude of the element's column.
COLUMN_NOISE_FACTOR = 32
#: The same for the element's own magnitude, which varies more.
ELEMENT_NOISE_FACTOR = 2048
#: An element's own magnitude applies if that of its column is more than this many times larger.
MAX_MAGNITUDE_RATIO = 2**16

#: How many rows ahead the elements that give a multiplier are requested from memory.
PREFETCH_DISTANCE = 12

#: The value in `max_abs_bounds` of a row that has been a pivot row.
ELIMINATED = -1.0
#: What `find_pivot` returns in place of a row index if no element is left.
ONLY_ZEROS_REMAIN = -1


class Factorization(NamedTuple):
    """The state of the elimination of an n x p matrix, whose width is p padded to whole vectors."""

    #: (n, width) Multipliers, followed by the active columns and zero padding.
    values: Float64Array
    #: (n,) An upper bound on each row's active columns, which is exact if no step is pending.
    max_abs_bounds: Float64Array
    #: (n,) The number of steps that have been applied to each row's active columns.
    applied_counts: Int64Array
    #: (width,) 0 for the columns of multipliers, and 1 for the others.
    active_factors: Float64Array
    #: (p,) The input column that each column of `values` holds.
    column_order: Int64Array
    #: (p,) The magnitude of each column of `values`.
    column_magnitudes: Float64Array
    #: (min(n, p),) The pivot row of each step.
    pivot_rows: Int64Array
    #: (min(n, p),) The elements of the pivot rows in the latest pivot column.
    pivot_column: Float64Array


@jit_inline_llvm
def _apply_two_steps(
    state: Factorization,  # INOUT
    row_index: int,
    step: int,
    step_count: int,
    upcoming_index: int,
) -> float:
    """Apply `step` and the next one to a row, and return its largest active absolute value.

    In place of a step from `step_count` on, the row is subtracted from itself zero times.
    Meanwhile, the row at `upcoming_index` is prefetched.
    """
    row = state.values[np.uint64(row_index)]  # Unsigned: numba need not test for a negative index.
    upcoming_row = state.values[np.uint64(upcoming_index)]
    first_pivot_row = second_pivot_row = row
    first_multiplier = second_multiplier = 0.0
    if step < step_count:
        first_pivot_row = state.values[np.uint64(state.pivot_rows[np.uint64(step)])]
        first_multiplier = row[np.uint64(step)]
    if step + 1 < step_count:
        second_pivot_row = state.values[np.uint64(state.pivot_rows[np.uint64(step + 1)])]
        second_multiplier = row[np.uint64(step + 1)]

    # The first vector begins with multipliers, which a factor of 0 protects.
    start = step_count - step_count % FLOAT64_LANE_COUNT
    is_active = load(state.active_factors, start, FIXED_VECTOR_BYTES)
    lanes = load(row, start, FIXED_VECTOR_BYTES)
    lanes = lanes - load(first_pivot_row, start, FIXED_VECTOR_BYTES) * is_active * first_multiplier
    lanes = (
        lanes - load(second_pivot_row, start, FIXED_VECTOR_BYTES) * is_active * second_multiplier
    )
    store(row, start, lanes)
    lane_maxima = abs(lanes) * is_active
    for column in range(start + FLOAT64_LANE_COUNT, len(row), FLOAT64_LANE_COUNT):
        prefetch_element(upcoming_row, column)
        prefetch_element(upcoming_row, column + FLOAT64_LANE_COUNT // 2)
        lanes = load(row, column, FIXED_VECTOR_BYTES)
        lanes = lanes - load(first_pivot_row, column, FIXED_VECTOR_BYTES) * first_multiplier
        lanes = lanes - load(second_pivot_row, column, FIXED_VECTOR_BYTES) * second_multiplier
        store(row, column, lanes)
        lane_maxima = maximum(lane_maxima, abs(lanes))
    return reduce_max(lane_maxima)


@jit_inline_llvm
def _apply_pending_steps(
    state: Factorization,  # INOUT
    row_index: int,
    step_count: int,
    upcoming_index: int,
) -> float:
    """Bring a row up to date with `step_count` steps, and return its largest absolute value."""
    step = state.applied_counts[row_index]
    while True:
        max_abs = _apply_two_steps(state, row_index, step, step_count, upcoming_index)
        step += 2
        if step >= step_count:
            break
    state.applied_counts[row_index] = step_count
    state.max_abs_bounds[row_index] = max_abs
    return max_abs


@jit_kernel
def eliminate_column_eagerly(
    state: Factorization,  # INOUT
    start: int,
    stop: int,
    step_count: int,
    column: int,
) -> None:
    """Apply the latest of `step_count` steps to rows `start` to `stop`, making their bounds exact.

    `column` is where that step's pivot was before the swap.
    """
    step = np.uint64(max(step_count - 1, 0))  # Unsigned: numba need not test for a negative index.
    pivot_column = np.uint64(column)
    pivot_row = state.values[state.pivot_rows[step]]
    first_column = step_count - step_count % FLOAT64_LANE_COUNT
    # The first vector begins with multipliers, which a factor of 0 protects.
    is_active = load(state.active_factors, first_column, FIXED_VECTOR_BYTES)
    first_pivot_lanes = load(pivot_row, first_column, FIXED_VECTOR_BYTES) * is_active
    rows = state.values[start:stop]
    bounds = state.max_abs_bounds[start:stop]
    applied_counts = state.applied_counts[start:stop]
    if step_count:
        for index in range(len(rows)):
            if bounds[index] != ELIMINATED:
                multiplier = rows[index, pivot_column] / pivot_row[step]
                rows[index, pivot_column] = rows[index, step]
                rows[index, step] = multiplier
                applied_counts[index] = step_count

    for index in range(len(rows)):
        if bounds[index] == ELIMINATED:
            continue
        row = rows[index]
        multiplier = row[step] if step_count else 0.0
        lanes = load(row, first_column, FIXED_VECTOR_BYTES) - first_pivot_lanes * multiplier
        store(row, first_column, lanes)
        lane_maxima = abs(lanes) * is_active
        for offset in range(first_column + FLOAT64_LANE_COUNT, len(row), FLOAT64_LANE_COUNT):
            lanes = load(row, offset, FIXED_VECTOR_BYTES)
            lanes = lanes - load(pivot_row, offset, FIXED_VECTOR_BYTES) * multiplier
            store(row, offset, lanes)
            lane_maxima = maximum(lane_maxima, abs(lanes))
        bounds[index] = reduce_max(lane_maxima)


@jit_kernel
def eliminate_column_lazily(
    state: Factorization,  # INOUT
    start: int,
    stop: int,
    step_count: int,
    column: int,
) -> None:
    """Store the multipliers of the latest of `step_count` steps for rows `start` to `stop`.

    `column` is where that step's pivot was before the swap. Afterward, the largest of these rows'
    bounds is exact, and so is each bound that equals it.
    """
    bounds = state.max_abs_bounds
    step = step_count - 1
    leading_row = start
    leading_bound = ELIMINATED
    for row_index in range(start, stop):
        upcoming_row = state.values[min(row_index + PREFETCH_DISTANCE, stop - 1)]
        prefetch_element(upcoming_row, column)
        prefetch_element(upcoming_row, step_count)
        if step_count and bounds[row_index] != ELIMINATED:
            row = state.values[row_index]
            value = row[column]
            for pending_step in range(state.applied_counts[row_index], step):
                value -= state.pivot_column[pending_step] * row[pending_step]
            multiplier = value / state.pivot_column[step]
            row[column] = row[step]
            row[step] = multiplier
            bounds[row_index] += abs(state.pivot_column[step] * multiplier)
        if bounds[row_index] > leading_bound:
            leading_row = row_index
            leading_bound = bounds[row_index]

    # The row with the largest bound goes first, because it is likely to set a high cutoff.
    cutoff = 0.0
    row_index = leading_row
    next_index = start
    while row_index < stop:
        if bounds[row_index] >= cutoff:
            max_abs = _apply_pending_steps(state, row_index, step_count, min(next_index, stop - 1))
            cutoff = max(cutoff, max_abs)
        row_index = next_index
        next_index += 1
        while next_index < stop and bounds[next_index] < cutoff:
            next_index += 1


@jit_kernel
def find_pivot(
    state: Factorization,  # IN
    step: int,
) -> tuple[int, int]:
    """Find the largest active element, with ties to the lowest input column and then row.

    Returns its row, or `ONLY_ZEROS_REMAIN`, and its column in `values`.
    """
    column_order = state.column_order
    max_abs = 0.0
    for bound in state.max_abs_bounds:
        max_abs = max(max_abs, bound)
    if max_abs == 0:
        return ONLY_ZEROS_REMAIN, 0

    pivot_index = 0
    pivot_column = step
    lowest_input_column = len(column_order)
    for row_index in range(len(state.values)):
        if state.max_abs_bounds[row_index] != max_abs:
            continue
        for column in range(step, len(column_order)):
            is_largest = abs(state.values[row_index, column]) == max_abs
            if is_largest and column_order[column] < lowest_input_column:
                pivot_index = row_index
                pivot_column = column
                lowest_input_column = column_order[column]
    return pivot_index, pivot_column


@jit_kernel
def record_pivot(
    state: Factorization,  # INOUT
    step: int,
    row_index: int,
    pivot_column: int,
) -> None:
    """Record the pivot of `step`, and swap its column into column `step` of the pivot rows."""
    state.pivot_rows[step] = row_index
    state.active_factors[step] = 0
    state.max_abs_bounds[row_index] = ELIMINATED
    row = state.values[row_index]
    magnitudes = state.column_magnitudes
    pivot_magnitude = magnitudes[pivot_column]
    for column in range(step, len(magnitudes)):
        inherited = pivot_magnitude * abs(row[column] / row[pivot_column])
        magnitudes[column] = max(magnitudes[column], inherited)

    order = state.column_order
    order[step], order[pivot_column] = order[pivot_column], order[step]
    magnitudes[step], magnitudes[pivot_column] = magnitudes[pivot_column], magnitudes[step]
    for earlier_step in range(step + 1):
        row = state.values[state.pivot_rows[earlier_step]]
        row[step], row[pivot_column] = row[pivot_column], row[step]
        state.pivot_column[earlier_step] = row[step]


@jit_kernel
def compute_magnitudes(
    state: Factorization,  # IN
    pivot_magnitudes: Float64Array,  # IN (>= step_count, p) the magnitudes of the pivot rows
    row_index: int,
    step_count: int,
    magnitudes: Float64Array,  # OUT (p,) by input column
) -> None:
    """Compute the magnitudes of the elements of a row to which `step_count` steps were applied.

    For an eliminated column, it is the magnitude of the row's multiplier.
    """
    row = state.values[row_index]
    order = state.column_order
    for column in range(len(order)):
        pivot = 1.0
        if column < step_count:
            pivot = state.values[state.pivot_rows[column], column]
        value = row[column] * pivot
        magnitude = abs(value)
        smallest_value = abs(value)
        # Undo the steps from the last to the first. `value` is the result of `step`.
        for step in range(min(column, step_count) - 1, -1, -1):
            pivot_element = state.values[state.pivot_rows[step], column]
            inherited = max(
                abs(row[step]) * pivot_magnitudes[step, order[column]],
                magnitudes[order[step]] * abs(pivot_element),
            )
            magnitude = max(magnitude, min(inherited, smallest_value / EPSILON))
            value += row[step] * pivot_element
            smallest_value = min(smallest_value, abs(value))
        if column < step_count:
            inherited = abs(row[column]) * pivot_magnitudes[column, order[column]]
            magnitude = max(magnitude, inherited) / abs(pivot)
        magnitudes[order[column]] = magnitude


@jit_kernel
def remove_noise(
    state: Factorization,  # INOUT
    pivot_magnitudes: Float64Array,  # IN (>= step_count, p) the magnitudes of the pivot rows
    start: int,
    stop: int,
    step_count: int,
    magnitudes: Float64Array,  # OUT (p,) scratch
) -> None:
    """Set the noise in rows `start` to `stop` to zero, and make their bounds exact."""
    for row_index in range(start, stop):
        if state.max_abs_bounds[row_index] == ELIMINATED:
            continue
        _apply_pending_steps(state, row_index, step_count, row_index)
        compute_magnitudes(state, pivot_magnitudes, row_index, step_count, magnitudes)
        row = state.values[row_index]
        for column in range(step_count, len(magnitudes)):
            magnitude = magnitudes[state.column_order[column]]
            level = COLUMN_NOISE_FACTOR * state.column_magnitudes[column]
            if state.column_magnitudes[column] > MAX_MAGNITUDE_RATIO * magnitude:
                level = ELEMENT_NOISE_FACTOR * magnitude
            if abs(row[column]) <= (step_count + 1) * EPSILON * level:
                row[column] = 0.0
        _apply_pending_steps(state, row_index, step_count, row_index)
