"""Max-min selection with lazy updates, and one pass over the data for many selections.

A row's distance to the selection never increases, so a stale value is an upper bound.

1. A *pass* updates the rows whose stale rdist reaches a threshold, and stops updating each as soon
   as it falls below. The rows that remain above it are exact, and the largest form the *pool*. The
   best row outside the pool, or else the threshold, is the *cutoff*. The threshold is a quantile of
   a small sample of rows.
2. The pool is a heap of stale values. Its top row is updated, and is selected if it is still on
   top. While it beats the cutoff, it is the farthest of all rows.
3. When no row of the pool beats the cutoff, the next pass lowers the threshold.

The *window* holds the centers that some row has not been compared with yet. A pass with the
threshold `SMALLEST_SUBNORMAL` updates every row whose rdist is positive, and so empties it.

The threshold and the size of the pool affect speed only.
"""

import copy
import math
from typing import Any

import numpy as np

from ..._base import tuning
from ..._base.array_types import (
    BoolArray,
    Float32Array,
    Float64Array,
    Int64Array,
    allocate_aligned_zeros,
)
from ..._base.groups import Groups
from ..._base.slicing import make_batches, sample_low_discrepancy_indices
from ..._blocks.block_matrix import BlockMatrix
from ..._blocks.kernels import RowView
from ..._blocks.row_view import allocate_row_buffer, materialize_rows
from ..._distances.sketched import SketchedSpace
from ..._spatial.sketch_kernels import PANEL_WIDTH
from .batched_kernels import HEAP_SIZE, CandidatePool, run_pool_turns
from .center_window import CenterWindow, get_lazy_chunk_length
from .selector import SMALLEST_SUBNORMAL, MaxMinSelector
from .selector_kernels import SIZE, SIZE_LIMIT
from .top_k import NO_CUTOFF, Candidates, Cutoff, TopKRequest, merge_top_k
from .update_pass import UpdatePass, create_assignments
from .update_pass_kernels import Assignments, SketchedRows


class BatchedSelector(MaxMinSelector):
    """Selects from a pool of candidates, which passes over the data refill."""

    space: SketchedSpace

    def __init__(self, space: SketchedSpace, is_selected: BoolArray, groups: Groups | None) -> None:
        super().__init__(space, is_selected, groups)
        self._metric = space.get_kernel_metric()
        self._window = CenterWindow(space.matrix.column_count, space.sketcher.sketch_length)
        self._pass_matrix, self._block_sketches = _choose_pass_blocks(space)
        self._block_assignments: list[Assignments | None] = [None] * len(self._block_sketches)
        self._pool: CandidatePool | None = None
        self._max_group_size = 1
        if groups is not None:
            self._max_group_size = min(np.diff(groups.offsets).max(), tuning.MAX_KERNEL_GROUP_SIZE)

        self._max_pool_size = max(_get_max_pool_size(space) // self._max_group_size, 1)
        pool_size = max(space.row_count // tuning.ROWS_PER_POOL_ROW, tuning.MIN_POOL_SIZE)
        if space.pair_cost >= tuning.MIN_PAIR_COST_FOR_SMALL_POOL:
            pool_size //= 2
        if space.reads_whole_blocks:
            pool_size = max(pool_size, tuning.MIN_STREAMING_POOL_SIZE)
        self._pool_size = min(pool_size, self._max_pool_size)

        self._sample: tuple[SketchedRows, Assignments] | None = None
        self._size_at_last_pass = 0

    def get_selection_distances(self, start: int = 0) -> Float64Array:
        rdist = self._selection.rdist[: len(self)]
        unknown = start + np.flatnonzero(np.isnan(rdist[start:]))
        if len(unknown) > tuning.MAX_UNKNOWN_DISTANCES_WITHOUT_PASS:
            rdist[unknown] = self._assign_to_predecessors(unknown).rdist
        else:  # For a few rows, such as the initial pair, avoid compiling the pass kernel.
            rows = self.selected_indices
            for index in unknown:
                rdist[index] = self.space.compute_rdist(rows[:index], rows[index]).min()
        return super().get_selection_distances(start)

    def get_assignments(self, start: int = 0) -> tuple[Int64Array, Float64Array]:
        self._flush_window()
        center_indices, rdist = self._gather_assignments()

        # Passes skip the centers. Each is nearest to itself, unless it equals an earlier one.
        self.get_selection_distances(start)
        nearest_centers = np.arange(len(self))
        duplicates = start + np.flatnonzero(self._selection.rdist[start : len(self)] == 0)
        duplicate_rows = self.selected_indices[duplicates]
        nearest_centers[duplicates] = center_indices[duplicate_rows]
        stale = duplicates[rdist[duplicate_rows] > 0]
        nearest_centers[stale] = self._assign_to_predecessors(stale).center_indices
        center_indices[self.selected_indices] = nearest_centers
        rdist[self.selected_indices] = 0
        return center_indices, rdist

    def _gather_assignments(self) -> tuple[Int64Array, Float64Array]:
        """Copy each row's center and rdist, which are exact for unselected rows after a flush."""
        states = self.space.matrix.gather_states(self._block_assignments)
        center_indices = np.concatenate([state.center_indices for state in states])
        rdist = np.concatenate([state.rdist for state in states])
        return center_indices, rdist

    def _get_state(self) -> CandidatePool:
        if self._pool is None:
            self._refill_pool(SMALLEST_SUBNORMAL)
        assert self._pool is not None
        if self._pool.centers is not self._window.arrays:
            max_center_count = self._get_max_center_count()
            self._pool = self._pool._replace(
                centers=self._window.arrays, max_center_count=max_center_count
            )
        return self._pool

    def _run_turns(self, *arguments: Any) -> tuple[int, int]:
        return run_pool_turns(*arguments)

    def _add_centers(self, row_indices: Int64Array) -> None:
        for batch in make_batches(len(row_indices), self._max_window_size):
            self._add_center_batch(row_indices[batch])

    def _add_center_batch(self, row_indices: Int64Array) -> None:
        if len(self._window) + len(row_indices) > self._max_window_size:
            self._flush_window()
        new_centers = slice(len(self), len(self) + len(row_indices))
        self._selection.row_indices[new_centers] = row_indices
        self._selection.rdist[new_centers] = np.nan
        if new_centers.start == 0:
            self._selection.rdist[0] = np.inf
        self._selection.counters[SIZE] = new_centers.stop
        self.is_selected[row_indices] = True
        if not self._only_duplicates_remain:
            self._append_to_window(self._window, row_indices)

    def _refresh_state(self, min_rdist: float, remaining_count: int) -> bool:
        pool = self._get_state()
        if len(self._window) >= self._max_window_size:
            self._flush_window()
        elif len(self._window) > pool.max_center_count:
            self._reserve_window(tuning.MAX_TURNS_PER_CALL)
        elif pool.cutoff_rdist >= min_rdist:
            self._refill_pool(min_rdist)
        else:
            return False
        return True

    @property
    def _max_window_size(self) -> int:
        """More than two selectors share the memory of two windows."""
        element_limit = tuning.MAX_WINDOW_ELEMENTS // self.space.matrix.column_count
        row_limit = min(self.space.row_count // tuning.ROWS_PER_WINDOW_ROW, tuning.MIN_WINDOW_SIZE)
        return max(2 * max(element_limit, row_limit) // max(self._selector_count, 2), 1)

    def _reserve_window(self, count: int) -> None:
        """Ensure capacity for `count` more turns, or for as many as can follow before a flush."""
        remaining_count = self._selection.counters[SIZE_LIMIT] - len(self)
        max_count = max(min(remaining_count, self._max_window_size - len(self._window)), 0)
        self._window.reserve_capacity(
            min(count, max_count) + self._max_group_size, max_count + self._max_group_size
        )

    def _get_max_center_count(self) -> int:
        return int(min(self._window.capacity - self._max_group_size, self._max_window_size - 1))

    def _append_to_window(self, window: CenterWindow, row_indices: Int64Array) -> None:
        rows, sketch, _ = self._view_sketched_rows(row_indices)
        window.append_centers(row_indices, materialize_rows(rows), sketch)

    def _create_pass(
        self, window: CenterWindow, min_rdist: float, request: TopKRequest | None
    ) -> UpdatePass:
        space = self.space
        is_distributed = space.matrix.is_distributed
        selected_rows = np.flatnonzero(self.is_selected) if is_distributed else self.is_selected
        centers = window.take_snapshot(self._selection.rdist)
        if is_distributed:  # Dask may repeat a task after the window has been reused.
            centers = copy.deepcopy(centers)
        return UpdatePass(
            self._metric,
            space.sketcher,
            space.pair_cost,
            centers,
            selected_rows,
            min_rdist,
            request,
        )

    def _run_pass(self, threshold: float, request: TopKRequest | None) -> list[Any]:
        """Update every row that reaches `threshold`. If all do, the window is no longer needed."""
        update_pass = self._create_pass(self._window, threshold, request)
        self._block_assignments, results = self._pass_matrix.update_block_states(
            update_pass.update_block, self._block_sketches, self._block_assignments
        )
        self._pool = None
        if threshold == SMALLEST_SUBNORMAL:
            self._window.discard_centers()
        return results

    def _flush_window(self) -> None:
        """Update all rows with all centers, which empties the window."""
        if len(self._window):
            if self._uses_sample():
                self._update_sample()
            self._apply_window()

    def _apply_window(self) -> None:
        self._run_pass(SMALLEST_SUBNORMAL, None)

    def _refill_pool(self, min_rdist: float) -> None:
        """Run a pass with a lower threshold, and make its best rows the pool."""
        if self._fits_in_pool():
            row_indices = np.flatnonzero(~self.is_selected)
            candidates = Candidates(row_indices, np.full(len(row_indices), np.inf), None, NO_CUTOFF)
            self._pool = self._create_pool(candidates, NO_CUTOFF, update_count=0)
            return

        selected_count = len(self) - self._size_at_last_pass
        if self._size_at_last_pass > 2 * tuning.MIN_SELECTIONS_PER_POOL > 2 * selected_count > 0:
            # The pool held mostly near-duplicates, so a few selections exhausted it.
            self._pool_size = min(2 * self._pool_size, self._max_pool_size)
        self._size_at_last_pass = len(self)

        threshold = max(self._estimate_threshold(), min_rdist)
        candidates = self._find_candidates(threshold)
        below_threshold = Cutoff(math.nextafter(threshold, 0), -1)
        cutoff = max(candidates.cutoff, below_threshold, key=Cutoff.get_sort_key)
        self._pool = self._create_pool(candidates, cutoff, update_count=len(self))

    def _find_candidates(self, threshold: float) -> Candidates:
        """Return the best rows among those that reach `threshold`, with their exact rdist."""
        request = TopKRequest.for_matrix(self.space.matrix, self._pool_size)
        return merge_top_k(self._run_pass(threshold, request), self._pool_size)

    def _fits_in_pool(self) -> bool:
        """Check whether all rows can form the pool with no pass, because it has all centers."""
        if self.space.reads_whole_blocks or self._window.arrays.first_index:
            return False
        return self.space.row_count <= tuning.MAX_ROWS_WITHOUT_PASS

    def _estimate_threshold(self) -> float:
        """Estimate the rdist that `_pool_size` rows reach, from a sample that is kept exact."""
        if not self._uses_sample():
            return 0.0
        rdist = self._update_sample()
        rank = max(len(rdist) * self._pool_size // self.space.row_count, 1)
        return float(np.partition(rdist, -rank)[-rank])

    def _uses_sample(self) -> bool:
        """Check whether lazy passes can save work. The pool only grows, so False is final."""
        return not self.space.reads_whole_blocks and self.space.row_count > 2 * self._pool_size

    def _update_sample(self) -> Float64Array:
        """Return the exact rdist of each row of the sample, or 0 for a selected one.

        It must be called before any center leaves the window.
        """
        if self._sample is None:
            row_count = self.space.row_count
            sample_size = tuning.SAMPLE_ROWS_PER_POOL * row_count // self._pool_size
            rows = self._view_sketched_rows(sample_low_discrepancy_indices(row_count, sample_size))
            self._sample = rows, create_assignments(sample_size)
        rows, assignments = self._sample
        assignments.rdist[self.is_selected[rows.row_indices]] = 0
        update_pass = self._create_pass(self._window, SMALLEST_SUBNORMAL, None)
        update_pass.update_rows(rows, assignments.rdist.nonzero()[0], assignments)
        return assignments.rdist

    def _view_sketched_rows(self, row_indices: Int64Array) -> SketchedRows:
        rows = self.space.matrix.view_rows(row_indices)
        return SketchedRows(rows, self.space.take_sketches(row_indices, rows), row_indices)

    def _create_pool(
        self, candidates: Candidates, cutoff: Cutoff, update_count: int
    ) -> CandidatePool:
        row_indices, rows = self._view_with_groups(candidates)
        slots = row_indices.searchsorted(candidates.row_indices)
        rdist = np.zeros(len(row_indices))
        rdist[slots] = candidates.values
        update_counts = np.zeros(len(row_indices), np.int64)
        update_counts[slots] = update_count
        self._window.counters[HEAP_SIZE] = len(slots)
        self._reserve_window(tuning.MIN_WINDOW_RESERVE)
        chunk_length = min(tuning.POOL_CHUNK_CENTERS, get_lazy_chunk_length(self.space.pair_cost))
        return CandidatePool(
            self._metric,
            SketchedRows(rows, self.space.take_sketches(row_indices, rows), row_indices),
            rdist,
            update_counts,
            heap=slots[candidates.argsort_descending()],  # Sorted, it is a heap.
            counters=self._window.counters,
            cutoff_rdist=cutoff.value,
            cutoff_index=cutoff.row_index,
            centers=self._window.arrays,
            max_center_count=self._get_max_center_count(),
            row_buffer=allocate_row_buffer(rows),
            bounds=allocate_aligned_zeros((chunk_length + 2 * PANEL_WIDTH,), np.float32),
        )

    def _view_with_groups(self, candidates: Candidates) -> tuple[Int64Array, RowView]:
        """Return the candidates, and the other rows of those groups that the kernel adds itself."""
        row_indices = candidates.row_indices
        if self.groups is None or not len(row_indices):
            return row_indices, candidates.view_rows(self.space.matrix)
        is_small = self.groups.get_group_sizes(row_indices) <= tuning.MAX_KERNEL_GROUP_SIZE
        row_indices = np.union1d(row_indices, self.groups.expand_to_groups(row_indices[is_small]))
        return row_indices, self.space.matrix.view_rows(row_indices)

    def _assign_to_predecessors(self, center_indices: Int64Array) -> Assignments:
        """Find the nearest earlier center of each of the ascending `center_indices`."""
        assignments = create_assignments(len(center_indices))
        if not len(center_indices):
            return assignments
        rows = self._view_sketched_rows(self.selected_indices[center_indices])
        window = CenterWindow(self.space.matrix.column_count, self.space.sketcher.sketch_length)
        batch_size = min(self._max_window_size, tuning.MIN_WINDOW_SIZE)
        for batch in make_batches(center_indices[-1], batch_size):
            self._append_to_window(window, self.selected_indices[batch])
            later_rows = np.flatnonzero(center_indices > batch.start)
            update_pass = self._create_pass(window, SMALLEST_SUBNORMAL, None)
            update_pass.update_rows(rows, later_rows, assignments, center_indices)
            window.discard_centers()
        return assignments


def _choose_pass_blocks(space: SketchedSpace) -> tuple[BlockMatrix, list[Float32Array | None]]:
    """Return the matrix in the blocks that passes use, and each block's sketches.

    In a single block, threads share the active rows evenly and do not compete for the GIL, but one
    thread finds those rows.
    """
    matrix = space.matrix
    is_small = matrix.row_count <= tuning.MAX_ROWS_FOR_SINGLE_BLOCK and len(matrix.sources) == 1
    if is_small and not space.reads_whole_blocks and space.all_sketches is not None:
        return matrix.with_single_block(), [space.all_sketches]
    return matrix, space.block_sketches


def _get_max_pool_size(space: SketchedSpace) -> int:
    """Limit a pool by its sketches, or by its rows where those are copied."""
    if not space.reads_whole_blocks:
        return min(tuning.MAX_POOL_SIZE, tuning.MAX_POOL_WORDS // space.sketcher.sketch_length)
    size = space.row_count // tuning.MIN_ROWS_PER_TRANSFERRED_ROW
    size = min(size, tuning.MAX_WINDOW_ELEMENTS // space.matrix.column_count)
    return max(size, tuning.MIN_STREAMING_POOL_SIZE)
