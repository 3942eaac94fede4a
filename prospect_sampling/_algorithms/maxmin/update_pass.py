"""One pass of `BatchedSelector` over the data, as a function of one block."""

import functools
from dataclasses import dataclass

import numpy as np

from ..._base.array_types import (
    BoolArray,
    Float32Array,
    Float64Array,
    Int64Array,
    allocate_aligned_zeros,
    ensure_writable,
)
from ..._base.parallel import raise_if_cancelled, thread_map
from ..._base.slicing import partition_pairs, round_up
from ..._blocks.block_matrix import Block
from ..._blocks.kernels import RowView
from ..._blocks.row_view import allocate_row_buffer
from ..._distances.kernels import KernelMetric
from ..._spatial.sketch_kernels import PANEL_WIDTH
from ..._spatial.sketcher import Sketcher
from .center_window import CenterSnapshot, get_max_chunk_length
from .selector import SMALLEST_SUBNORMAL
from .top_k import Candidates, TopKRequest, select_block_top_k
from .update_pass_kernels import (
    ROWS_PER_BATCH,
    Assignments,
    SketchedRows,
    Workspace,
    find_active_rows,
    update_assignments,
)

_NO_LIMITS = np.empty(0, np.int64)
#: Active rows from which the cost of updating them all is estimated.
_COST_SAMPLE_SIZE = 64


def create_assignments(row_count: int) -> Assignments:
    """Create the state of rows that have seen no center."""
    return Assignments(
        center_indices=np.zeros(row_count, np.int64),
        rdist=np.full(row_count, np.inf),
        lower_bounds=np.full(row_count, np.inf, np.float32),
        update_counts=np.zeros(row_count, np.int64),
    )


def _allocate_workspace(rows: RowView, chunk_length: int) -> Workspace:
    """Allocate the scratch memory for chunks of up to `chunk_length` centers."""
    bounds = allocate_aligned_zeros((ROWS_PER_BATCH, chunk_length + 2 * PANEL_WIDTH), np.float32)
    starts, counts, lanes, candidates = np.empty((4, ROWS_PER_BATCH), np.int64)
    return Workspace(allocate_row_buffer(rows), bounds, starts, counts, lanes, candidates)


@dataclass(frozen=True, eq=False)
class UpdatePass:
    """Updates each unselected row with `centers`, until its rdist is below `min_rdist`.

    `selected_rows` is the shared mask. If blocks are in other processes, it is the ascending
    indices instead, which are smaller to send.
    """

    metric: KernelMetric
    sketcher: Sketcher
    pair_cost: int
    centers: CenterSnapshot
    selected_rows: BoolArray | Int64Array
    min_rdist: float = SMALLEST_SUBNORMAL
    request: TopKRequest | None = None

    def update_block(
        self, block: Block, sketch: Float32Array | None, assignments: Assignments | None
    ) -> tuple[Assignments, Candidates | None]:
        """Return the block's new state, and its best rows."""
        if assignments is None:
            assignments = create_assignments(block.size)
        elif self._is_distributed:  # Dask may run a task again, so its input must stay unchanged.
            assignments = Assignments._make(values.copy() for values in assignments)

        active_rows = np.empty(block.size, np.int64)
        is_selected = self._get_selected_mask(block)
        active_count = find_active_rows(assignments, is_selected, self.min_rdist, active_rows)
        active_rows = active_rows[:active_count]
        if sketch is None:
            sketch = self.sketcher.sketch_rows(block.rows, active_rows)
        sketch = ensure_writable(sketch)
        rows = SketchedRows(block.rows, sketch, np.arange(block.start, block.start + block.size))
        exact_rows = self.update_rows(rows, active_rows, assignments)

        if self.request is None:
            return assignments, None
        rdist = assignments.rdist[exact_rows]
        return assignments, select_block_top_k(block, exact_rows, rdist, self.request)

    def update_rows(
        self,
        rows: SketchedRows,
        active_rows: Int64Array,
        assignments: Assignments,
        center_limits: Int64Array = _NO_LIMITS,
    ) -> Int64Array:
        """Update the `assignments` of `active_rows`, each with the centers below its limit.

        Returns those that still reach `min_rdist`.
        """
        if not len(active_rows) or not len(self.centers.points):
            return active_rows
        centers = self.centers.get_arrays()
        chunk_offsets, chunk_pruning_rdist = self._chunks
        chunk_length = min(
            get_max_chunk_length(self.sketcher.sketch_length),
            round_up(len(centers.points), PANEL_WIDTH),
        )

        active_rows = active_rows.copy()
        pending_rows = np.empty_like(active_rows)

        def update_part(task: tuple[slice, Workspace]) -> Int64Array:
            part, workspace = task
            raise_if_cancelled()
            kept_count = update_assignments(
                self.metric,
                rows,
                centers,
                chunk_offsets,
                chunk_pruning_rdist,
                center_limits,
                self.min_rdist,
                assignments,
                active_rows[part],
                pending_rows[part],
                workspace,
            )
            return active_rows[part][:kept_count]

        # Allocation releases the GIL, which a thread can take long to get back. So it is done here.
        parts = self._partition_rows(active_rows, assignments, rows.rows.column_count)
        tasks = [(part, _allocate_workspace(rows.rows, chunk_length)) for part in parts]
        return np.concatenate(thread_map(update_part, tasks))

    def _partition_rows(
        self, active_rows: Int64Array, assignments: Assignments, column_count: int
    ) -> list[slice]:
        sampled_rows = active_rows[:: len(active_rows) // _COST_SAMPLE_SIZE + 1]
        mean_update_count = int(assignments.update_counts[sampled_rows].sum()) // len(sampled_rows)
        seen_center_count = max(mean_update_count - self.centers.first_index, 0)
        new_center_count = max(len(self.centers.points) - seen_center_count, PANEL_WIDTH)
        return partition_pairs(len(active_rows), new_center_count * self.pair_cost + column_count)

    def _get_selected_mask(self, block: Block) -> BoolArray:
        block_stop = block.start + block.size
        if not self._is_distributed:
            return self.selected_rows[block.start : block_stop].view(bool)
        first, last = self.selected_rows.searchsorted([block.start, block_stop])
        is_selected = np.zeros(block.size, bool)
        is_selected[self.selected_rows[first:last] - block.start] = True
        return is_selected

    @functools.cached_property
    def _chunks(self) -> tuple[Int64Array, Float64Array]:
        is_lazy = self.min_rdist > SMALLEST_SUBNORMAL
        return self.centers.split_into_chunks(self.pair_cost, is_lazy=is_lazy)

    @property
    def _is_distributed(self) -> bool:
        return self.selected_rows.dtype != bool
