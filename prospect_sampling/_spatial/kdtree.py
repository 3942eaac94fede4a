"""Building a k-d tree, and aggregating values over its nodes."""

import numpy as np

from .._base import tuning
from .._base.array_types import Array, Float64Array, allocate_aligned_zeros, as_read_only
from .._base.distance_kernels import FLOAT64_LANE_COUNT
from .._base.parallel import thread_map
from .._base.slicing import partition_work, round_up, sample_low_discrepancy_indices
from .kdtree_kernels import (
    KDTree,
    assign_leaves,
    compute_bounding_boxes,
    compute_splits,
    fill_leaves,
)

_SAMPLE_ROWS_PER_LEAF = 8
#: Sorting a row into its leaf costs about as much as visiting this many elements.
_ROW_COST = 8


def choose_leaf_size(row_count: int, column_count: int) -> int:
    """Return the minimum mean leaf size. It is larger where boxes prune less or memory is slow."""
    if row_count >= tuning.MIN_ROWS_FOR_LARGE_LEAVES:
        return tuning.LARGE_LEAF_SIZE
    return max(tuning.MIN_LEAF_SIZE, tuning.LEAF_SIZE_PER_COLUMN * column_count)


def floor_power_of_two(value: int) -> int:
    """Return the largest power of two that is at most `value`, and at least 1."""
    return 1 << (max(value, 1).bit_length() - 1)


def reduce_to_ancestors(node_values: Array, combine: np.ufunc) -> None:
    """Set the value of each internal node to `combine` of its two children, from the leaves up."""
    level_start = len(node_values) // 2
    while level_start > 1:
        children = node_values[level_start : 2 * level_start]
        node_values[level_start // 2 : level_start] = combine(children[::2], children[1::2])
        level_start //= 2


def build_kdtree(
    points: Float64Array, slot_multiple: int = FLOAT64_LANE_COUNT, leaf_size: int | None = None
) -> KDTree:
    """Sort `points` into a k-d tree in which each leaf has a multiple of `slot_multiple` slots."""
    points = as_read_only(points)
    row_count, column_count = points.shape
    leaf_size = leaf_size or choose_leaf_size(row_count, column_count)
    leaf_count = floor_power_of_two(row_count // leaf_size)

    sample_indices = sample_low_discrepancy_indices(row_count, _SAMPLE_ROWS_PER_LEAF * leaf_count)
    split_columns = np.zeros(leaf_count, np.int64)
    split_values = np.zeros(leaf_count)
    compute_splits(points.take(sample_indices, axis=0), split_columns, split_values)

    # A counting sort by leaf: each thread counts its rows, and then writes them to its own slots.
    parts = partition_work(row_count, _ROW_COST)
    row_to_leaf = np.empty(row_count, np.int64)
    counts = np.zeros((len(parts), leaf_count), np.int64)

    def count_part(index: int) -> None:
        part = parts[index]
        assign_leaves(points[part], split_columns, split_values, row_to_leaf[part], counts[index])

    thread_map(count_part, range(len(parts)))
    cumulative_counts = np.add.accumulate(counts)
    slot_counts = round_up(cumulative_counts[-1], slot_multiple)
    leaf_offsets = np.zeros(leaf_count + 1, np.int64)
    np.add.accumulate(slot_counts // FLOAT64_LANE_COUNT, out=leaf_offsets[1:])
    chunk_count = int(leaf_offsets[-1])
    tree = KDTree(
        points,
        chunks=allocate_aligned_zeros((chunk_count, column_count, FLOAT64_LANE_COUNT)),
        leaf_offsets=leaf_offsets,
        slot_to_row=np.empty(chunk_count * FLOAT64_LANE_COUNT, np.int64),
        row_to_slot=np.empty(row_count, np.int64),
        row_to_leaf=row_to_leaf,
        lower_bounds=np.empty((2 * leaf_count, column_count)),
        upper_bounds=np.empty((2 * leaf_count, column_count)),
    )
    next_slots = leaf_offsets[:-1] * FLOAT64_LANE_COUNT + cumulative_counts - counts

    def fill_part(index: int) -> None:
        fill_leaves(tree, parts[index].start, parts[index].stop, next_slots[index])

    thread_map(fill_part, range(len(parts)))
    compute_bounding_boxes(tree, next_slots[-1])
    return tree
