"""Max-min selection on a k-d tree.

A new center updates only the leaves that it can reach. In a tree that exceeds the cache,
it is only queued there, and caps their maximum at its distance to their farthest corner. While a
leaf has pending centers, its maximum is an upper bound. So if the leaf with the largest maximum has
none, its farthest row is the farthest of all.

An update computes only a leaf's maximum. The row that attains it is found when the leaf leads.

The binary tree is walked four levels at a time. The `FANOUT` descendants of node v are the adjacent
nodes from ``FANOUT * v``, so one vector operation tests all their boxes or finds their maximum.
Unless the depth is a multiple of four, the walk starts at the otherwise unused node 0.
"""

from typing import NamedTuple

import numpy as np

from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT, compute_rdist
from ..._base.jit import jit_inline_llvm, jit_kernel, jit_kernel_copy, jit_method
from ..._base.simd import (
    FIXED_VECTOR_BYTES,
    compare_le_mask,
    count_trailing_zeros,
    load,
    maximum,
    minimum,
    reduce_max,
    replace_where_less,
    store,
    zeros,
)
from ..._spatial.kdtree_kernels import (
    KDTree,
    compute_chunk_rdist,
    compute_max_rdist,
    compute_min_rdist,
    find_leaf_argmax,
)
from .selector_kernels import NO_ROW, run_turns

FANOUT = FLOAT64_LANE_COUNT
FANOUT_BITS = FANOUT.bit_length() - 1
_ALL_CHILDREN = (1 << FANOUT) - 1


class KDTreeSelectorState(NamedTuple):
    """A `SelectorState` that holds each slot's nearest center, as of its leaf's last update."""

    tree: KDTree
    boxes: Float64Array  # (2, p, node_count), the tree's lower and upper bounds, transposed
    root: int
    node_max: Float64Array  # (node_count,), -1 for nodes that are empty or never visited
    node_argmax: Int64Array  # (node_count,), in the node; no lower row attains its maximum
    slot_rdist: Float64Array  # (slot_count,)
    slot_centers: Int64Array  # (slot_count,)
    centers: Float64Array  # (n, p)
    pending_centers: Int64Array  # (leaf_count, capacity)
    pending_counts: Int64Array  # (leaf_count,)
    is_lazy: bool  # Whether centers are queued, or else applied at once.
    node_stack: Int64Array  # scratch

    @jit_method
    def find_farthest_row(self, is_selected: BoolArray, min_rdist: float) -> int:
        while True:
            max_rdist, row_index = _find_child_argmax(self.node_max, self.node_argmax, self.root)
            if max_rdist < min_rdist:
                return NO_ROW
            node = self.tree.row_to_leaf[row_index]
            leaf = node - len(self.pending_counts)
            slot = self.tree.row_to_slot[row_index]
            if self.pending_counts[leaf]:
                _update_leaf(self, leaf)
            elif self.slot_rdist[slot] < max_rdist:
                max_rdist, row_index = find_leaf_argmax(self.tree, self.slot_rdist, leaf)
                _lower_max(self.node_max, self.node_argmax, node, max_rdist, row_index)
            elif is_selected[row_index]:  # Another selector has it.
                self.slot_rdist[slot] = 0
            else:
                return row_index

    @jit_method
    def add_center(self, row_index: int, center_index: int) -> float:
        tree = self.tree
        leaf_count = len(self.pending_counts)
        center = self.centers[center_index]
        for column in range(len(center)):
            center[column] = tree.points[row_index, column]
        selection_rdist = self.slot_rdist[tree.row_to_slot[row_index]]
        own_leaf = tree.row_to_leaf[row_index] - leaf_count
        for index in range(self.pending_counts[own_leaf]):
            pending_center = self.centers[self.pending_centers[own_leaf, index]]
            selection_rdist = min(selection_rdist, compute_rdist(center, pending_center, None))

        self.node_stack[0] = self.root
        stack_size = 1
        while stack_size:
            stack_size -= 1
            first_child = FANOUT * self.node_stack[stack_size]
            reachable = _find_reachable_children(self.boxes, self.node_max, first_child, center)
            while reachable:
                node = first_child + count_trailing_zeros(reachable)
                reachable &= reachable - 1
                if node < leaf_count:
                    self.node_stack[stack_size] = node
                    stack_size += 1
                    continue
                leaf = node - leaf_count
                if not self.is_lazy:
                    _lower_leaf_max(self, leaf, _apply_center(self, leaf, center, center_index))
                    continue
                self.pending_centers[leaf, self.pending_counts[leaf]] = center_index
                self.pending_counts[leaf] += 1
                if self.pending_counts[leaf] == self.pending_centers.shape[1]:
                    _update_leaf(self, leaf)
                    continue
                max_rdist = compute_max_rdist(tree, node, center)
                if max_rdist < self.node_max[node]:
                    _lower_leaf_max(self, leaf, max_rdist)
        return float(selection_rdist)


@jit_inline_llvm
def _find_reachable_children(
    boxes: Float64Array, node_max: Float64Array, first_child: int, center: Float64Array
) -> int:
    """Set a bit for each child whose box is nearer to `center` than its farthest row's rdist."""
    min_rdist = zeros(center, FIXED_VECTOR_BYTES)
    for column in range(len(center)):
        lower_bounds = load(boxes[0, column], first_child, FIXED_VECTOR_BYTES)
        upper_bounds = load(boxes[1, column], first_child, FIXED_VECTOR_BYTES)
        differences = minimum(maximum(lower_bounds, center[column]), upper_bounds) - center[column]
        min_rdist = min_rdist + differences * differences
    is_unreachable = compare_le_mask(load(node_max, first_child, FIXED_VECTOR_BYTES), min_rdist)
    return is_unreachable ^ _ALL_CHILDREN


@jit_inline_llvm
def _find_child_argmax(
    node_max: Float64Array, node_argmax: Int64Array, node: int
) -> tuple[float, int]:
    """Find the largest maximum among the children of `node`, and the lowest row that attains it."""
    first_child = FANOUT * node
    child_max = load(node_max, first_child, FIXED_VECTOR_BYTES)
    max_rdist = reduce_max(child_max)
    ties = compare_le_mask(max_rdist, child_max)
    row_index = node_argmax[first_child + count_trailing_zeros(ties)]
    ties &= ties - 1
    while ties:
        row_index = min(row_index, node_argmax[first_child + count_trailing_zeros(ties)])
        ties &= ties - 1
    return max_rdist, row_index


@jit_inline_llvm
def _lower_max(
    node_max: Float64Array, node_argmax: Int64Array, node: int, max_rdist: float, row_index: int
) -> None:
    """Lower the maximum of a leaf, and that of each ancestor whose farthest row it held."""
    while True:
        previous_argmax = node_argmax[node]
        node_max[node] = max_rdist
        node_argmax[node] = row_index
        node >>= FANOUT_BITS
        if node == 0 or node_argmax[node] != previous_argmax:
            return
        max_rdist, row_index = _find_child_argmax(node_max, node_argmax, node)


@jit_inline_llvm
def _lower_leaf_max(state: KDTreeSelectorState, leaf: int, max_rdist: float) -> None:
    """Lower the maximum of a leaf, without looking for the row that attains it."""
    first_row = state.tree.slot_to_row[state.tree.leaf_offsets[leaf] * FLOAT64_LANE_COUNT]
    node = len(state.pending_counts) + leaf
    _lower_max(state.node_max, state.node_argmax, node, max_rdist, first_row)


@jit_inline_llvm
def _apply_center(
    state: KDTreeSelectorState, leaf: int, center: Float64Array, center_index: int
) -> float:
    """Assign each row of a leaf to a center if that is nearer, and return the largest rdist."""
    tree = state.tree
    maxima = zeros(center, FIXED_VECTOR_BYTES)
    for chunk in range(tree.leaf_offsets[leaf], tree.leaf_offsets[leaf + 1]):
        slot = chunk * FLOAT64_LANE_COUNT
        new_rdist = compute_chunk_rdist(tree.chunks[np.uint64(chunk)], center)
        rdist = load(state.slot_rdist, slot, FIXED_VECTOR_BYTES)
        center_indices = load(state.slot_centers, slot, FIXED_VECTOR_BYTES)
        center_indices = replace_where_less(center_indices, new_rdist, rdist, center_index)
        rdist = minimum(new_rdist, rdist)
        store(state.slot_centers, slot, center_indices)
        store(state.slot_rdist, slot, rdist)
        maxima = maximum(maxima, rdist)
    return reduce_max(maxima)


@jit_inline_llvm
def _apply_pending_centers(state: KDTreeSelectorState, leaf: int) -> float:
    """Apply a leaf's pending centers, and return its largest rdist. This is idempotent."""
    node = len(state.pending_counts) + leaf
    max_rdist = state.node_max[node]
    for index in range(state.pending_counts[leaf]):
        center_index = state.pending_centers[leaf, index]
        center = state.centers[center_index]
        # A later center may have capped the maximum, which excludes other centers.
        if compute_min_rdist(state.tree, node, center) <= max_rdist:
            max_rdist = min(max_rdist, _apply_center(state, leaf, center, center_index))
    return max_rdist


@jit_inline_llvm
def _update_leaf(state: KDTreeSelectorState, leaf: int) -> None:
    """Apply and clear a leaf's pending centers, and recompute its maximum."""
    max_rdist = _apply_pending_centers(state, leaf)
    state.pending_counts[leaf] = 0
    _lower_leaf_max(state, leaf, max_rdist)


@jit_kernel
def initialize_state(state: KDTreeSelectorState) -> None:
    """Fill the boxes, maxima and distances of a selection with no center."""
    tree = state.tree
    leaf_count = len(state.pending_counts)
    for node in range(len(state.node_max)):
        state.node_max[node] = -1
        state.node_argmax[node] = NO_ROW
    for leaf in range(leaf_count):
        node = leaf_count + leaf if tree.leaf_offsets[leaf] < tree.leaf_offsets[leaf + 1] else 0
        while node:
            state.node_max[node] = np.inf
            node >>= FANOUT_BITS
    for node in range(2 * leaf_count):
        for column in range(tree.points.shape[1]):
            state.boxes[0, column, node] = tree.lower_bounds[node, column]
            state.boxes[1, column, node] = tree.upper_bounds[node, column]
    for slot in range(len(state.slot_rdist)):
        state.slot_rdist[slot] = np.inf if tree.slot_to_row[slot] >= 0 else 0.0


run_kdtree_turns = jit_kernel_copy(run_turns, __name__)


@jit_kernel
def apply_all_pending_centers(
    state: KDTreeSelectorState,  # INOUT: `slot_rdist` and `slot_centers` of these leaves
    start: int,
    stop: int,
) -> None:
    """Update the rows of leaves `start` to `stop`, but no maxima, so that threads can do this."""
    for leaf in range(start, stop):
        _apply_pending_centers(state, leaf)
