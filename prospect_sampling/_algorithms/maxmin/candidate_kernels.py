"""Finding a row's nearest center among consecutive ones, from the lower bounds on their rdist.

Each function takes the `bounds` of `count` centers. They must be followed by a panel of infinities,
which `pad_bounds` writes, because vector loads read beyond the last one.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._base.array_types import Float32Array, Float64Array, Int64Array
from ..._base.jit import jit_inline_llvm
from ..._base.simd import (
    NATIVE_VECTOR_BYTES,
    compare_le_mask,
    count_set_bits,
    count_trailing_zeros,
    load,
    minimum,
    reduce_min,
    store,
    zeros,
)
from ..._distances.kernels import KernelMetric
from ..._spatial.sketch_kernels import MAX_FINITE_BOUND, PANEL_WIDTH

#: Not the literal 0, for which numba would compile `find_candidate` a second time.
FIRST_LANE: Any = np.int64(0)


class CenterArrays(NamedTuple):
    """Consecutive centers, from center index `first_index`, and capacity for more."""

    first_index: int
    points: Float64Array  # (capacity, p)
    row_indices: Int64Array  # (capacity,)
    panels: Float32Array  # (ceil(capacity / PANEL_WIDTH), sketch_length, PANEL_WIDTH)


@jit_inline_llvm
def pad_bounds(bounds: Float32Array, count: int) -> None:
    """Write a panel of infinities after the first `count` bounds."""
    store(bounds, count, zeros(bounds, NATIVE_VECTOR_BYTES) + np.inf)


@jit_inline_llvm
def find_min_bound(bounds: Float32Array, count: int) -> float:
    """Find the smallest bound, as float64."""
    minima = load(bounds, 0, NATIVE_VECTOR_BYTES)
    lane = PANEL_WIDTH
    while lane < count:
        minima = minimum(minima, load(bounds, lane, NATIVE_VECTOR_BYTES))
        lane += PANEL_WIDTH
    return reduce_min(minima) + 0.0  # numba's `float` would keep float32.


@jit_inline_llvm
def find_candidate(bounds: Float32Array, start: int, count: int, threshold: float) -> int:
    """Find the first bound that is at most `threshold`, from the panel of `start`, else `count`."""
    lane = start & -PANEL_WIDTH
    while lane < count:
        hits = compare_le_mask(load(bounds, lane, NATIVE_VECTOR_BYTES), threshold)
        if hits:
            return lane + count_trailing_zeros(hits)
        lane += PANEL_WIDTH
    return count


@jit_inline_llvm
def has_several_candidates(bounds: Float32Array, count: int, threshold: float) -> bool:
    """Check whether more than one bound is at most `threshold`."""
    candidate_count = 0
    lane = 0
    while lane < count and candidate_count < 2:
        hits = compare_le_mask(load(bounds, lane, NATIVE_VECTOR_BYTES), threshold)
        candidate_count += count_set_bits(hits)
        lane += PANEL_WIDTH
    return candidate_count > 1


@jit_inline_llvm
def compute_center_upper_bound(
    metric: KernelMetric,  # IN
    sketch: Float32Array,  # IN (sketch_length,)
    centers: CenterArrays,  # IN
    center: int,
    lower_bound: float,
) -> float:
    """Convert the lower bound from a sketched row to a center into a scaled upper bound."""
    center_sketch = centers.panels[center // PANEL_WIDTH, :, center % PANEL_WIDTH]
    return metric.compute_upper_bound(lower_bound, sketch, center_sketch)


@jit_inline_llvm
def evaluate_candidates(
    metric: KernelMetric,  # IN
    row: Float64Array,  # IN (p,)
    row_index: int,
    centers: CenterArrays,  # IN
    start: int,
    count: int,
    bounds: Float32Array,  # INOUT, for the `count` centers from `start`
    first_candidate: int,
    center_index: int,
    rdist: float,
) -> tuple[int, float]:
    """Improve a row's nearest center and rdist with `first_candidate`, and all that may then win.

    A center is skipped only if its lower bound exceeds the row's rdist, so it is strictly farther.
    `first_candidate` has the smallest bound, so its exact rdist usually excludes all the others.
    """
    candidate = first_candidate
    search_start = FIRST_LANE
    while candidate < count:
        bounds[candidate] = np.inf
        center = start + candidate
        point_index = centers.row_indices[center]
        new_rdist = metric.compute_exact_rdist(row, centers.points[center], row_index, point_index)
        wins_tie = new_rdist == rdist and centers.first_index + center < center_index
        if new_rdist < rdist or wins_tie:
            rdist = new_rdist
            center_index = centers.first_index + center
        threshold = min(rdist * metric.rdist_scale, MAX_FINITE_BOUND)
        candidate = find_candidate(bounds, search_start, count, threshold)
        search_start = candidate
    return center_index, rdist
