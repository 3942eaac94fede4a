"""Max-min selection among so few rows that bounds would cost more to set up than they save."""

from typing import Any

import numpy as np

from ..._base import tuning
from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.groups import Groups
from ..._distances.base import MetricSpace
from .brute_force_kernels import BruteForceState, find_max_unselected_pair, run_brute_force_turns
from .selector import MaxMinSelector


class BruteForceSelector(MaxMinSelector):
    """Updates every row for each center, from the space's `distance_cache`."""

    def __init__(self, space: MetricSpace, is_selected: BoolArray, groups: Groups | None) -> None:
        super().__init__(space, is_selected, groups)
        self._cache = space.distance_cache
        if groups is not None:  # The kernel adds rows whose distances it has not asked for.
            self._cache.fill_matrix(space)
        self._state = BruteForceState(
            pairwise_rdist=self._cache.rdist,
            is_filled=self._cache.is_filled,
            center_indices=np.zeros(space.row_count, np.int64),
            rdist=np.full(space.row_count, np.inf),
        )

    def get_assignments(self, start: int = 0) -> tuple[Int64Array, Float64Array]:
        return self._state.center_indices, self._state.rdist

    def _get_state(self) -> BruteForceState:
        return self._state

    def _run_turns(self, *arguments: Any) -> tuple[int, int]:
        return run_brute_force_turns(*arguments)

    def _add_centers(self, row_indices: Int64Array) -> None:
        self._fill_rows(row_indices, len(row_indices))
        super()._add_centers(row_indices)

    def _refresh_state(self, min_rdist: float, remaining_count: int) -> bool:
        rdist = np.where(self.is_selected, -1, self._state.rdist)
        farthest_row = rdist.argmax(keepdims=True)
        if rdist[farthest_row[0]] < min_rdist:
            return False
        self._fill_rows(farthest_row, remaining_count)
        return True

    def _fill_rows(self, row_indices: Int64Array, expected_count: int) -> None:
        """Fill these rows of the cache, or all if that beats filling `expected_count` singly."""
        if self._cache.is_complete:
            return
        single_count = self._cache.filled_count + expected_count + tuning.SINGLE_ROW_FILL_ALLOWANCE
        if tuning.SINGLE_ROW_FILL_COST * single_count >= self.space.row_count:
            self._cache.fill_matrix(self.space)
            return
        for row_index in row_indices:
            self._cache.fill_row(self.space, row_index)


def find_farthest_pair_brute_force(space: MetricSpace, is_selected: BoolArray) -> Int64Array:
    """Find the farthest pair of unselected rows in the matrix of all distances."""
    space.distance_cache.fill_matrix(space)
    return np.array(find_max_unselected_pair(space.distance_cache.rdist, is_selected))
