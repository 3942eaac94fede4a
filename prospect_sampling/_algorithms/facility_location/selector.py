"""The growing facility location selection."""

import math

import numpy as np

from ..._base.array_types import Float64Array, Int64Array
from ..._base.progress import report_progress
from ..._distances.base import MetricSpace
from .gain_bounds import GainBounder, create_gain_bounder
from .lazy_search import INELIGIBLE, LazySearch
from .medoid import MedoidSearch


class FacilityLocationSelector(LazySearch):
    """Selects among the first `row_count` rows of `space`, which are also the rows to represent.

    Any further rows of `space` are existing samples, which count as selected from the start.
    `target_count` is the total of the progress bar.

    Attributes
    ----------
    selected_indices
        The selected rows, in order of selection.
    mean_distances
        The mean of `nearest_distances` after each selection.
    nearest_distances
        The distance from each row to its nearest selected row or existing sample.
    nearest_positions
        The position of that row in `selected_indices`, or -1 for an existing sample.
    """

    def __init__(self, space: MetricSpace, row_count: int, target_count: int) -> None:
        super().__init__(space, row_count, create_gain_bounder(space, row_count))
        self._target_count = target_count
        self.selected_indices: list[int] = []
        self.mean_distances: list[float] = []
        self.nearest_distances = np.full(row_count, math.inf)
        self.nearest_positions = np.full(row_count, -1)
        self._nearest_rdist = np.full(row_count, math.inf)
        self._nearest_costs = np.full(row_count, math.inf)

        existing_count = space.row_count - row_count
        for offset in range(existing_count):
            report_progress("adding existing samples", offset, existing_count)
            self._update_nearest(row_count + offset, -1)

    def add_rows(self, rows: Int64Array) -> None:
        """Select `rows`, in the given order. None of them may be selected already."""
        for row in rows.tolist():
            self._update_nearest(row, len(self.selected_indices))
            self._bounds[row] = INELIGIBLE
            self.selected_indices.append(row)
            self.mean_distances.append(float(self.nearest_distances.mean()))
            self._report_progress(0)

    def find_next_row(self) -> int:
        """Find the unselected row that most reduces the sum of the distances to the selection."""
        if not self.selected_indices and self._space.row_count == self._row_count:
            return MedoidSearch(self._space, self._row_count, self._bounder).find_medoid()
        self._invalidate_values()
        if self._bounder is not None:
            self._bounder.set_reference(self._nearest_rdist)
        return self._find_maximum()

    def _update_nearest(self, row: int, position: int) -> None:
        rdist = self._compute_rdist(row)
        closer_rows = np.flatnonzero(rdist < self._nearest_rdist)
        self._nearest_rdist[closer_rows] = rdist[closer_rows]
        self.nearest_distances[closer_rows] = self._space.rdist_to_dist(rdist[closer_rows])
        self._nearest_costs[closer_rows] = self._space.rdist_to_cost(rdist[closer_rows])
        self.nearest_positions[closer_rows] = position

    def _compute_value(self, distances: Float64Array) -> float:
        return float(np.maximum(self._nearest_costs - distances, 0).sum())

    def _compute_bounds(self, bounder: GainBounder, candidates: Int64Array) -> Float64Array:
        return bounder.compute_bounds(candidates)

    def _report_progress(self, pending_count: int) -> None:
        selected_count = min(len(self.selected_indices), self._target_count)
        report_progress("selecting", selected_count, self._target_count)
