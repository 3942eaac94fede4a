"""The kernels of PCA and whitening.

Each copies a batch of rows to a buffer that fits the L2 cache, and multiplies it by one panel at a
time. While they multiply a batch, the first two prefetch the next. Otherwise reading and arithmetic
would alternate, and they take about equally long.
"""

from typing import NamedTuple

from .._base.array_types import Array, Float64Array, Int64Array
from .._base.jit import jit_internal, jit_kernel
from .._base.simd import load, multiply_add, store
from .._blocks.kernels import RowTransform, transform_row
from .panel_product_kernels import PANEL_WIDTH, TILE_HEIGHT, add_panel_product

#: A vector size that divides the width of a panel on every host.
_VECTOR_BYTES = 32
_LANE_COUNT = _VECTOR_BYTES // 8


class RowAddresses(NamedTuple):
    """The address of the first row of a matrix, and the bytes per row. Used only to prefetch."""

    base: int
    stride: int


@jit_internal
def _read_batch(
    values: Array,  # IN (any, p)
    row_indices: Int64Array,  # IN (n,)
    transform: RowTransform,  # IN
    start: int,
    batch: Float64Array,  # OUT (batch_size, >= p)
) -> int:
    """Copy as many rows from `start` on as fit into `batch`, and return their count."""
    count = len(row_indices) - start
    if count > len(batch):
        count = len(batch)
    for index in range(count):
        transform_row(values[row_indices[start + index]], transform, batch[index])
    return count


@jit_internal
def _project_batch(
    batch: Float64Array,  # IN (batch_size, >= p)
    panel: Float64Array,  # IN (p, PANEL_WIDTH)
    scores: Float64Array,  # OUT (batch_size, PANEL_WIDTH)
    prefetch_range: tuple[int, int],
) -> None:
    for index in range(len(scores)):
        for lane in range(PANEL_WIDTH):
            scores[index, lane] = 0.0
    add_panel_product(batch, 0, len(batch), panel, len(panel), scores, prefetch_range)


@jit_kernel
def compute_projections(
    values: Array,  # IN (any, p)
    row_indices: Int64Array,  # IN (n,)
    transform: RowTransform,  # IN
    addresses: RowAddresses,
    panels: Float64Array,  # IN (panel_count, p, PANEL_WIDTH), the packed directions
    batch: Float64Array,  # OUT (batch_size, >= p), scratch
    scores: Float64Array,  # OUT (batch_size, PANEL_WIDTH), scratch
    out: Float64Array,  # OUT (n, direction_count)
) -> None:
    """Compute ``X @ directions.T`` for the transformed rows X."""
    prefetch_bytes = len(batch) * addresses.stride // len(panels)
    for start in range(0, len(row_indices), len(batch)):
        count = _read_batch(values, row_indices, transform, start, batch)
        address = addresses.base + (row_indices[start + count - 1] + 1) * addresses.stride
        for panel_index in range(len(panels)):
            _project_batch(batch, panels[panel_index], scores, (address, prefetch_bytes))
            address += prefetch_bytes
            first_column = panel_index * PANEL_WIDTH
            lane_count = out.shape[1] - first_column
            if lane_count > PANEL_WIDTH:
                lane_count = PANEL_WIDTH
            for lane in range(lane_count):
                for index in range(count):
                    out[start + index, first_column + lane] = scores[index, lane]


@jit_kernel
def accumulate_gram_product(
    values: Array,  # IN (any, p)
    row_indices: Int64Array,  # IN (n,)
    transform: RowTransform,  # IN
    addresses: RowAddresses,
    panels: Float64Array,  # IN (panel_count, p, PANEL_WIDTH), the packed vectors
    batch: Float64Array,  # INOUT (batch_size, >= padded_p), scratch, zero after column p
    scores: Float64Array,  # OUT (batch_size, PANEL_WIDTH), scratch
    out: Float64Array,  # INOUT (panel_count, padded_p, PANEL_WIDTH)
) -> None:
    """Add ``X.T @ (X @ vectors.T)`` to `out`, reading each transformed row of X once."""
    prefetch_bytes = len(batch) * addresses.stride // (2 * len(panels))
    for start in range(0, len(row_indices), len(batch)):
        count = _read_batch(values, row_indices, transform, start, batch)
        address = addresses.base + (row_indices[start + count - 1] + 1) * addresses.stride
        for panel_index in range(len(panels)):
            _project_batch(batch, panels[panel_index], scores, (address, prefetch_bytes))
            address += prefetch_bytes
            sums = out[panel_index]
            add_panel_product(batch.T, 0, len(sums), scores, count, sums, (address, prefetch_bytes))
            address += prefetch_bytes


@jit_kernel
def accumulate_gram(
    values: Array,  # IN (any, p)
    row_indices: Int64Array,  # IN (n,)
    transform: RowTransform,  # IN
    first_panel: int,
    panel_step: int,
    row_buffer: Float64Array,  # INOUT (padded_p,), scratch, zero after column p
    panels: Float64Array,  # OUT (padded_p / PANEL_WIDTH, batch_size, PANEL_WIDTH), scratch
    out: Float64Array,  # INOUT (padded_p, padded_p)
) -> None:
    """Add ``X.T @ X`` to the lower triangle of `out`, in every `panel_step`-th panel of columns."""
    panel_count, batch_size, _ = panels.shape
    count = 0
    for index in range(len(row_indices)):
        transform_row(values[row_indices[index]], transform, row_buffer)
        for panel_index in range(panel_count):
            for lane in range(PANEL_WIDTH):
                panels[panel_index, count, lane] = row_buffer[panel_index * PANEL_WIDTH + lane]
        count += 1
        if count < batch_size and index + 1 < len(row_indices):
            continue
        for right in range(first_panel, panel_count, panel_step):
            for left in range(right, panel_count):
                sums = out[left * PANEL_WIDTH :, right * PANEL_WIDTH :]
                add_panel_product(panels[left].T, 0, PANEL_WIDTH, panels[right], count, sums, None)
        count = 0


@jit_kernel
def substitute_forward(
    lower: Float64Array,  # IN (padded_p, padded_p), lower triangular
    panel: Float64Array,  # INOUT (padded_p, PANEL_WIDTH), scratch, initially zero
    rows: Float64Array,  # INOUT (n, p)
) -> None:
    """Replace each row x of `rows` by the solution z of ``lower @ z = x``.

    Each row occupies one lane of `panel`. Solved elements are stored negated, so that subtracting
    their contributions is an addition.
    """
    for start in range(0, len(rows), PANEL_WIDTH):
        count = len(rows) - start
        if count > PANEL_WIDTH:
            count = PANEL_WIDTH
        for column in range(rows.shape[1]):
            for lane in range(count):
                panel[column, lane] = rows[start + lane, column]
        for first in range(0, len(lower), TILE_HEIGHT):
            add_panel_product(lower, first, first + TILE_HEIGHT, panel, first, panel, None)
            for column in range(first, first + TILE_HEIGHT):
                factor = -1 / lower[column, column]
                for lane in range(0, PANEL_WIDTH, _LANE_COUNT):
                    total = load(panel[column], lane, _VECTOR_BYTES)
                    for solved in range(first, column):
                        solution = load(panel[solved], lane, _VECTOR_BYTES)
                        total = multiply_add(lower[column, solved], solution, total)
                    store(panel[column], lane, total * factor)
        for lane in range(count):
            for column in range(rows.shape[1]):
                rows[start + lane, column] = -panel[column, lane]
