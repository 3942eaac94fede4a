"""Detection of duplicate rows."""

import numpy as np

from .._base.array_types import BoolArray
from .._base.parallel import thread_map
from .._base.slicing import partition_work
from .duplicate_kernels import hash_rows, mark_duplicate_rows
from .kernels import RowView
from .row_view import allocate_row_buffer, subset_rows


def find_duplicate_rows(rows: RowView) -> BoolArray:
    """Return the mask of rows that equal an earlier row, in O(n p + n log n) time."""
    hashes = np.empty(len(rows.row_indices), np.int64)

    def hash_part(part: slice) -> None:
        hash_rows(subset_rows(rows, part), allocate_row_buffer(rows), hashes[part])

    thread_map(hash_part, partition_work(len(hashes), rows.column_count))
    order = np.argsort(hashes, kind="stable")
    row_buffers = np.empty((2, rows.column_count))
    is_duplicate = np.zeros(len(hashes), bool)
    mark_duplicate_rows(rows, hashes, order, row_buffers, is_duplicate)
    return is_duplicate
