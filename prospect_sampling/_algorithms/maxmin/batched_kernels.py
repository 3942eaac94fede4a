"""The candidate pool, from which `BatchedSelector` selects rows between two passes."""

from typing import NamedTuple

import numpy as np

from ..._base.array_types import BoolArray, Float32Array, Float64Array, Int64Array
from ..._base.jit import jit_inline_llvm, jit_kernel_copy, jit_method
from ..._base.simd import store
from ..._blocks.kernels import read_row
from ..._distances.kernels import KernelMetric
from ..._spatial.sketch_kernels import PANEL_WIDTH
from .candidate_kernels import (
    FIRST_LANE,
    CenterArrays,
    compute_center_upper_bound,
    evaluate_candidates,
    find_candidate,
    find_min_bound,
    pad_bounds,
)
from .selector_kernels import NO_ROW, run_turns
from .update_pass_kernels import SketchedRows

#: Indices into `CandidatePool.counters`.
HEAP_SIZE = 0
CENTER_COUNT = 1


class CandidatePool(NamedTuple):
    """A `SelectorState` over the rows that may be selected next, and the rows of their groups.

    A *slot* is an index into `rows`, which ascend by row index. `heap` is a max-heap of candidate
    slots, by rdist and then by lowest slot. No row outside the heap beats the cutoff.
    """

    metric: KernelMetric
    rows: SketchedRows
    rdist: Float64Array  # in the heap: exact, to the nearest of the first `update_counts` centers
    update_counts: Int64Array
    heap: Int64Array
    counters: Int64Array  # (2,): the size of the heap, and the number of centers in `centers`
    cutoff_rdist: float
    cutoff_index: int
    centers: CenterArrays
    max_center_count: int  # With more centers, another group might not fit.
    row_buffer: Float64Array  # (p,), scratch
    bounds: Float32Array  # (the length of a chunk + 2 * PANEL_WIDTH,), scratch

    @jit_method
    def find_farthest_row(self, is_selected: BoolArray, min_rdist: float) -> int:
        rdist = self.rdist
        update_counts = self.update_counts
        centers = self.centers
        center_count = self.counters[CENTER_COUNT]
        bounds = self.bounds
        while self.counters[HEAP_SIZE] and center_count <= self.max_center_count:
            slot = self.heap[0]
            row_index = self.rows.row_indices[slot]
            start = update_counts[slot] - centers.first_index
            if not is_selected[row_index]:
                if rdist[slot] < min_rdist:
                    break
                if start == center_count:  # Its rdist is exact, and all others are at most theirs.
                    return int(row_index)

                stop = min(center_count, start + len(bounds) - 2 * PANEL_WIDTH)
                sketch = self.rows.sketch[slot]
                lane = 0
                for panel in range(start // PANEL_WIDTH, (stop - 1) // PANEL_WIDTH + 1):
                    # LLVM removes the three unused rows of the tile.
                    tile = self.metric.compute_bounds(
                        sketch, sketch, sketch, sketch, centers.panels[panel]
                    )
                    store(bounds, lane, tile[0])
                    lane += PANEL_WIDTH
                update_counts[slot] = centers.first_index + stop
                row_bounds = bounds[start % PANEL_WIDTH :]
                pad_bounds(row_bounds, stop - start)
                min_bound = find_min_bound(row_bounds, stop - start)
                if min_bound > np.float32(rdist[slot] * self.metric.rdist_scale):
                    continue
                candidate = find_candidate(row_bounds, FIRST_LANE, stop - start, min_bound)
                upper_bound = compute_center_upper_bound(
                    self.metric, sketch, centers, start + candidate, min_bound
                )
                if upper_bound < self.cutoff_rdist * self.metric.rdist_scale:
                    rdist[slot] = -1  # It leaves the heap, so its exact rdist is not needed.
                    update_counts[slot] = 0
                else:
                    row = read_row(self.rows.rows, slot, self.row_buffer)
                    rdist[slot] = evaluate_candidates(
                        self.metric,
                        row,
                        row_index,
                        centers,
                        start,
                        stop - start,
                        row_bounds,
                        candidate,
                        0,
                        rdist[slot],
                    )[1]

            wins_tie = rdist[slot] == self.cutoff_rdist and row_index < self.cutoff_index
            if is_selected[row_index] or not (rdist[slot] > self.cutoff_rdist or wins_tie):
                self.counters[HEAP_SIZE] -= 1
                slot = self.heap[self.counters[HEAP_SIZE]]
            _replace_heap_root(self.heap, self.counters[HEAP_SIZE], rdist, slot)
        return NO_ROW

    @jit_method
    def add_center(self, row_index: int, center_index: int) -> float:
        slot = self.heap[0]
        if self.rows.row_indices[slot] != row_index:
            slot = _find_slot(self.rows.row_indices, row_index)
        center = self.counters[CENTER_COUNT]
        self.counters[CENTER_COUNT] += 1

        self.centers.row_indices[center] = row_index
        row = read_row(self.rows.rows, slot, self.row_buffer)
        point = self.centers.points[center]
        for column in range(len(row)):
            point[column] = row[column]
        panel = self.centers.panels[center // PANEL_WIDTH]
        for word in range(len(panel)):
            panel[word, center % PANEL_WIDTH] = self.rows.sketch[slot, word]

        if self.update_counts[slot] < center_index:
            return np.nan
        return float(self.rdist[slot])


@jit_inline_llvm
def _find_slot(row_indices: Int64Array, row_index: int) -> int:
    """Find `row_index` in the ascending `row_indices`, by bisection."""
    start = 0
    stop = len(row_indices)
    while stop - start > 1:
        middle = (start + stop) // 2
        if row_indices[middle] <= row_index:
            start = middle
        else:
            stop = middle
    return start


@jit_inline_llvm
def _replace_heap_root(heap: Int64Array, size: int, rdist: Float64Array, slot: int) -> None:
    """Put `slot` in the root's position, and sift it down."""
    position = 0
    while 2 * position + 1 < size:
        child = 2 * position + 1
        left = heap[child]
        right = heap[min(child + 1, size - 1)]
        child += (rdist[right] > rdist[left]) | ((rdist[right] == rdist[left]) & (right < left))
        child_slot = heap[child]
        if rdist[slot] > rdist[child_slot] or (
            rdist[slot] == rdist[child_slot] and slot < child_slot
        ):
            break
        heap[position] = child_slot
        position = child
    heap[position] = slot


run_pool_turns = jit_kernel_copy(run_turns, __name__)
