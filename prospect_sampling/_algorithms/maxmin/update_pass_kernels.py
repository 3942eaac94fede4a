"""Lazy updates of the rdist from each row to its nearest center. See `batched` for the method."""

from typing import NamedTuple

import numpy as np

from ..._base.array_types import (
    CACHE_LINE_BYTES,
    Array,
    BoolArray,
    Float32Array,
    Float64Array,
    Int64Array,
)
from ..._base.jit import jit_inline_llvm, jit_kernel
from ..._base.simd import prefetch_element, store
from ..._blocks.kernels import RowView, read_row
from ..._distances.kernels import KernelMetric
from ..._spatial.sketch_kernels import PANEL_WIDTH, ROWS_PER_TILE
from .candidate_kernels import (
    FIRST_LANE,
    CenterArrays,
    compute_center_upper_bound,
    evaluate_candidates,
    find_candidate,
    find_min_bound,
    has_several_candidates,
    pad_bounds,
)

#: Rows whose bounds are computed before any exact distance, while their values are prefetched.
ROWS_PER_BATCH = 2 * ROWS_PER_TILE
#: The processor's own prefetcher loads the rest of a longer row.
_MAX_PREFETCH_BYTES = 2048


class Assignments(NamedTuple):
    """For each row, the nearest of the first `update_counts` centers, and the rdist to it.

    Where bounds alone have identified that center, the exact rdist is deferred: `rdist` is then an
    upper bound on it, and `lower_bounds` a scaled lower bound. Otherwise `lower_bounds` is inf.
    """

    center_indices: Int64Array
    rdist: Float64Array
    lower_bounds: Float32Array
    update_counts: Int64Array


class SketchedRows(NamedTuple):
    """Rows with their sketches, and their indices in the metric space."""

    rows: RowView  # (n, p)
    sketch: Float32Array  # (n, sketch_length)
    row_indices: Int64Array  # (n,)


class Workspace(NamedTuple):
    """Scratch memory for one thread, and for each row of a batch.

    Row i must be compared with `counts[i]` centers from `starts[i]`. Their bounds begin at
    ``bounds[i, lanes[i]]``, and `candidates[i]` is the first to evaluate, or else `counts[i]`.
    """

    row_buffer: Float64Array  # (p,)
    bounds: Float32Array  # (ROWS_PER_BATCH, >= the length of a chunk + 2 * PANEL_WIDTH)
    starts: Int64Array  # (ROWS_PER_BATCH,), as are the others
    counts: Int64Array
    lanes: Int64Array
    candidates: Int64Array


@jit_inline_llvm
def _prefetch_row(row: Array) -> None:
    """Start loading a row into the cache, if it is contiguous."""
    if row.strides[0] == row.itemsize:
        stop = min(len(row), _MAX_PREFETCH_BYTES // row.itemsize)
        for column in range(0, stop, CACHE_LINE_BYTES // row.itemsize):
            prefetch_element(row, column)


@jit_inline_llvm
def _compute_batch_bounds(
    metric: KernelMetric,  # IN
    sketch: Float32Array,  # IN (n, sketch_length)
    batch: Int64Array,  # IN (<= ROWS_PER_BATCH,), indices into `sketch`
    panels: Float32Array,  # IN
    stop: int,
    workspace: Workspace,  # IN: `starts` and `counts`; OUT: `bounds` and `lanes`
) -> None:
    """Bound the rdist from each row of `batch` to its centers, which all precede `stop`."""
    _, bounds, starts, counts, lanes, _ = workspace
    last = len(batch) - 1
    for a in range(0, len(batch), ROWS_PER_TILE):
        b = min(a + 1, last)
        c = min(a + 2, last)
        d = min(a + 3, last)
        sketch_a = sketch[batch[a]]
        sketch_b = sketch[batch[b]]
        sketch_c = sketch[batch[c]]
        sketch_d = sketch[batch[d]]
        first_panel = min(starts[a], starts[b], starts[c], starts[d]) // PANEL_WIDTH
        lane = 0
        for panel in range(first_panel, (stop - 1) // PANEL_WIDTH + 1):
            tile = metric.compute_bounds(sketch_a, sketch_b, sketch_c, sketch_d, panels[panel])
            store(bounds[a], lane, tile[0])
            store(bounds[a + 1], lane, tile[1])
            store(bounds[a + 2], lane, tile[2])
            store(bounds[a + 3], lane, tile[3])
            lane += PANEL_WIDTH
        for index in range(a, d + 1):
            lanes[index] = starts[index] - first_panel * PANEL_WIDTH
            pad_bounds(bounds[index], lanes[index] + counts[index])


@jit_inline_llvm
def _assign_by_bounds(
    metric: KernelMetric,  # IN
    sketch: Float32Array,  # IN (sketch_length,)
    row: int,
    centers: CenterArrays,  # IN
    start: int,
    count: int,
    bounds: Float32Array,  # IN, for the `count` centers from `start`
    assignments: Assignments,  # INOUT
) -> int:
    """Update a row if bounds suffice, and return `count`. Otherwise return the best candidate."""
    center_indices, rdist, lower_bounds, _ = assignments
    scaled_rdist = rdist[row] * metric.rdist_scale
    min_bound = find_min_bound(bounds, count)
    if count == 0 or min_bound > np.float32(scaled_rdist):
        return count
    candidate = find_candidate(bounds, FIRST_LANE, count, min_bound)
    center = start + candidate
    upper_bound = compute_center_upper_bound(metric, sketch, centers, center, min_bound)
    if upper_bound >= min(lower_bounds[row], scaled_rdist):
        return candidate
    if has_several_candidates(bounds, count, upper_bound):
        return candidate
    center_indices[row] = centers.first_index + center
    rdist[row] = upper_bound / metric.rdist_scale
    lower_bounds[row] = min_bound
    return count


@jit_inline_llvm
def _compute_deferred_rdist(
    metric: KernelMetric,  # IN
    values: Float64Array,  # IN (p,)
    row_index: int,
    row: int,
    centers: CenterArrays,  # IN
    assignments: Assignments,  # INOUT
) -> None:
    """Replace the bounds on a row's rdist to its nearest center by the exact value."""
    center = assignments.center_indices[row] - centers.first_index
    assignments.rdist[row] = metric.compute_exact_rdist(
        values, centers.points[center], row_index, centers.row_indices[center]
    )
    assignments.lower_bounds[row] = np.inf


@jit_inline_llvm
def _update_batch(
    metric: KernelMetric,  # IN
    rows: SketchedRows,  # IN (n, p)
    batch: Int64Array,  # IN (<= ROWS_PER_BATCH,), indices into `rows`
    centers: CenterArrays,  # IN
    assignments: Assignments,  # INOUT (n,)
    workspace: Workspace,  # INOUT, after `_compute_batch_bounds`
) -> None:
    """Assign each row of `batch` to the nearest of its centers, if that beats its current one."""
    center_indices, rdist, lower_bounds, _ = assignments
    row_buffer, bounds, starts, counts, lanes, candidates = workspace
    for index in range(len(batch)):
        row = batch[index]
        candidates[index] = _assign_by_bounds(
            metric,
            rows.sketch[row],
            row,
            centers,
            starts[index],
            counts[index],
            bounds[index][lanes[index] :],
            assignments,
        )
        if candidates[index] < counts[index]:
            _prefetch_row(rows.rows.values[rows.rows.row_indices[row]])

    for index in range(len(batch)):
        if candidates[index] == counts[index]:
            continue
        row = batch[index]
        row_index = rows.row_indices[row]
        values = read_row(rows.rows, row, row_buffer)
        center_index, new_rdist = evaluate_candidates(
            metric,
            values,
            row_index,
            centers,
            starts[index],
            counts[index],
            bounds[index][lanes[index] :],
            candidates[index],
            center_indices[row],
            rdist[row],
        )
        if not new_rdist < rdist[row]:
            continue
        if new_rdist * metric.rdist_scale >= lower_bounds[row]:  # It beats only an upper bound.
            _compute_deferred_rdist(metric, values, row_index, row, centers, assignments)
        if new_rdist < rdist[row]:
            center_indices[row] = center_index
            rdist[row] = new_rdist
            lower_bounds[row] = np.inf


@jit_kernel
def find_active_rows(
    assignments: Assignments,  # IN (n,)
    is_selected: BoolArray,  # IN (n,)
    min_rdist: float,
    active_rows: Int64Array,  # OUT (n,)
) -> int:
    """List the unselected rows whose rdist reaches `min_rdist`, and return their number."""
    count = 0
    for row in range(len(active_rows)):
        active_rows[count] = row
        count += (assignments.rdist[row] >= min_rdist) & (not is_selected[row])
    return count


@jit_kernel
def update_assignments(
    metric: KernelMetric,  # IN
    rows: SketchedRows,  # IN (n, p)
    centers: CenterArrays,  # IN
    chunk_offsets: Int64Array,  # IN (chunk_count + 1,), into `centers`
    chunk_pruning_rdist: Float64Array,  # IN (chunk_count,)
    center_limits: Int64Array,  # IN (n,) or empty: row i sees only the centers below its limit
    min_rdist: float,
    assignments: Assignments,  # INOUT (n,)
    active_rows: Int64Array,  # INOUT (m,)
    pending_rows: Int64Array,  # OUT (m,), scratch
    workspace: Workspace,  # OUT, scratch
) -> int:
    """Update each active row with chunk after chunk of centers, until it is below `min_rdist`.

    The rows that are not below it at the end have their exact rdist. They are moved to the front of
    `active_rows`, in order, and their number is returned. A row within a chunk's pruning rdist of
    its center cannot move to that chunk, and skips it.
    """
    _, rdist, lower_bounds, update_counts = assignments
    active_count = len(active_rows)
    for chunk in range(len(chunk_pruning_rdist)):
        stop = chunk_offsets[chunk + 1]
        kept_count = 0
        pending_count = 0
        for index in range(active_count):
            row = active_rows[index]
            active_rows[kept_count] = row
            is_active = rdist[row] >= min_rdist
            kept_count += is_active
            is_stale = update_counts[row] < centers.first_index + stop
            pending_rows[pending_count] = row
            pending_count += is_active & is_stale & (rdist[row] >= chunk_pruning_rdist[chunk])
        active_count = kept_count

        for batch_start in range(0, pending_count, ROWS_PER_BATCH):
            batch_stop = min(batch_start + ROWS_PER_BATCH, pending_count)
            for index in range(batch_stop, min(batch_stop + ROWS_PER_BATCH, pending_count)):
                _prefetch_row(rows.sketch[pending_rows[index]])
            batch = pending_rows[batch_start:batch_stop]
            for index in range(len(batch)):
                row = batch[index]
                start = max(update_counts[row] - centers.first_index, chunk_offsets[chunk])
                row_stop = stop
                if len(center_limits):
                    row_stop = min(stop, center_limits[row] - centers.first_index)
                workspace.starts[index] = start
                workspace.counts[index] = max(row_stop - start, 0)
                update_counts[row] = centers.first_index + stop
            _compute_batch_bounds(metric, rows.sketch, batch, centers.panels, stop, workspace)
            _update_batch(metric, rows, batch, centers, assignments, workspace)

    kept_count = 0
    for index in range(active_count):
        row = active_rows[index]
        if rdist[row] >= min_rdist and lower_bounds[row] < np.inf:
            values = read_row(rows.rows, row, workspace.row_buffer)
            _compute_deferred_rdist(
                metric, values, rows.row_indices[row], row, centers, assignments
            )
        active_rows[kept_count] = row
        kept_count += rdist[row] >= min_rdist
    return kept_count
