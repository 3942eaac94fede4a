"""Scans over the Voronoi cells of a selection."""

from ..._base.array_types import Float64Array, Int64Array
from ..._base.jit import jit_kernel


@jit_kernel
def compute_cell_radii(
    distances: Float64Array,  # IN (n,), from each row to its center
    center_indices: Int64Array,  # IN (n,)
    cell_radii: Float64Array,  # INOUT (center_count,), zeros on entry
) -> int:
    """Find the largest distance in each cell. Returns the lowest row with the largest of all."""
    farthest_row = 0
    for row_index in range(len(distances)):
        cell = center_indices[row_index]
        cell_radii[cell] = max(cell_radii[cell], distances[row_index])
        if distances[row_index] > distances[farthest_row]:
            farthest_row = row_index
    return farthest_row


@jit_kernel
def find_rows_to_update(
    distances: Float64Array,  # IN (n,), from each row to its center
    center_indices: Int64Array,  # IN (n,)
    pruning_radii: Float64Array,  # IN (center_count,)
    row_indices: Int64Array,  # OUT (n,)
) -> int:
    """List the rows that lie beyond the pruning radius of their cell. Returns their number."""
    count = 0
    for row_index in range(len(distances)):
        row_indices[count] = row_index
        count += distances[row_index] > pruning_radii[center_indices[row_index]]
    return count
