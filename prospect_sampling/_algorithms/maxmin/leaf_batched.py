"""`BatchedSelector` for 7 to 15 columns, which switches to a `LeafPass` once that prunes well."""

import functools

import numpy as np

from ..._base import tuning
from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.groups import Groups
from ..._distances.normed import EuclideanSpace
from .batched import BatchedSelector
from .selector_kernels import SIZE_LIMIT
from .top_k import Candidates
lazy from .leaf_pass import LeafPass


class LeafBatchedSelector(BatchedSelector):
    """Tests, whenever the selection has doubled, whether boxes would beat lazy updates."""

    space: EuclideanSpace

    def __init__(
        self, space: EuclideanSpace, is_selected: BoolArray, groups: Groups | None
    ) -> None:
        super().__init__(space, is_selected, groups)
        self._next_test_size = max(
            tuning.MIN_LEAF_PASS_CENTERS, space.row_count // tuning.MAX_ROWS_PER_LEAF_PASS_CENTER
        )
        self._uses_leaf_pass = False

    @functools.cached_property
    def _leaf_pass(self) -> LeafPass:
        """Built by the first test. It holds the state of all rows once a test has succeeded."""
        return LeafPass(self.space, self.is_selected)

    def _refill_pool(self, min_rdist: float) -> None:
        if not self._uses_leaf_pass and self._should_use_leaf_pass():
            self._leaf_pass.set_assignments(*self._gather_assignments())
            self._block_assignments.clear()
            self._uses_leaf_pass = True
        if self._uses_leaf_pass:
            self._flush_window()
        super()._refill_pool(min_rdist)

    def _uses_sample(self) -> bool:
        return not self._uses_leaf_pass and super()._uses_sample()

    def _estimate_threshold(self) -> float:
        if self._uses_leaf_pass:
            return self._leaf_pass.estimate_threshold(self._pool_size)
        return super()._estimate_threshold()

    def _find_candidates(self, threshold: float) -> Candidates:
        if self._uses_leaf_pass:
            return self._leaf_pass.find_candidates(threshold, self._pool_size)
        return super()._find_candidates(threshold)

    def _gather_assignments(self) -> tuple[Int64Array, Float64Array]:
        if self._uses_leaf_pass:
            center_indices, rdist = self._leaf_pass.get_assignments()
            return center_indices.copy(), rdist.copy()
        return super()._gather_assignments()

    def _apply_window(self) -> None:
        if not self._uses_leaf_pass:
            super()._apply_window()
            return
        self._leaf_pass.update_assignments(self._window.take_snapshot(self._selection.rdist))
        self._window.discard_centers()
        self._pool = None

    def _should_use_leaf_pass(self) -> bool:
        if len(self) < self._next_test_size or self._pool is None or not len(self._window):
            return False
        self._next_test_size = 2 * len(self)
        remaining_count = self._selection.counters[SIZE_LIMIT] - len(self)
        unselected_count = len(self.is_selected) - np.count_nonzero(self.is_selected)
        if remaining_count < len(self) or unselected_count < tuning.MIN_LEAF_PASS_ROWS:
            return False
        points = self._window.arrays.points[: len(self._window)]
        fraction = self._leaf_pass.estimate_reachable_fraction(points, self._pool.cutoff_rdist)
        return fraction <= tuning.MAX_REACHED_LEAF_FRACTION
