"""The passes over a `BlockMatrix` that PCA and whitening are made of.

Each block function takes and returns plain matrices, and packs its panels itself, because it may
run on a Dask worker with another SIMD width.
"""

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from .._base import tuning
from .._base.array_types import CACHE_LINE_LENGTH, Float64Array, allocate_aligned_zeros
from .._base.parallel import THREAD_COUNT, thread_map
from .._base.slicing import make_batches, partition_work, round_up
from .._blocks.block_matrix import Block, BlockMatrix
from .._blocks.kernels import RowView
from .._blocks.row_view import get_transform, materialize_rows, subset_rows
from .matmul import multiply_packed, pack_panels, use_serial_blas
from .panel_product_kernels import PANEL_WIDTH, TILE_HEIGHT
from .pca_kernels import (
    RowAddresses,
    accumulate_gram,
    accumulate_gram_product,
    compute_projections,
    substitute_forward,
)

_STAGE = "PCA"
_PANEL_BYTES = PANEL_WIDTH * 8


def project_rows(
    matrix: BlockMatrix, directions: Float64Array, weights: Float64Array | None = None
) -> Float64Array:
    """Compute ``X @ (weights * directions.T)``. Equal rows of X give exactly equal rows."""
    if not matrix.is_distributed:  # Any partition gives the same result, and this one is finer.
        matrix = matrix.with_fixed_partition()
    task = functools.partial(_project_block, directions=directions, weights=weights)
    return matrix.concatenate_blocks("projecting", task, len(directions))


def compute_projection_residuals(matrix: BlockMatrix, basis: Float64Array) -> Float64Array:
    """Compute the squared distance from each row to the span of the orthonormal rows `basis`."""
    task = functools.partial(_compute_block_residuals, basis=basis)
    return matrix.concatenate_blocks("projecting", task)


def multiply_gram(matrix: BlockMatrix, vectors: Float64Array) -> Float64Array:
    """Compute ``(vectors @ X.T) @ X`` in one pass, without forming the Gram matrix."""
    task = functools.partial(_multiply_block_gram, vectors=vectors)
    return matrix.with_fixed_partition(len(vectors)).reduce_blocks(_STAGE, task, operator.add)


def compute_gram(matrix: BlockMatrix) -> Float64Array:
    """Compute the lower triangle of ``X.T @ X``. The rest of the result is undefined."""
    matrix = matrix.with_fixed_partition(matrix.column_count)
    if matrix.is_distributed:  # Dask may repeat a merge, so it must not modify its arguments.
        return matrix.reduce_blocks(_STAGE, _compute_block_gram, operator.add)
    is_small = matrix.column_count**2 <= tuning.MAX_PENDING_RESULT_ELEMENTS
    if is_small and len(matrix.blocks) >= THREAD_COUNT.get():
        return matrix.reduce_blocks(_STAGE, _compute_block_gram, operator.iadd)
    # The threads share the panels of one block at a time, so they need no result each.
    return functools.reduce(operator.iadd, map(_compute_block_gram, matrix.iter_blocks(_STAGE)))


def compute_r_factor(matrix: BlockMatrix) -> Float64Array:
    """Compute a matrix R with few rows and ``R.T @ R == X.T @ X``, by a tall-skinny QR."""
    matrix = matrix.with_fixed_partition(matrix.column_count)
    size = max(matrix.row_count, matrix.column_count)
    if matrix.is_distributed:  # The limit must be set in the worker's process.
        task = functools.partial(_call_with_serial_blas, size, _compute_block_r_factor)
        merge = functools.partial(_call_with_serial_blas, size, _merge_r_factors)
        return matrix.reduce_blocks(_STAGE, task, merge)
    with use_serial_blas(size):
        return matrix.reduce_blocks(_STAGE, _compute_block_r_factor, _merge_r_factors)


def solve_rows_in_place(lower: Float64Array, *row_arrays: Float64Array) -> None:
    """Replace each row x of the C-ordered `row_arrays` by the solution z of ``lower @ z = x``."""
    size = len(lower)
    padded_size = round_up(size, TILE_HEIGHT)
    if padded_size > size:
        lower = np.pad(lower, (0, padded_size - size))
        np.fill_diagonal(lower[size:, size:], 1)
    row_cost = size + size**2 // tuning.MULTIPLICATIONS_PER_ELEMENT
    parts = [rows[part] for rows in row_arrays for part in partition_work(len(rows), row_cost)]

    def solve_part(rows: Float64Array) -> None:
        substitute_forward(lower, allocate_aligned_zeros((padded_size, PANEL_WIDTH)), rows)

    if len(parts) > len(row_arrays):
        thread_map(solve_part, parts)
    else:
        for rows in parts:
            solve_part(rows)


def _allocate_buffers(rows: RowView) -> tuple[Float64Array, Float64Array]:
    """Allocate the scratch arrays for a batch of `rows`, and for its scores on one panel."""
    batch_size = max(
        tuning.PRODUCT_BATCH_ELEMENTS // rows.column_count, tuning.MIN_PRODUCT_BATCH_ROWS
    )
    batch_size = min(batch_size, tuning.MAX_PRODUCT_BATCH_ROWS, len(rows.row_indices))
    batch_size = round_up(batch_size, TILE_HEIGHT)
    # An odd number of cache lines per row spreads a column over all cache sets.
    line_count = math.ceil(rows.column_count / CACHE_LINE_LENGTH) | 1
    batch = allocate_aligned_zeros((batch_size, line_count * CACHE_LINE_LENGTH))
    return batch, allocate_aligned_zeros((batch_size, PANEL_WIDTH))


def _get_row_addresses(rows: RowView) -> RowAddresses:
    """Locate the rows for prefetching, which is disabled unless they are nearly contiguous."""
    stride = rows.values.strides[0]
    is_contiguous = 0 < stride <= 2 * rows.column_count * rows.values.itemsize
    return RowAddresses(rows.values.ctypes.data, stride if is_contiguous else 0)


def _project_block(
    block: Block, directions: Float64Array, weights: Float64Array | None = None
) -> Float64Array:
    rows = block.rows
    batch, scores = _allocate_buffers(rows)
    transform = get_transform(rows)
    addresses = _get_row_addresses(rows)
    part_size = round_up(tuning.PROJECTION_BATCH_ELEMENTS // rows.column_count + 1, PANEL_WIDTH)
    results = []
    for part in make_batches(len(directions), part_size):
        weighted = directions[part] if weights is None else directions[part] * weights[part, None]
        panels = pack_panels(weighted, _PANEL_BYTES)
        out = np.empty((block.size, len(weighted)))
        compute_projections(
            rows.values, rows.row_indices, transform, addresses, panels, batch, scores, out
        )
        results.append(out)
    return results[0] if len(results) == 1 else np.hstack(results)


def _compute_block_residuals(block: Block, basis: Float64Array) -> Float64Array:
    column_count = block.rows.column_count
    scores = _project_block(block, basis)
    panels = pack_panels(basis.T)
    out = np.empty(block.size)
    for part in make_batches(block.size, tuning.COPY_BATCH_ELEMENTS // column_count):
        residuals = materialize_rows(subset_rows(block.rows, part))
        residuals -= multiply_packed(scores[part], panels)[:, :column_count]
        out[part] = np.square(residuals).sum(axis=1)
    return out


def _multiply_block_gram(block: Block, vectors: Float64Array) -> Float64Array:
    rows = block.rows
    panels = pack_panels(vectors, _PANEL_BYTES)
    batch, scores = _allocate_buffers(rows)
    padded_count = round_up(rows.column_count, TILE_HEIGHT)
    out = allocate_aligned_zeros((len(panels), padded_count, PANEL_WIDTH))
    transform = get_transform(rows)
    addresses = _get_row_addresses(rows)
    accumulate_gram_product(
        rows.values, rows.row_indices, transform, addresses, panels, batch, scores, out
    )
    unpacked = out.transpose(0, 2, 1).reshape(-1, padded_count)
    return unpacked[: len(vectors), : rows.column_count]


def _compute_block_gram(block: Block) -> Float64Array:
    rows = block.rows
    column_count = rows.column_count
    padded_count = round_up(column_count, PANEL_WIDTH)
    panel_count = padded_count // PANEL_WIDTH
    out = allocate_aligned_zeros((padded_count, padded_count))
    batch_size = min(tuning.GRAM_BATCH_ROWS, block.size)
    transform = get_transform(rows)
    part_count = max(1, min(THREAD_COUNT.get(), column_count // tuning.MIN_GRAM_COLUMNS_PER_THREAD))

    def accumulate_part(part_index: int) -> None:
        row_buffer = np.zeros(padded_count)
        panels = allocate_aligned_zeros((panel_count, batch_size, PANEL_WIDTH))
        accumulate_gram(
            rows.values,
            rows.row_indices,
            transform,
            part_index,
            part_count,
            row_buffer,
            panels,
            out,
        )

    thread_map(accumulate_part, range(part_count))
    return out[:column_count, :column_count]


def _call_with_serial_blas(
    size: int, function: Callable[..., Float64Array], *arguments: object
) -> Float64Array:
    with use_serial_blas(size):
        return function(*arguments)


def _compute_block_r_factor(block: Block) -> Float64Array:
    values = materialize_rows(block.rows)
    if block.size <= tuning.MIN_QR_ASPECT_RATIO * block.rows.column_count:
        return values
    return np.asarray(np.linalg.qr(values, mode="r"))


def _merge_r_factors(first: Float64Array, second: Float64Array) -> Float64Array:
    return np.asarray(np.linalg.qr(np.vstack([first, second]), mode="r"))
