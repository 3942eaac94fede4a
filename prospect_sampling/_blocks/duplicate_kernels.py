"""Kernels that find equal rows by hashing their bits."""

import numpy as np

from .._base.array_types import BoolArray, Float64Array, Int64Array
from .._base.jit import jit_inline_llvm, jit_kernel
from .kernels import RowView, read_row

#: 2**64 divided by the golden ratio: an odd multiplier with irregular bits.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF_WORD_BITS = np.uint64(32)


@jit_inline_llvm
def _mix_bits(word: np.uint64) -> np.uint64:
    return (word ^ (word >> _HALF_WORD_BITS)) * _MULTIPLIER


@jit_kernel
def hash_rows(
    rows: RowView,  # IN (n, p)
    row_buffer: Float64Array,  # OUT (p,), scratch
    hashes: Int64Array,  # OUT (n,)
) -> None:
    """Compute a 64-bit hash of each row. The columns' terms are independent, for throughput."""
    for index in range(len(hashes)):
        row = read_row(rows, index, row_buffer)
        total = np.uint64(0)
        for column in range(len(row)):
            bits = np.float64(row[column] + 0.0).view(np.uint64)  # Adding 0.0 makes -0.0 positive.
            total += _mix_bits(_mix_bits(_mix_bits(bits) + np.uint64(column)))
        hashes[index] = np.int64(total >> np.uint64(1))


@jit_inline_llvm
def _are_equal(first: Float64Array, second: Float64Array) -> bool:
    difference_count = 0
    for column in range(len(first)):
        difference_count += first[column] != second[column]
    return difference_count == 0


@jit_kernel
def mark_duplicate_rows(
    rows: RowView,  # IN (n, p)
    hashes: Int64Array,  # IN (n,)
    order: Int64Array,  # IN (n,), the stable sort order of hashes
    row_buffers: Float64Array,  # OUT (2, p), scratch
    is_duplicate: BoolArray,  # INOUT (n,), initially False
) -> None:
    """Mark each row that equals an earlier row, comparing only rows with equal hashes."""
    run_start = 0
    for rank in range(1, len(order)):
        index = order[rank]
        if hashes[index] != hashes[order[run_start]]:
            run_start = rank
            continue
        row = read_row(rows, index, row_buffers[0])
        for earlier_rank in range(run_start, rank):
            if _are_equal(row, read_row(rows, order[earlier_rank], row_buffers[1])):
                is_duplicate[index] = True
                break
