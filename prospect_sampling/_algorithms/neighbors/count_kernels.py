"""Upper bounds on neighbor counts. The package's docstring derives them."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from ..._base.array_types import Array, Float32Array, Float64Array, Int64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.jit import jit_inline_llvm, jit_internal, jit_kernel
from ..._base.simd import (
    FIXED_VECTOR_BYTES,
    FLOAT32_LANE_COUNT,
    NATIVE_VECTOR_BYTES,
    Vector,
    compare_le_mask,
    count_trailing_zeros,
    load,
    maximum,
    multiply_add_pairs,
    store,
    zeros,
)
from ..._base.simd_lowering import register_operation
from ..._spatial.kdtree_kernels import ROOT, KDTree, compute_max_rdist, skip_subtree
from .kernels import ActiveRows, count_neighbors

#: Covers the rounding of a squared radius that is computed from two square roots.
RADIUS_MARGIN = 1 + 1e-9
#: Covers the squares that underflow.
UNDERFLOW_MARGIN = 1e-300

#: The number of slots in a panel. Each leaf consists of whole panels.
PANEL_WIDTH = FLOAT32_LANE_COUNT
#: The number of rows that are compared with a panel together.
ROWS_PER_TILE = 4


class QuantizedRows(NamedTuple):
    """The integer coordinates q of each slot. A float32 word holds two int16 coordinates.

    Slots i and j may be neighbors only if ``q[i] @ q[j] + offsets[j] > thresholds[i]``.
    """

    #: (slot_count + 1, word_count) The extra slot pads a tile, and matches nothing.
    words: Float32Array
    #: (slot_count / PANEL_WIDTH, word_count, PANEL_WIDTH) The same words, transposed.
    panels: Float32Array
    #: (slot_count,) int32; so low for an inactive slot that it matches nothing.
    offsets: Array
    #: (slot_count + 1,) int32
    thresholds: Array


def _emit_comparison(builder: Any, vector: Any, threshold: Any) -> Any:
    lanes = ir.Constant(vector.type, None)
    for lane in range(vector.type.count):
        lanes = builder.insert_element(lanes, threshold, ir.IntType(32)(lane))
    return builder.icmp_signed(">", vector, lanes)


def _emit_match_count(builder: Any, result_type: Any, vector: Any, threshold: Any) -> Any:
    matches = _emit_comparison(builder, vector, threshold)
    mask = builder.bitcast(matches, ir.IntType(vector.type.count))
    return builder.ctpop(builder.zext(mask, result_type))


def _emit_increment(
    builder: Any, result_type: Any, counts: Any, vector: Any, threshold: Any
) -> Any:
    matches = _emit_comparison(builder, vector, threshold)
    return builder.add(counts, builder.zext(matches, result_type))


@register_operation(lambda vector, threshold: types.int64, _emit_match_count)
def _count_lanes_above(vector: Vector, threshold: int) -> int:
    """Count the int32 lanes that exceed an int32 `threshold`."""
    return int(np.count_nonzero(vector > threshold))


@register_operation(lambda counts, vector, threshold: counts, _emit_increment)
def _increment_lanes_above(counts: Vector, vector: Vector, threshold: int) -> Vector:
    """Add 1 to each int32 lane of `counts` in which `vector` exceeds an int32 `threshold`."""
    return counts + (vector > threshold)


@jit_kernel
def bound_leaf_counts(
    tree: KDTree,  # IN
    active: ActiveRows,  # IN
    leaves: Int64Array,  # IN (batch_size,)
    squared_radius: float,
    box_center: Float64Array,  # OUT (p,) scratch
    leaf_bounds: Float64Array,  # OUT (leaf_count,) at `leaves`
) -> None:
    """Bound the neighbor count of every row in each of `leaves`."""
    for leaf in leaves:
        node = len(leaf_bounds) + leaf
        if not active.node_counts[node]:
            leaf_bounds[leaf] = 0
            continue
        for column in range(len(box_center)):
            box_center[column] = (
                tree.lower_bounds[node, column] + tree.upper_bounds[node, column]
            ) / 2
        box_rdist = compute_max_rdist(tree, node, box_center)
        radius = math.sqrt(squared_radius + UNDERFLOW_MARGIN) + math.sqrt(
            box_rdist + UNDERFLOW_MARGIN
        )
        leaf_bounds[leaf] = count_neighbors(
            tree, active, box_center, radius * radius * RADIUS_MARGIN
        )


@jit_inline_llvm
def _compute_box_rdist_range(
    tree: KDTree, first_node: int, second_node: int
) -> tuple[float, float]:
    """Compute the smallest and the largest squared distance between the boxes of two nodes."""
    min_rdist = 0.0
    max_rdist = 0.0
    for column in range(tree.lower_bounds.shape[1]):
        above = tree.lower_bounds[first_node, column] - tree.upper_bounds[second_node, column]
        below = tree.lower_bounds[second_node, column] - tree.upper_bounds[first_node, column]
        min_difference = max(max(above, below), 0.0)
        max_difference = min(above, below)  # Negated, which the square undoes.
        min_rdist += min_difference * min_difference
        max_rdist += max_difference * max_difference
    return min_rdist, max_rdist


@jit_inline_llvm
def _find_slots_near_box(
    tree: KDTree,  # IN
    active: ActiveRows,  # IN
    leaf: int,
    node: int,
    squared_radius: float,
    slots: Int64Array,  # OUT (>= slots in the leaf,)
) -> int:
    """List and count the active slots of `leaf` within `squared_radius` of the box of `node`."""
    slot_count = 0
    zero = zeros(tree.chunks, FIXED_VECTOR_BYTES)
    for chunk in range(tree.leaf_offsets[leaf], tree.leaf_offsets[leaf + 1]):
        rdist = zero
        for column in range(tree.lower_bounds.shape[1]):
            values = load(tree.chunks[chunk, column], 0, FIXED_VECTOR_BYTES)
            below = zero + tree.lower_bounds[node, column] - values
            differences = maximum(maximum(below, values - tree.upper_bounds[node, column]), zero)
            rdist = rdist + differences * differences
        mask = compare_le_mask(rdist, squared_radius) & active.chunk_masks[chunk]
        while mask:
            slots[slot_count] = chunk * FLOAT64_LANE_COUNT + count_trailing_zeros(mask)
            slot_count += 1
            mask &= mask - 1
    return slot_count


@jit_internal
def _count_matches(
    rows: QuantizedRows,  # IN
    slots: Int64Array,  # IN (a multiple of ROWS_PER_TILE,)
    first_panel: int,
    stop_panel: int,
    slot_counts: Array,  # INOUT (slot_count + 1,) int32, at `slots`
    panel_counts: Array,  # INOUT (slot_count + 1,) int32, at the slots of the panels
) -> None:
    """Compare `slots` with a range of panels, and count each match for both of its slots."""
    words = rows.words
    for tile_start in range(0, len(slots), ROWS_PER_TILE):
        a = np.uint64(slots[tile_start])  # Unsigned, so that numba tests for no negative index.
        b = np.uint64(slots[tile_start + 1])
        c = np.uint64(slots[tile_start + 2])
        d = np.uint64(slots[tile_start + 3])
        count_a = count_b = count_c = count_d = 0
        for panel_index in range(first_panel, stop_panel):
            panel = rows.panels[np.uint64(panel_index)]
            first_slot = panel_index * PANEL_WIDTH
            sums_a = sums_b = sums_c = sums_d = load(rows.offsets, first_slot, NATIVE_VECTOR_BYTES)
            for word in range(len(panel)):
                lanes = load(panel[word], 0, NATIVE_VECTOR_BYTES)
                sums_a = multiply_add_pairs(words[a, word], lanes, sums_a)
                sums_b = multiply_add_pairs(words[b, word], lanes, sums_b)
                sums_c = multiply_add_pairs(words[c, word], lanes, sums_c)
                sums_d = multiply_add_pairs(words[d, word], lanes, sums_d)
            counts = load(panel_counts, first_slot, NATIVE_VECTOR_BYTES)
            counts = _increment_lanes_above(counts, sums_a, rows.thresholds[a])
            count_a += _count_lanes_above(sums_a, rows.thresholds[a])
            counts = _increment_lanes_above(counts, sums_b, rows.thresholds[b])
            count_b += _count_lanes_above(sums_b, rows.thresholds[b])
            counts = _increment_lanes_above(counts, sums_c, rows.thresholds[c])
            count_c += _count_lanes_above(sums_c, rows.thresholds[c])
            counts = _increment_lanes_above(counts, sums_d, rows.thresholds[d])
            count_d += _count_lanes_above(sums_d, rows.thresholds[d])
            store(panel_counts, first_slot, counts)
        slot_counts[a] += count_a
        slot_counts[b] += count_b
        slot_counts[c] += count_c
        slot_counts[d] += count_d


@jit_kernel
def accumulate_count_bounds(
    tree: KDTree,  # IN
    active: ActiveRows,  # IN
    rows: QuantizedRows,  # IN
    leaves: Int64Array,  # IN (batch_size,)
    leaf_ranks: Int64Array,  # IN (leaf_count,) the order in which all leaves are processed
    squared_radius: float,
    slot_buffer: Int64Array,  # OUT (slots in the largest leaf,) scratch
    counts: Array,  # INOUT (2, slot_count + 1) int32; row 1 receives values that are discarded
) -> None:
    """Add the possible neighbors between each of `leaves` and the leaves of no lower rank.

    The count of a row is complete once its leaf and all leaves of lower rank have been processed.
    """
    leaf_count = len(leaf_ranks)
    padding_slot = len(rows.offsets)
    for leaf in leaves:
        contained_count = 0
        node = ROOT
        while True:
            min_rdist, max_rdist = _compute_box_rdist_range(tree, leaf_count + leaf, node)
            other_leaf = node - leaf_count
            if active.node_counts[node] and min_rdist <= squared_radius:
                if max_rdist <= squared_radius:
                    contained_count += active.node_counts[node]
                elif node < leaf_count:
                    node *= 2
                    continue
                elif leaf_ranks[other_leaf] >= leaf_ranks[leaf]:
                    near_count = _find_slots_near_box(
                        tree, active, leaf, node, squared_radius, slot_buffer
                    )
                    while near_count % ROWS_PER_TILE:
                        slot_buffer[near_count] = padding_slot
                        near_count += 1
                    # Within one leaf, each pair occurs in both orders.
                    panel_counts = counts[1] if other_leaf == leaf else counts[0]
                    _count_matches(
                        rows,
                        slot_buffer[:near_count],
                        tree.leaf_offsets[other_leaf] * FLOAT64_LANE_COUNT // PANEL_WIDTH,
                        tree.leaf_offsets[other_leaf + 1] * FLOAT64_LANE_COUNT // PANEL_WIDTH,
                        counts[0],
                        panel_counts,
                    )
            node = skip_subtree(node)
            if node == ROOT:
                break
        first_slot = tree.leaf_offsets[leaf] * FLOAT64_LANE_COUNT
        for slot in range(first_slot, tree.leaf_offsets[leaf + 1] * FLOAT64_LANE_COUNT):
            counts[0, slot] += contained_count
