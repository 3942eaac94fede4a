"""Max-min selection for a user-defined metric, which asks for few distances.

A row cannot move to a new center that is at least twice as far from its current center as the row
is. Each *cell*, the rows nearest to one center, is therefore skipped by its radius, and each row by
its own distance. The distances that are computed are checked against the triangle inequality.
"""

from typing import Any, Self

import numpy as np

from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.exceptions import InputError, Option
from ..._base.groups import Groups
from ..._base.progress import report_progress
from ..._base.slicing import sample_low_discrepancy_indices
from ..._distances.user_defined import METRIC_RTOL, UserDefinedSpace
from .selector import MaxMinSelector
from .selector_kernels import NO_ROW, SIZE_LIMIT, run_turns
from .triangle_inequality_kernels import compute_cell_radii, find_rows_to_update


class TriangleInequalitySelector(MaxMinSelector):
    """Keeps each cell's radius, and is up to date after every center. It is its own state."""

    space: UserDefinedSpace

    def __init__(
        self, space: UserDefinedSpace, is_selected: BoolArray, groups: Groups | None
    ) -> None:
        super().__init__(space, is_selected, groups)
        self._center_indices = np.zeros(space.row_count, np.int64)
        self._distances = np.full(space.row_count, np.inf)
        self._index_buffer = np.empty(space.row_count, np.int64)
        self._cell_radii = np.zeros(0)
        self._farthest_row = 0
        self._tolerance = 0.0

    def get_assignments(self, start: int = 0) -> tuple[Int64Array, Float64Array]:
        return self._center_indices, self._distances

    def find_farthest_row(self, is_selected: BoolArray, min_rdist: float) -> int:
        if is_selected[self._farthest_row]:  # Another selector has it.
            self._distances[is_selected] = 0
            self._update_cell_radii(len(self._cell_radii))
        if self._distances[self._farthest_row] < min_rdist:
            return NO_ROW
        report_progress("selecting", len(self), int(self._selection.counters[SIZE_LIMIT]))
        return self._farthest_row

    def add_center(self, row_index: int, center_index: int) -> float:
        selection_distance = float(self._distances[row_index])
        if center_index == 0:
            self._distances[:] = self.space.compute_rdist(None, row_index)
            self._tolerance = METRIC_RTOL * self._distances.max()
        elif selection_distance > 0:
            self._reassign_rows(row_index, center_index)
        self._distances[row_index] = 0
        self._update_cell_radii(center_index + 1)
        return selection_distance

    def _get_state(self) -> Self:
        return self

    def _run_turns(self, *arguments: Any) -> tuple[int, int]:
        return run_turns(*arguments)

    def _update_cell_radii(self, center_count: int) -> None:
        self._cell_radii = np.zeros(center_count)
        self._farthest_row = compute_cell_radii(
            self._distances, self._center_indices, self._cell_radii
        )

    def _reassign_rows(self, row_index: int, center_index: int) -> None:
        """Move every row that is nearer to the new center than to its current one."""
        # No center is nearer to the new one than its own is, which rules out the small cells.
        cells = np.flatnonzero(2 * self._cell_radii + self._tolerance > self._distances[row_index])
        center_distances = np.full(center_index, np.nan)
        center_rows = self._selection.row_indices[cells]
        center_distances[cells] = self.space.compute_rdist(center_rows, row_index)
        pruning_radii = np.full(center_index, np.inf)
        pruning_radii[cells] = np.maximum(center_distances[cells] / 2 - self._tolerance, 0)

        count = find_rows_to_update(
            self._distances, self._center_indices, pruning_radii, self._index_buffer
        )
        rows = np.append(self._index_buffer[:count], self._get_validation_rows(center_index))
        distances = self.space.compute_rdist(rows, row_index)
        self._check_triangle_inequality(row_index, rows, distances, center_distances)

        is_nearer = distances[:count] < self._distances[rows[:count]]
        moved_rows = rows[:count][is_nearer]
        self._distances[moved_rows] = distances[:count][is_nearer]
        self._center_indices[moved_rows] = center_index

    def _get_validation_rows(self, center_index: int) -> Int64Array:
        """Return rows to evaluate even if they are pruned. They differ from center to center."""
        row_count = self.space.row_count
        if self.space.validation_row_count >= row_count:
            return np.arange(row_count)
        sample = sample_low_discrepancy_indices(row_count, self.space.validation_row_count)
        return (sample + center_index) % row_count

    def _check_triangle_inequality(
        self,
        row_index: int,
        rows: Int64Array,
        distances: Float64Array,
        center_distances: Float64Array,
    ) -> None:
        """Check the triangle of each of `rows`, its current center and the new one."""
        current_distances = self._distances[rows]
        between_centers = center_distances[self._center_indices[rows]]
        # Where a center was not evaluated, it is at least as far as the new center's nearest.
        min_between_centers = np.fmax(between_centers, self._distances[row_index])
        violations = np.fmax(
            min_between_centers - current_distances - distances,
            abs(current_distances - distances) - between_centers,
        )
        violations[self.is_selected[rows]] = 0
        if violations.max() > self._tolerance:
            raise InputError(
                t"{Option('metric')} violates the triangle inequality by {violations.max():.3g}, "
                t"so distances cannot be pruned safely. Use a true metric, such as the square root "
                t"of a squared distance, or {Option('metric', 'cosine')} for cosine distances."
            )
