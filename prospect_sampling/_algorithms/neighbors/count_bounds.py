"""Upper bounds on the neighbor counts, computed only for the leaves that could hold the maximum."""

import math
import queue
import sys

import numpy as np

from ..._base import tuning
from ..._base.array_types import Array, BoolArray, Int64Array, allocate_aligned_zeros
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.parallel import thread_map
from ..._base.progress import report_progress
from ..._base.slicing import make_batches, round_up, sample_low_discrepancy_indices
from ..._spatial.kdtree_kernels import ROOT, KDTree
from .count_kernels import (
    PANEL_WIDTH,
    UNDERFLOW_MARGIN,
    QuantizedRows,
    accumulate_count_bounds,
    bound_leaf_counts,
)
from .kernels import ActiveRows, ArgmaxTree, update_all_argmax

#: The largest squared norm of a quantized row.
MAX_SQUARED_NORM = 2**29
#: An offset below every threshold, to which a product can be added without overflow.
INACTIVE_OFFSET = -(2**30) - 2**29 + 1
#: The half-width of the cube is this multiple of this quantile of the rows' largest coordinates.
CUBE_MARGIN = 2
CUBE_QUANTILE = 0.98


def get_active_slots(active: ActiveRows) -> BoolArray:
    """Return whether each slot of the tree holds an active row."""
    mask_bytes = active.chunk_masks.astype("<u2").view(np.uint8)
    return np.unpackbits(mask_bytes, bitorder="little").view(bool)


def quantize_rows(tree: KDTree, squared_radius: float) -> QuantizedRows:
    """Round the rows of `tree` to the integer grid that the package's docstring describes."""
    row_count, column_count = tree.points.shape
    sample = tree.points[sample_low_discrepancy_indices(row_count, tuning.QUANTIZATION_SAMPLE_SIZE)]
    center = np.sort(sample, axis=0)[len(sample) // 2]
    extent = np.sort(abs(sample - center).max(axis=1))[int(CUBE_QUANTILE * len(sample))]
    radius = math.sqrt(min(squared_radius, sys.float_info.max) + UNDERFLOW_MARGIN)
    half_width = max(CUBE_MARGIN * extent, radius)
    step = half_width / math.isqrt(MAX_SQUARED_NORM // column_count)

    slot_count = len(tree.slot_to_row)
    values = tree.points.take(tree.slot_to_row, axis=0)
    values -= center
    values.clip(-half_width, half_width, out=values)
    values /= step
    np.rint(values, out=values)
    coordinates = np.zeros((slot_count + 1, round_up(column_count, 2)), np.int16)
    coordinates[:-1, :column_count] = values
    words = coordinates.view(np.float32)
    panels = allocate_aligned_zeros(
        (slot_count // PANEL_WIDTH, words.shape[1], PANEL_WIDTH), np.int32
    )
    panels[:] = coordinates.view(np.int32)[:-1].reshape(len(panels), PANEL_WIDTH, -1).swapaxes(1, 2)

    half_norms = np.einsum("ij,ij->i", values, values).astype(np.int32) // 2
    max_squared_difference = int((radius / step + math.sqrt(column_count) + 1) ** 2)
    thresholds = np.full(slot_count + 1, np.iinfo(np.int32).max, np.int32)
    thresholds[:-1] = half_norms - max_squared_difference // 2 - 1
    return QuantizedRows(words, panels.view(np.float32), -half_norms, thresholds)


class NeighborCountBounds:
    """Upper bounds on the number of active neighbors of each row, including the row itself.

    Attributes
    ----------
    argmax_tree
        The bounds of the rows in the leaves that have been *ranked*, and 0 for the others.
    max_unranked_count
        An upper bound for all rows of the other leaves, and at least 1.
    """

    def __init__(self, tree: KDTree, active: ActiveRows, squared_radius: float) -> None:
        self._tree = tree
        self._active = active
        self._squared_radius = squared_radius
        node_count = len(tree.lower_bounds)
        self.argmax_tree = ArgmaxTree(
            slot_values=np.zeros(len(tree.slot_to_row)),
            node_max=np.full(node_count, -1.0),
            node_argmax=np.zeros(node_count, np.int64),
        )
        row_count = len(tree.points)
        if row_count <= tuning.MIN_ROWS_FOR_COUNT_BOUNDS:
            self.max_unranked_count = 1.0
            self.argmax_tree.slot_values[tree.row_to_slot] = row_count
            update_all_argmax(tree, self.argmax_tree)
            return

        leaf_count = node_count // 2
        self.max_unranked_count = math.inf
        self._rows = quantize_rows(tree, squared_radius)
        self._leaf_slot_counts = np.diff(tree.leaf_offsets) * FLOAT64_LANE_COUNT
        self._leaf_bounds = np.full(leaf_count, math.inf)
        self._leaf_ranks = np.full(leaf_count, leaf_count)
        self._ranked_leaf_count = 0
        self._unranked_leaves = np.arange(leaf_count)
        self._active_count_at_leaf_bounds = -1
        #: Each running task adds to its own array of partial counts. These are the idle ones.
        self._partial_counts: queue.SimpleQueue[Array] = queue.SimpleQueue()

    def rank_next_leaves(self) -> None:
        """Bound the rows of the most promising leaves, which lowers `max_unranked_count`."""
        tree = self._tree
        leaf_count = len(self._leaf_bounds)
        is_active = get_active_slots(self._active)
        if self._active_count_at_leaf_bounds != self._active.node_counts[ROOT]:
            self._active_count_at_leaf_bounds = self._active.node_counts[ROOT]
            self._rows.offsets[~is_active] = INACTIVE_OFFSET
            if tree.points.shape[1] <= tuning.MAX_COLUMNS_FOR_LEAF_BOUNDS:
                self._sort_unranked_leaves()
        report_progress("counting neighbors", self._ranked_leaf_count, leaf_count)

        min_row_count = tuning.RANKED_ROW_FACTOR * tuning.MIN_ROWS_FOR_COUNT_BOUNDS
        new_leaf_count = max(
            leaf_count // tuning.LEAF_RANKING_ROUNDS,
            min_row_count * leaf_count // len(tree.points),
            1,
        )
        leaves = self._unranked_leaves[:new_leaf_count]
        self._unranked_leaves = self._unranked_leaves[new_leaf_count:]
        self._leaf_ranks[leaves] = self._ranked_leaf_count + np.arange(len(leaves))
        self._ranked_leaf_count += len(leaves)
        mean_leaf_size = len(tree.points) // leaf_count
        thread_map(self._accumulate_counts, self._batch_leaves(leaves, mean_leaf_size))

        is_new_leaf = np.zeros(leaf_count, bool)
        is_new_leaf[leaves] = True
        slots = np.flatnonzero(is_new_leaf.repeat(self._leaf_slot_counts) & is_active)
        for _ in range(self._partial_counts.qsize()):
            counts = self._partial_counts.get()
            self.argmax_tree.slot_values[slots] += counts[0, slots]
            self._partial_counts.put(counts)
        update_all_argmax(tree, self.argmax_tree)
        self.max_unranked_count = float(self._leaf_bounds[self._unranked_leaves].max(initial=1))

    def _batch_leaves(self, leaves: Int64Array, queries_per_leaf: int) -> list[Int64Array]:
        """Divide `leaves` into tasks that are short even if every query visits every row."""
        max_query_count = tuning.MAX_ELEMENTS_PER_COUNT_TASK // self._tree.points.size
        query_count = min(max_query_count, tuning.MAX_QUERIES_PER_COUNT_TASK)
        batches = make_batches(len(leaves), max(query_count // queries_per_leaf, 1))
        return [leaves[batch] for batch in batches]

    def _sort_unranked_leaves(self) -> None:
        """Bound the unranked leaves again, and drop those in which no row has a neighbor."""

        def bound_leaves(leaves: Int64Array) -> None:
            box_center = np.empty(self._tree.points.shape[1])
            bound_leaf_counts(
                self._tree,
                self._active,
                leaves,
                self._squared_radius,
                box_center,
                self._leaf_bounds,
            )

        thread_map(bound_leaves, self._batch_leaves(self._unranked_leaves, tuning.EXACT_QUERY_COST))
        bounds = self._leaf_bounds[self._unranked_leaves]
        order = np.argsort(-bounds)
        self._unranked_leaves = self._unranked_leaves[order[bounds[order] > 1]]

    def _accumulate_counts(self, leaves: Int64Array) -> None:
        try:
            counts = self._partial_counts.get_nowait()
        except queue.Empty:
            counts = allocate_aligned_zeros((2, len(self._rows.thresholds)), np.int32)
        slot_buffer = np.empty(self._leaf_slot_counts[leaves].max(), np.int64)
        accumulate_count_bounds(
            self._tree,
            self._active,
            self._rows,
            leaves,
            self._leaf_ranks,
            self._squared_radius,
            slot_buffer,
            counts,
        )
        self._partial_counts.put(counts)
