"""Nearest-neighbor traversal of a k-d tree.

The distance to a bounding box never exceeds the computed distance to a row in it (see
`_spatial.kdtree_kernels`), so pruning needs no margin.
"""

import numpy as np

from ..._base.array_types import Float64Array, Int64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.jit import jit_inline_llvm, jit_kernel
from ..._base.simd import compare_le_mask, count_trailing_zeros, store
from ..._spatial.kdtree_kernels import ROOT, KDTree, compute_chunk_rdist, compute_min_rdist

#: The traversal holds one node per level of the tree, and node numbers are 64-bit integers.
STACK_CAPACITY = 64


@jit_inline_llvm
def _search_leaf(
    tree: KDTree,  # IN
    leaf: int,
    leaf_rdist: float,
    point: Float64Array,  # IN (column_count,)
    skipped_row: int,
    best_row: int,
    best_rdist: float,
    lane_buffer: Float64Array,  # OUT (FLOAT64_LANE_COUNT,)
) -> tuple[int, float]:
    """Return the nearest row and its squared distance, given the best outside this leaf."""
    for chunk in range(tree.leaf_offsets[leaf], tree.leaf_offsets[leaf + 1]):
        first_slot = chunk * FLOAT64_LANE_COUNT
        # A leaf's rows ascend, so the rest could only lose a tie. Without this exit, the time
        # would be quadratic in the number of duplicates.
        if best_rdist <= leaf_rdist and tree.slot_to_row[first_slot] > best_row:
            break
        rdist = compute_chunk_rdist(tree.chunks[chunk], point)
        candidate_lanes = compare_le_mask(rdist, best_rdist)
        store(lane_buffer, 0, rdist)
        while candidate_lanes:
            lane = count_trailing_zeros(candidate_lanes)
            candidate_lanes &= candidate_lanes - 1
            row = tree.slot_to_row[first_slot + lane]
            if row < 0 or row == skipped_row:
                continue
            if lane_buffer[lane] < best_rdist or (
                lane_buffer[lane] == best_rdist and row < best_row
            ):
                best_row = row
                best_rdist = lane_buffer[lane]
    return best_row, best_rdist


@jit_kernel
def query_nearest_rows(
    tree: KDTree,  # IN
    points: Float64Array,  # IN (point_count, column_count)
    point_indices: Int64Array,  # IN (query_count,): the points to answer
    skip_same_index: bool,
    node_stack: Int64Array,  # OUT (STACK_CAPACITY,)
    rdist_stack: Float64Array,  # OUT (STACK_CAPACITY,)
    lane_buffer: Float64Array,  # OUT (FLOAT64_LANE_COUNT,)
    nearest_rows: Int64Array,  # OUT (point_count,), at `point_indices`
    nearest_rdist: Float64Array,  # OUT (point_count,), at `point_indices`
) -> None:
    """Find the row of `tree` that is nearest to each point, the lowest of tied rows."""
    leaf_count = len(tree.leaf_offsets) - 1
    for point_index in point_indices:
        point = points[point_index]
        skipped_row = point_index if skip_same_index else -1
        best_row = len(tree.points)
        best_rdist = np.inf
        node_stack[0] = ROOT
        rdist_stack[0] = 0.0
        stack_size = 1
        while stack_size:
            stack_size -= 1
            node = node_stack[stack_size]
            node_rdist = rdist_stack[stack_size]
            if node_rdist > best_rdist:
                continue
            if node >= leaf_count:
                best_row, best_rdist = _search_leaf(
                    tree,
                    node - leaf_count,
                    node_rdist,
                    point,
                    skipped_row,
                    best_row,
                    best_rdist,
                    lane_buffer,
                )
                continue
            left_rdist = compute_min_rdist(tree, 2 * node, point)
            right_rdist = compute_min_rdist(tree, 2 * node + 1, point)
            nearer_child = 2 * node + int(right_rdist < left_rdist)
            node_stack[stack_size] = nearer_child ^ 1
            rdist_stack[stack_size] = max(left_rdist, right_rdist)
            node_stack[stack_size + 1] = nearer_child
            rdist_stack[stack_size + 1] = min(left_rdist, right_rdist)
            stack_size += 2
        nearest_rows[point_index] = best_row
        nearest_rdist[point_index] = best_rdist
