"""The driver of the elimination, which divides the rows among threads at each step."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from ..._base import tuning
from ..._base.array_types import EPSILON, Float64Array, allocate_aligned_zeros
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.parallel import thread_map
from ..._base.slicing import partition_work, round_up
from ..._blocks.block_matrix import BlockMatrix
from ..._blocks.row_view import materialize_rows
from .kernels import (
    COLUMN_NOISE_FACTOR,
    ONLY_ZEROS_REMAIN,
    Factorization,
    compute_magnitudes,
    eliminate_column_eagerly,
    eliminate_column_lazily,
    find_pivot,
    record_pivot,
    remove_noise,
)

type InPlaceTransform = Callable[[Float64Array], object]


def iter_pivots(matrix: BlockMatrix, transform: InPlaceTransform) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each pivot, until only rounding noise remains.

    `transform` is a monotonic function that is applied in place to the working copy first.
    """
    state = _create_factorization(matrix, transform)
    row_slices = partition_work(matrix.row_count, matrix.column_count)
    kernel = eliminate_column_lazily if _should_defer_updates(matrix) else eliminate_column_eagerly

    def eliminate_column(step_count: int, column: int) -> None:
        thread_map(
            lambda rows: kernel(state, rows.start, rows.stop, step_count, column), row_slices
        )

    noise_filter = _NoiseFilter(state)
    column = 0
    for step in range(len(state.pivot_rows)):
        eliminate_column(step, column)
        row, column = find_pivot(state, step)
        if row != ONLY_ZEROS_REMAIN and noise_filter.remove_noise(step, row, column):
            row, column = find_pivot(state, step)
        if row == ONLY_ZEROS_REMAIN:
            return
        record_pivot(state, step, row, column)
        yield row, int(state.column_order[step])


def _create_factorization(matrix: BlockMatrix, transform: InPlaceTransform) -> Factorization:
    row_count = matrix.row_count
    column_count = matrix.column_count
    values = allocate_aligned_zeros((row_count, round_up(column_count, FLOAT64_LANE_COUNT)))
    materialize_rows(matrix.view_all_rows(), values)
    thread_map(
        lambda rows: transform(values[rows, :column_count]), partition_work(row_count, column_count)
    )

    column_extremes = np.array([matrix.statistics.minimum, matrix.statistics.maximum])
    transform(column_extremes)
    max_step_count = min(row_count, column_count)
    return Factorization(
        values=values,
        max_abs_bounds=np.full(row_count, np.inf),
        applied_counts=np.zeros(row_count, np.int64),
        active_factors=np.ones(values.shape[1]),
        column_order=np.arange(column_count),
        column_magnitudes=np.abs(column_extremes).max(axis=0),
        pivot_rows=np.zeros(max_step_count, np.int64),
        pivot_column=np.empty(max_step_count),
    )


def _should_defer_updates(matrix: BlockMatrix) -> bool:
    if matrix.column_count < tuning.MIN_COLUMNS_FOR_DEFERRED_UPDATES:
        return False
    return matrix.row_count * matrix.column_count >= tuning.MIN_ELEMENTS_FOR_DEFERRED_UPDATES


class _NoiseFilter:
    """Sets noise to zero. It computes the magnitudes of elements only once a pivot is in doubt."""

    def __init__(self, state: Factorization) -> None:
        self._state = state
        self._known_magnitude_count = 0

    @functools.cached_property
    def _pivot_magnitudes(self) -> Float64Array:
        return np.empty((len(self._state.pivot_rows), len(self._state.column_order)))

    def remove_noise(self, step: int, row: int, column: int) -> bool:
        """If the proposed pivot of `step` is noise, remove all noise and return True."""
        state = self._state
        column_level = COLUMN_NOISE_FACTOR * state.column_magnitudes[column]
        if abs(state.values[row, column]) > (step + 1) * EPSILON * column_level:
            return False

        magnitudes = self._pivot_magnitudes
        for earlier_step in range(self._known_magnitude_count, step):
            pivot_row = state.pivot_rows[earlier_step]
            compute_magnitudes(state, magnitudes, pivot_row, earlier_step, magnitudes[earlier_step])
        self._known_magnitude_count = step

        column_count = len(state.column_order)

        def filter_rows(rows: slice) -> None:
            remove_noise(state, magnitudes, rows.start, rows.stop, step, np.empty(column_count))

        # A valid pivot row is restored, so that the result remains that of plain elimination.
        original_row = state.values[row].copy()
        filter_rows(slice(row, row + 1))
        if state.values[row, column] != 0:
            state.values[row] = original_row
            return False
        thread_map(filter_rows, partition_work(len(state.values), column_count * (step + 1)))
        return True
