"""A k-d tree over rows of few columns: building it, and bounding distances with its boxes.

The tree is a binary heap: the root is node 1, node v has the children 2v and 2v + 1, and leaf l is
node ``leaf_count + l``. The distance to a box is summed in the same order as the distance to a row.
Rounding is monotonic, so it never reverses an inequality between two such sums, and these bounds
need no margin.
"""

from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Float64Array, Int64Array
from .._base.distance_kernels import FLOAT64_LANE_COUNT
from .._base.jit import jit_inline_llvm, jit_kernel
from .._base.simd import (
    FIXED_VECTOR_BYTES,
    Vector,
    compare_le_mask,
    count_trailing_zeros,
    load,
    maximum,
    minimum,
    reduce_max,
    reduce_min,
    zeros,
)

#: Not the literal 1, for which numba would compile every callee a second time.
ROOT: Any = np.int64(1)

#: Rows that descend the tree together, level by level, so that their memory accesses overlap.
_DESCENT_BATCH_SIZE = 256


class KDTree(NamedTuple):
    """Rows sorted into leaves, in ascending order within each.

    A *chunk* holds `FLOAT64_LANE_COUNT` rows, transposed, and a *slot* is one lane of a chunk.
    Slots that pad a leaf repeat its first row, and have ``slot_to_row == -1``.
    """

    points: Float64Array  # (n, p)
    chunks: Float64Array  # (chunk_count, p, FLOAT64_LANE_COUNT)
    leaf_offsets: Int64Array  # (leaf_count + 1,), the first chunk of each leaf
    slot_to_row: Int64Array  # (slot_count,)
    row_to_slot: Int64Array  # (n,)
    row_to_leaf: Int64Array  # (n,), as a node
    lower_bounds: Float64Array  # (2 * leaf_count, p), inf for an empty node
    upper_bounds: Float64Array  # (2 * leaf_count, p), -inf for an empty node


@jit_kernel
def compute_splits(
    sample: Float64Array,  # INOUT (a multiple of leaf_count, p), reordered
    split_columns: Int64Array,  # OUT (leaf_count,)
    split_values: Float64Array,  # OUT (leaf_count,)
) -> None:
    """Split each node at the median of the column with the largest variance in `sample`."""
    level_start = 1
    for node in range(1, len(split_values)):
        if node == 2 * level_start:
            level_start = node
        size = len(sample) // level_start
        rows = sample[(node - level_start) * size : (node - level_start + 1) * size]

        max_variation = 0.0
        split_column = 0
        for column in range(rows.shape[1]):
            total = 0.0
            squared_total = 0.0
            for index in range(size):
                difference = rows[index, column] - rows[0, column]
                total += difference
                squared_total += difference * difference
            variation = squared_total - total * total / size
            if variation > max_variation:
                max_variation = variation
                split_column = column

        # Hoare's quickselect moves the smaller half of the rows to the front.
        median_index = size // 2 - 1
        start = 0
        last = size - 1
        while start < last:
            pivot = rows[median_index, split_column]
            low = start
            high = last
            while low <= high:
                while rows[low, split_column] < pivot:
                    low += 1
                while rows[high, split_column] > pivot:
                    high -= 1
                if low <= high:
                    for column in range(rows.shape[1]):
                        rows[low, column], rows[high, column] = (
                            rows[high, column],
                            rows[low, column],
                        )
                    low += 1
                    high -= 1
            if high < median_index:
                start = low
            if low > median_index:
                last = high
        split_columns[node] = split_column
        split_values[node] = rows[median_index, split_column]


@jit_kernel
def assign_leaves(
    points: Float64Array,  # IN (n, p)
    split_columns: Int64Array,  # IN (leaf_count,)
    split_values: Float64Array,  # IN (leaf_count,)
    row_to_leaf: Int64Array,  # OUT (n,)
    leaf_counts: Int64Array,  # INOUT (leaf_count,)
) -> None:
    """Send each row from the root to its leaf, and count the rows of each leaf."""
    leaf_count = len(split_values)
    for start in range(0, len(points), _DESCENT_BATCH_SIZE):
        rows = points[start : start + _DESCENT_BATCH_SIZE]
        nodes = row_to_leaf[start : start + _DESCENT_BATCH_SIZE]
        for index in range(len(rows)):
            nodes[index] = 1
        while nodes[0] < leaf_count:
            for index in range(len(rows)):
                node = np.uint64(nodes[index])  # Unsigned: numba need not test for a negative one.
                is_right = rows[index, np.uint64(split_columns[node])] > split_values[node]
                nodes[index] = 2 * nodes[index] + is_right
        for index in range(len(rows)):
            leaf_counts[nodes[index] - leaf_count] += 1


@jit_kernel
def fill_leaves(
    tree: KDTree,  # INOUT: `chunks`, `slot_to_row` and `row_to_slot`
    start: int,
    stop: int,
    next_slots: Int64Array,  # INOUT (leaf_count,)
) -> None:
    """Write the rows from `start` to `stop` to the next slots of their leaves."""
    for row in range(start, stop):
        leaf = tree.row_to_leaf[row] - len(next_slots)
        slot = next_slots[leaf]
        next_slots[leaf] += 1
        tree.row_to_slot[row] = slot
        tree.slot_to_row[slot] = row
        chunk = tree.chunks[slot // FLOAT64_LANE_COUNT]
        for column in range(tree.points.shape[1]):
            chunk[column, slot % FLOAT64_LANE_COUNT] = tree.points[row, column]


@jit_kernel
def compute_bounding_boxes(
    tree: KDTree,  # INOUT: the padding slots, `lower_bounds` and `upper_bounds`
    next_slots: Int64Array,  # IN (leaf_count,), the first padding slot of each leaf
) -> None:
    """Pad each leaf with its first row, and compute the bounding box of every node."""
    leaf_count = len(next_slots)
    chunks = tree.chunks
    lower_bounds = tree.lower_bounds
    upper_bounds = tree.upper_bounds
    for leaf in range(leaf_count):
        start = tree.leaf_offsets[leaf]
        stop = tree.leaf_offsets[leaf + 1]
        for column in range(tree.points.shape[1]):
            for slot in range(next_slots[leaf], stop * FLOAT64_LANE_COUNT):
                tree.slot_to_row[slot] = -1
                chunk = slot // FLOAT64_LANE_COUNT
                chunks[chunk, column, slot % FLOAT64_LANE_COUNT] = chunks[start, column, 0]
            minima = zeros(chunks, FIXED_VECTOR_BYTES) + np.inf
            maxima = zeros(chunks, FIXED_VECTOR_BYTES) - np.inf
            for chunk in range(start, stop):
                values = load(chunks[chunk, column], 0, FIXED_VECTOR_BYTES)
                minima = minimum(minima, values)
                maxima = maximum(maxima, values)
            lower_bounds[leaf_count + leaf, column] = reduce_min(minima)
            upper_bounds[leaf_count + leaf, column] = reduce_max(maxima)

    for node in range(leaf_count - 1, -1, -1):  # The unused node 0 gets the root's box.
        left = max(2 * node, 1)
        right = 2 * node + 1
        for column in range(tree.points.shape[1]):
            lower_bounds[node, column] = min(
                lower_bounds[left, column], lower_bounds[right, column]
            )
            upper_bounds[node, column] = max(
                upper_bounds[left, column], upper_bounds[right, column]
            )


@jit_inline_llvm
def compute_min_rdist(tree: KDTree, node: int, point: Float64Array) -> float:
    """Compute the smallest squared distance from `point` to the box of `node`."""
    total = 0.0
    for column in range(len(point)):
        below = tree.lower_bounds[node, column] - point[column]
        above = point[column] - tree.upper_bounds[node, column]
        difference = max(max(below, above), 0.0)
        total += difference * difference
    return total


@jit_inline_llvm
def compute_max_rdist(tree: KDTree, node: int, point: Float64Array) -> float:
    """Compute the largest squared distance from `point` to the box of `node`."""
    total = 0.0
    for column in range(len(point)):
        to_upper = tree.upper_bounds[node, column] - point[column]
        to_lower = point[column] - tree.lower_bounds[node, column]
        difference = max(to_upper, to_lower)
        total += difference * difference
    return total


@jit_inline_llvm
def compute_chunk_rdist(chunk: Float64Array, point: Float64Array) -> Vector:
    """Compute the squared distances from `point` to the rows of a chunk.

    With fewer than `FLOAT64_LANE_COUNT` columns, these equal `compute_rdist` bit for bit.
    """
    sums = zeros(chunk, FIXED_VECTOR_BYTES)
    for column in range(len(point)):
        differences = load(chunk[column], 0, FIXED_VECTOR_BYTES) - point[column]
        sums = sums + differences * differences
    return sums


@jit_inline_llvm
def skip_subtree(node: int) -> int:
    """Return the node after the subtree of `node` in depth-first order, or `ROOT` at the end."""
    return (node + 1) >> count_trailing_zeros(node + 1)


@jit_inline_llvm
def find_leaf_argmax(tree: KDTree, slot_values: Float64Array, leaf: int) -> tuple[float, int]:
    """Find the largest value in a nonempty leaf, and the lowest row that attains it."""
    start = tree.leaf_offsets[leaf] * FLOAT64_LANE_COUNT
    stop = tree.leaf_offsets[leaf + 1] * FLOAT64_LANE_COUNT
    maxima = load(slot_values, start, FIXED_VECTOR_BYTES)
    for slot in range(start + FLOAT64_LANE_COUNT, stop, FLOAT64_LANE_COUNT):
        maxima = maximum(maxima, load(slot_values, slot, FIXED_VECTOR_BYTES))
    max_value = reduce_max(maxima)
    matches = compare_le_mask(max_value, load(slot_values, start, FIXED_VECTOR_BYTES))
    while not matches:
        start += FLOAT64_LANE_COUNT
        matches = compare_le_mask(max_value, load(slot_values, start, FIXED_VECTOR_BYTES))
    return max_value, tree.slot_to_row[start + count_trailing_zeros(matches)]
