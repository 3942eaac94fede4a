"""The drivers of the selections that remove neighbors."""

from typing import NamedTuple

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array, as_read_only
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.parallel import raise_if_cancelled
from ..._base.progress import report_progress
from ..._base.slicing import make_batches
from ..._spatial.kdtree import build_kdtree, reduce_to_ancestors
from ..._spatial.kdtree_kernels import ROOT
from .count_bounds import NeighborCountBounds, get_active_slots
from .count_kernels import PANEL_WIDTH, RADIUS_MARGIN
from .kernels import (
    ActiveRows,
    CountSelection,
    remove_covered_rows,
    select_by_count,
    select_in_row_order,
)


class PartialSelection(NamedTuple):
    """What a selection by neighbor count has achieved with one tree."""

    selected_indices: Int64Array
    remaining_indices: Int64Array
    #: Whether it is known that no remaining row has a neighbor.
    is_complete: bool


def select_by_neighbor_count(
    points: Float64Array,
    row_indices: Int64Array,
    squared_radius: float,
    existing_points: Float64Array,
) -> tuple[Int64Array, Int64Array]:
    """Among `row_indices`, select the row with the most neighbors and remove them, repeatedly.

    `row_indices` ascend, and ties go to the lowest. The neighbors of `existing_points` are removed
    first. Returns the selected rows in order, and the remaining rows, which have no neighbors.
    """
    total_row_count = len(row_indices)
    if len(existing_points) and len(row_indices):
        index = RadiusNeighborIndex(points[row_indices])
        row_indices = row_indices[index.find_uncovered_rows(existing_points, squared_radius)]

    selected_parts = [np.empty(0, np.int64)]
    while len(row_indices):
        has_all_rows = len(row_indices) == len(points)
        index = RadiusNeighborIndex(points if has_all_rows else points.take(row_indices, axis=0))
        selection = index.select_until_rebuild(squared_radius, total_row_count)
        selected_parts.append(row_indices[selection.selected_indices])
        row_indices = row_indices[selection.remaining_indices]
        if selection.is_complete:
            break
    return np.concatenate(selected_parts), row_indices


class RadiusNeighborIndex:
    """A k-d tree of `points`. Its methods do not modify it, so they can run concurrently."""

    def __init__(self, points: Float64Array) -> None:
        tree = build_kdtree(points, PANEL_WIDTH)
        self._tree = tree
        self._queries_per_call = max(1, tuning.MAX_ELEMENTS_PER_KERNEL_CALL // points.size)

        node_counts = np.bincount(tree.row_to_leaf, minlength=len(tree.lower_bounds))
        reduce_to_ancestors(node_counts, np.add)
        mask_bytes = np.packbits(tree.slot_to_row >= 0, bitorder="little")
        chunk_masks = mask_bytes.view(f"<u{FLOAT64_LANE_COUNT // 8}").astype(np.int64)
        self._all_rows = ActiveRows(chunk_masks, node_counts)

    def select_separated_rows(self, squared_radius: float) -> Int64Array:
        """Select, in ascending order, each row that is not a neighbor of a selected row."""
        row_count, column_count = self._tree.points.shape
        visit_budget = tuning.MAX_ELEMENTS_PER_KERNEL_CALL // (FLOAT64_LANE_COUNT * column_count)
        active = self._activate_all_rows()
        selected_indices = np.empty(row_count, np.int64)
        selected_count = 0
        next_row = 0
        while next_row < row_count:
            raise_if_cancelled()
            next_row, new_count = select_in_row_order(
                self._tree,
                active,
                next_row,
                squared_radius,
                visit_budget,
                selected_indices[selected_count:],
            )
            selected_count += new_count
        return selected_indices[:selected_count].copy()

    def compute_min_pairwise_rdist(self, row_indices: Int64Array) -> float:
        """Compute a tight lower bound on the squared distance between any two of a few rows."""
        points = self._tree.points[row_indices]
        rdist = np.square(points[:, None] - points).sum(axis=2)
        np.fill_diagonal(rdist, np.inf)
        return float(rdist.min()) / RADIUS_MARGIN

    def find_uncovered_rows(self, points: Float64Array, squared_radius: float) -> Int64Array:
        """Find the rows that are not a neighbor of any of `points`."""
        active = self._activate_all_rows()
        for batch in make_batches(len(points), self._queries_per_call):
            remove_covered_rows(self._tree, active, as_read_only(points[batch]), squared_radius)
        return self._get_active_indices(active)

    def select_until_rebuild(self, squared_radius: float, total_row_count: int) -> PartialSelection:
        """Select by neighbor count until so many rows are removed that a new tree is faster.

        `total_row_count` is the total of the progress bar.
        """
        row_count = len(self._tree.points)
        active = self._activate_all_rows()
        bounds = NeighborCountBounds(self._tree, active, squared_radius)
        selection = CountSelection(
            count_bounds=bounds.argmax_tree,
            counted_at=np.full(row_count, -1),
            selected_indices=np.empty(row_count, np.int64),
        )
        rebuild_threshold = 0
        if row_count > tuning.MIN_ROWS_FOR_COUNT_BOUNDS:
            rebuild_threshold = int(row_count * tuning.TREE_REBUILD_FRACTION)

        selected_count = 0
        while True:
            max_ranked_count = bounds.argmax_tree.node_max[ROOT]
            is_complete = bool(max(max_ranked_count, bounds.max_unranked_count) <= 1)
            if is_complete or active.node_counts[ROOT] <= rebuild_threshold:
                break
            if max_ranked_count <= bounds.max_unranked_count:
                bounds.rank_next_leaves()
                continue
            selected_count = select_by_count(
                self._tree,
                active,
                selection,
                selected_count,
                squared_radius,
                bounds.max_unranked_count,
                rebuild_threshold,
                self._queries_per_call,
            )
            removed_count = total_row_count - int(active.node_counts[ROOT])
            report_progress("selecting", removed_count, total_row_count)
        selected_indices = selection.selected_indices[:selected_count]
        return PartialSelection(selected_indices, self._get_active_indices(active), is_complete)

    def _activate_all_rows(self) -> ActiveRows:
        return ActiveRows(self._all_rows.chunk_masks.copy(), self._all_rows.node_counts.copy())

    def _get_active_indices(self, active: ActiveRows) -> Int64Array:
        return get_active_slots(active)[self._tree.row_to_slot].nonzero()[0]
