"""Exact counting and removal of the active rows within a squared radius of a point."""

from typing import NamedTuple

from ..._base.array_types import Float64Array, Int64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.jit import jit_inline_llvm, jit_internal, jit_kernel
from ..._base.simd import compare_le_mask, count_set_bits
from ..._spatial.kdtree_kernels import (
    ROOT,
    KDTree,
    compute_chunk_rdist,
    compute_max_rdist,
    compute_min_rdist,
    find_leaf_argmax,
    skip_subtree,
)


class ActiveRows(NamedTuple):
    """The rows of a k-d tree that have not been removed."""

    #: (chunk_count,) One bit for each lane of the chunk.
    chunk_masks: Int64Array
    #: (2 * leaf_count,) The number of active rows below each node.
    node_counts: Int64Array


@jit_internal
def count_neighbors(
    tree: KDTree,  # IN
    active: ActiveRows,  # IN
    point: Float64Array,  # IN (p,)
    squared_radius: float,
) -> int:
    """Count the active rows within `squared_radius` of `point`."""
    leaf_count = len(tree.leaf_offsets) - 1
    count = 0
    node = ROOT
    while True:
        if active.node_counts[node] and compute_min_rdist(tree, node, point) <= squared_radius:
            if compute_max_rdist(tree, node, point) <= squared_radius:
                count += active.node_counts[node]
            elif node < leaf_count:
                node *= 2
                continue
            else:
                leaf = node - leaf_count
                for chunk in range(tree.leaf_offsets[leaf], tree.leaf_offsets[leaf + 1]):
                    if active.chunk_masks[chunk]:
                        rdist = compute_chunk_rdist(tree.chunks[chunk], point)
                        neighbor_mask = compare_le_mask(rdist, squared_radius)
                        count += count_set_bits(neighbor_mask & active.chunk_masks[chunk])
        node = skip_subtree(node)
        if node == ROOT:
            return count


@jit_internal
def _remove_neighbors(
    tree: KDTree,  # IN
    active: ActiveRows,  # INOUT
    point: Float64Array,  # IN (p,)
    squared_radius: float,
) -> int:
    """Remove the rows within `squared_radius` of `point`; count the nodes and chunks visited."""
    leaf_count = len(tree.leaf_offsets) - 1
    visit_count = 0
    node = ROOT
    while True:
        visit_count += 1
        if active.node_counts[node] and compute_min_rdist(tree, node, point) <= squared_radius:
            if node < leaf_count:
                node *= 2
                continue
            leaf = node - leaf_count
            removed_count = 0
            for chunk in range(tree.leaf_offsets[leaf], tree.leaf_offsets[leaf + 1]):
                if active.chunk_masks[chunk]:
                    rdist = compute_chunk_rdist(tree.chunks[chunk], point)
                    neighbor_mask = compare_le_mask(rdist, squared_radius)
                    removed_count += count_set_bits(neighbor_mask & active.chunk_masks[chunk])
                    active.chunk_masks[chunk] &= ~neighbor_mask
                    visit_count += 1
            ancestor = node
            while ancestor and removed_count:
                active.node_counts[ancestor] -= removed_count
                ancestor >>= 1
        node = skip_subtree(node)
        if node == ROOT:
            return visit_count


@jit_inline_llvm
def _is_active(active: ActiveRows, slot: int) -> bool:
    chunk_mask = active.chunk_masks[slot // FLOAT64_LANE_COUNT]
    return bool(chunk_mask >> (slot % FLOAT64_LANE_COUNT) & 1)


@jit_kernel
def remove_covered_rows(
    tree: KDTree,  # IN
    active: ActiveRows,  # INOUT
    points: Float64Array,  # IN (point_count, p)
    squared_radius: float,
) -> None:
    """Remove the rows within `squared_radius` of any of `points`."""
    for index in range(len(points)):
        _remove_neighbors(tree, active, points[index], squared_radius)


@jit_kernel
def select_in_row_order(
    tree: KDTree,  # IN
    active: ActiveRows,  # INOUT
    start: int,
    squared_radius: float,
    visit_budget: int,
    selected_indices: Int64Array,  # OUT (>= number of active rows,)
) -> tuple[int, int]:
    """From row `start` on, select each active row and remove its neighbors.

    Stops early after `visit_budget` nodes and chunks. Returns the row to continue from, and the
    number of selected rows.
    """
    selected_count = 0
    for row in range(start, len(tree.points)):
        if _is_active(active, tree.row_to_slot[row]):
            if visit_budget < 0:
                return row, selected_count
            selected_indices[selected_count] = row
            selected_count += 1
            visit_budget -= _remove_neighbors(tree, active, tree.points[row], squared_radius)
    return len(tree.points), selected_count


class ArgmaxTree(NamedTuple):
    """A value for each slot, and for each node its maximum and the lowest row that attains it."""

    slot_values: Float64Array
    node_max: Float64Array
    node_argmax: Int64Array


@jit_internal
def _update_leaf_argmax(tree: KDTree, argmax_tree: ArgmaxTree, node: int) -> None:
    """Recompute the maximum of the leaf `node`, and of its ancestors as far as they change."""
    leaf = node - (len(tree.leaf_offsets) - 1)
    max_value, argmax = find_leaf_argmax(tree, argmax_tree.slot_values, leaf)
    node_max = argmax_tree.node_max
    node_argmax = argmax_tree.node_argmax
    while node and (node_max[node] != max_value or node_argmax[node] != argmax):
        node_max[node] = max_value
        node_argmax[node] = argmax
        sibling = node ^ 1
        wins_tie = node_max[sibling] == max_value and node_argmax[sibling] < argmax
        if node_max[sibling] > max_value or wins_tie:
            max_value = node_max[sibling]
            argmax = node_argmax[sibling]
        node >>= 1


class CountSelection(NamedTuple):
    """The state of a selection by neighbor count."""

    #: An upper bound on each slot's count, which includes the row itself; 0 if not yet bounded.
    count_bounds: ArgmaxTree
    #: (n,) The number of selected rows when each row was last counted exactly, or -1.
    counted_at: Int64Array
    #: (n,) The selected rows, in order.
    selected_indices: Int64Array


@jit_kernel
def select_by_count(
    tree: KDTree,  # IN
    active: ActiveRows,  # INOUT
    selection: CountSelection,  # INOUT
    selected_count: int,
    squared_radius: float,
    count_threshold: float,
    rebuild_threshold: int,
    max_step_count: int,
) -> int:
    """Repeatedly select the row with the most neighbors, and remove them.

    Stops when no bound exceeds `count_threshold`, when at most `rebuild_threshold` rows are active,
    or after `max_step_count` counts and selections. Returns the new `selected_count`.
    """
    count_bounds = selection.count_bounds
    leaf_count = len(tree.leaf_offsets) - 1
    for _ in range(max_step_count):
        if count_bounds.node_max[ROOT] <= count_threshold:
            break
        if active.node_counts[ROOT] <= rebuild_threshold:
            break
        row = count_bounds.node_argmax[ROOT]
        node = tree.row_to_leaf[row]
        slot = tree.row_to_slot[row]
        point = tree.points[row]
        if not _is_active(active, slot):
            first_slot = tree.leaf_offsets[node - leaf_count] * FLOAT64_LANE_COUNT
            stop_slot = tree.leaf_offsets[node - leaf_count + 1] * FLOAT64_LANE_COUNT
            for leaf_slot in range(first_slot, stop_slot):
                count_bounds.slot_values[leaf_slot] *= _is_active(active, leaf_slot)
        elif selection.counted_at[row] < selected_count:
            selection.counted_at[row] = selected_count
            count_bounds.slot_values[slot] = count_neighbors(tree, active, point, squared_radius)
        else:
            selection.selected_indices[selected_count] = row
            selected_count += 1
            _remove_neighbors(tree, active, point, squared_radius)
        _update_leaf_argmax(tree, count_bounds, node)
    return selected_count


@jit_kernel
def update_all_argmax(
    tree: KDTree,  # IN
    count_bounds: ArgmaxTree,  # INOUT
) -> None:
    """Recompute the maximum of every leaf that has rows."""
    leaf_count = len(tree.leaf_offsets) - 1
    for leaf in range(leaf_count):
        if tree.leaf_offsets[leaf + 1] > tree.leaf_offsets[leaf]:
            _update_leaf_argmax(tree, count_bounds, leaf_count + leaf)
