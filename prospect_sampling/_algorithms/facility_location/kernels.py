"""Upper bounds on gains. The package's docstring derives them."""

from typing import NamedTuple

import numpy as np

from ..._base.array_types import Float32Array, Float64Array
from ..._base.jit import jit_inline_llvm, jit_kernel
from ..._base.simd import (
    NATIVE_VECTOR_BYTES,
    Vector,
    compute_square_root,
    maximum,
    minimum,
    multiply_add,
    store,
    zeros,
)
from ..._distances.kernels import KernelMetric
from ..._spatial.sketch_kernels import ROWS_PER_TILE

#: The number of float32 terms that are summed before the sum is converted to float64.
ROWS_PER_SUM = 128


class GainTerms(NamedTuple):
    """Row i adds ``-weights[i] * min(c - radii[i], max_increase)`` for a candidate at norm c."""

    #: (row_count rounded up to whole tiles,) In the units of the sketch.
    radii: Float32Array
    #: (row_count rounded up to whole tiles,) At most 1, and 0 for padding.
    weights: Float32Array
    #: 0 for a gain; infinity to count the rows that are farther from the candidate too.
    max_increase: float


@jit_inline_llvm
def _add_term(sums: Vector, rdist_bounds: Vector, terms: GainTerms, row_index: int) -> Vector:
    index = np.uint64(row_index)  # Unsigned, so that numba does not test for a negative index.
    norms = compute_square_root(maximum(rdist_bounds, 0.0))
    increases = minimum(norms - terms.radii[index], terms.max_increase)
    return multiply_add(-terms.weights[index], increases, sums)


@jit_kernel
def accumulate_gain_bounds(
    sketch: Float32Array,  # IN (row_count, sketch_length)
    terms: GainTerms,  # IN
    start: int,
    stop: int,
    panels: Float32Array,  # IN (panel_count, sketch_length, lane_count) the candidates
    metric: KernelMetric,  # IN
    lane_sums: Float32Array,  # OUT (lane_count,) scratch
    gain_bounds: Float64Array,  # INOUT (panel_count, lane_count)
) -> None:
    """Add the terms of the rows from `start` to `stop`, an integer number of tiles."""
    last_row = len(sketch) - 1
    for block_start in range(start, stop, ROWS_PER_SUM):
        block_stop = min(block_start + ROWS_PER_SUM, stop)
        for panel_index in range(len(panels)):
            panel = panels[panel_index]
            sums = zeros(lane_sums, NATIVE_VECTOR_BYTES)
            for row in range(block_start, block_stop, ROWS_PER_TILE):
                tile = metric.compute_bounds(
                    sketch[row],
                    sketch[min(row + 1, last_row)],
                    sketch[min(row + 2, last_row)],
                    sketch[min(row + 3, last_row)],
                    panel,
                )
                sums = _add_term(sums, tile[0], terms, row)
                sums = _add_term(sums, tile[1], terms, row + 1)
                sums = _add_term(sums, tile[2], terms, row + 2)
                sums = _add_term(sums, tile[3], terms, row + 3)
            store(lane_sums, 0, sums)
            for lane in range(len(lane_sums)):
                gain_bounds[panel_index, lane] += lane_sums[lane]
