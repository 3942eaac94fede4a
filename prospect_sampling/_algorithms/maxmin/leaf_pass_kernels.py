"""Updating the rows of k-d tree leaves with a batch of centers. See `leaf_pass`."""

from typing import NamedTuple

import numpy as np

from ..._base.array_types import BoolArray, Float32Array, Float64Array, Int64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.jit import jit_inline_llvm, jit_kernel
from ..._base.simd import (
    FIXED_VECTOR_BYTES,
    NATIVE_VECTOR_BYTES,
    compare_le_mask,
    count_trailing_zeros,
    load,
    maximum,
    minimum,
    reduce_max,
    store,
    zeros,
)
from ..._spatial.kdtree_kernels import KDTree, compute_chunk_rdist
from ..._spatial.sketch_kernels import (
    MAX_FINITE_BOUND,
    PANEL_WIDTH,
    ROWS_PER_TILE,
    compute_bound_tile,
)

#: The rdist of a slot that pads a leaf, or whose row was selected at a positive rdist.
UNAVAILABLE = -1.0
_ALL_LANES = (1 << FLOAT64_LANE_COUNT) - 1


class SketchedTree(NamedTuple):
    """A k-d tree over some rows of a space, whose leaves fill whole panels of sketches.

    The state of each row is stored at its slot, so that threads write to separate cache lines.
    """

    tree: KDTree
    row_indices: Int64Array  # (slot_count,), in the space
    panels: Float32Array  # (slot_count / PANEL_WIDTH, sketch_length, PANEL_WIDTH)
    center_indices: Int64Array  # (slot_count,)
    rdist: Float64Array  # (slot_count,), exact, or `UNAVAILABLE`
    thresholds: Float32Array  # (slot_count,), scratch: the scaled rdist


class CenterBatch(NamedTuple):
    """Consecutive centers, from center index `first_index`."""

    first_index: int
    points: Float64Array  # (m, p)
    columns: Float64Array  # (p, m padded with inf to whole vectors), `points` transposed
    sketch: Float32Array  # (m, sketch_length)


@jit_inline_llvm
def _find_reachable_centers(
    tree: KDTree,  # IN
    node: int,
    max_rdist: float,
    columns: Float64Array,  # IN, as in `CenterBatch`
    reachable_centers: Int64Array,  # OUT (m,)
) -> int:
    """List the centers that are within `max_rdist` of the box of `node`, and count them."""
    lower_bounds = tree.lower_bounds[node]
    upper_bounds = tree.upper_bounds[node]
    count = 0
    for first_center in range(0, columns.shape[1], FLOAT64_LANE_COUNT):
        box_rdist = zeros(columns, FIXED_VECTOR_BYTES)
        for column in range(len(lower_bounds)):
            values = load(columns[column], first_center, FIXED_VECTOR_BYTES)
            nearest = minimum(maximum(values, lower_bounds[column]), upper_bounds[column])
            box_rdist = box_rdist + (nearest - values) * (nearest - values)
        hits = compare_le_mask(box_rdist, max_rdist)
        while hits:
            reachable_centers[count] = first_center + count_trailing_zeros(hits)
            count += 1
            hits &= hits - 1
    return count


@jit_inline_llvm
def _prepare_slots(
    sketched_tree: SketchedTree,  # INOUT: `rdist` and `thresholds`
    start: int,
    stop: int,
    rdist_scale: float,
    is_selected: BoolArray,  # IN (n,)
) -> float:
    """Disable the slots of selected rows, set the thresholds, and return the largest rdist."""
    row_indices = sketched_tree.row_indices[start:stop]
    rdist = sketched_tree.rdist[start:stop]
    thresholds = sketched_tree.thresholds[start:stop]
    for index in range(len(rdist)):
        if is_selected[np.uint64(row_indices[index])] & (rdist[index] > 0):
            rdist[index] = UNAVAILABLE
    for index in range(len(rdist)):
        threshold = min(rdist[index] * rdist_scale, MAX_FINITE_BOUND)
        thresholds[index] = threshold if rdist[index] > 0 else -np.inf
    maxima = zeros(rdist, FIXED_VECTOR_BYTES)
    for index in range(0, len(rdist), FLOAT64_LANE_COUNT):
        maxima = maximum(maxima, load(rdist, index, FIXED_VECTOR_BYTES))
    return reduce_max(maxima)


@jit_inline_llvm
def _update_panel(
    sketched_tree: SketchedTree,  # INOUT: `center_indices`, `rdist` and `thresholds`
    panel: int,
    point: Float64Array,  # IN (p,)
    center_index: int,
    rdist_scale: float,
) -> None:
    """Assign each row of a panel to the center at `point`, if that is nearer."""
    tree, _, _, center_indices, rdist, thresholds = sketched_tree
    for first_slot in range(panel * PANEL_WIDTH, (panel + 1) * PANEL_WIDTH, FLOAT64_LANE_COUNT):
        old_rdist = load(rdist, first_slot, FIXED_VECTOR_BYTES)
        new_rdist = compute_chunk_rdist(tree.chunks[first_slot // FLOAT64_LANE_COUNT], point)
        store(rdist, first_slot, minimum(new_rdist, old_rdist))
        is_nearer = compare_le_mask(old_rdist, new_rdist) ^ _ALL_LANES
        while is_nearer:
            slot = first_slot + count_trailing_zeros(is_nearer)
            is_nearer &= is_nearer - 1
            center_indices[slot] = center_index
            thresholds[slot] = min(rdist[slot] * rdist_scale, MAX_FINITE_BOUND)


@jit_kernel
def update_leaves(
    sketched_tree: SketchedTree,  # INOUT
    start: int,
    stop: int,
    centers: CenterBatch,  # IN
    rdist_scale: float,
    is_selected: BoolArray,  # IN (n,)
    reachable_centers: Int64Array,  # OUT (m,), scratch
) -> None:
    """Assign each unselected row of leaves `start` to `stop` to a center, if that is nearer."""
    tree, _, panels, _, _, thresholds = sketched_tree
    leaf_count = len(tree.leaf_offsets) - 1
    for leaf in range(start, stop):
        first_slot = tree.leaf_offsets[leaf] * FLOAT64_LANE_COUNT
        stop_slot = tree.leaf_offsets[leaf + 1] * FLOAT64_LANE_COUNT
        max_rdist = _prepare_slots(sketched_tree, first_slot, stop_slot, rdist_scale, is_selected)
        if max_rdist == 0:
            continue

        count = _find_reachable_centers(
            tree, leaf_count + leaf, max_rdist, centers.columns, reachable_centers
        )
        for tile_start in range(0, count, ROWS_PER_TILE):
            tile_size = min(ROWS_PER_TILE, count - tile_start)
            a = centers.sketch[reachable_centers[tile_start]]
            b = centers.sketch[reachable_centers[tile_start + min(1, tile_size - 1)]]
            c = centers.sketch[reachable_centers[tile_start + min(2, tile_size - 1)]]
            d = centers.sketch[reachable_centers[tile_start + tile_size - 1]]
            for panel in range(first_slot // PANEL_WIDTH, stop_slot // PANEL_WIDTH):
                tile = compute_bound_tile(a, b, c, d, panels[panel])
                limits = load(thresholds, panel * PANEL_WIDTH, NATIVE_VECTOR_BYTES)
                min_bounds = minimum(minimum(tile[0], tile[1]), minimum(tile[2], tile[3]))
                if not compare_le_mask(min_bounds, limits):
                    continue
                has_hits = (
                    (compare_le_mask(tile[0], limits) != 0)
                    | (compare_le_mask(tile[1], limits) != 0) << 1
                    | (compare_le_mask(tile[2], limits) != 0) << 2
                    | (compare_le_mask(tile[3], limits) != 0) << 3
                )
                has_hits &= (1 << tile_size) - 1
                while has_hits:
                    center = reachable_centers[tile_start + count_trailing_zeros(has_hits)]
                    has_hits &= has_hits - 1
                    _update_panel(
                        sketched_tree,
                        panel,
                        centers.points[center],
                        centers.first_index + center,
                        rdist_scale,
                    )
