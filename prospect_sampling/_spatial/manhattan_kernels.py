"""Writing Manhattan sketches, and bounding distances with them. See `manhattan_sketch`."""

from .._base.array_types import Float32Array, Float64Array, Int64Array
from .._base.jit import jit_inline_llvm, jit_kernel
from .._base.simd import NATIVE_VECTOR_BYTES, Vector, load, zeros
from .._blocks.kernels import RowView, read_row
from .sketch_kernels import CONSTANT_TERM, MAX_SKETCH_NORM, SCALE_TERM, BoundTile

#: Added to each margin. It covers whatever underflows when a bound is squared in float32.
_UNDERFLOW_MARGIN = 2.0**-50


@jit_kernel
def write_manhattan_sketches(
    rows: RowView,  # IN (n, p)
    indices: Int64Array,  # IN (m,)
    center: Float64Array,  # IN (p,)
    scale_factor: float,
    segment_offsets: Int64Array,  # IN (segment_count + 1,)
    relative_margin: float,
    row_buffer: Float64Array,  # OUT (p,), scratch
    sketch: Float32Array,  # OUT (n, segment_count + 2)
) -> None:
    """Write the sketches of the rows at `indices`."""
    segment_count = len(segment_offsets) - 1
    for index in indices:
        row = read_row(rows, index, row_buffer)
        sum_norm = 0.0
        residual_norm = 0.0
        for segment in range(segment_count):
            start = segment_offsets[segment]
            stop = segment_offsets[segment + 1]
            segment_sum = 0.0
            for column in range(start, stop):
                segment_sum += row[column] - center[column]
            sketch[index, segment] = segment_sum * scale_factor
            sum_norm += abs(segment_sum)
            if stop - start > 1:
                mean = segment_sum / (stop - start)
                deviation_sum = 0.0
                for column in range(start, stop):
                    deviation_sum += abs(row[column] - center[column] - mean)
                residual_norm += deviation_sum

        residual_norm *= scale_factor
        norm = sum_norm * scale_factor + residual_norm
        margin = norm * relative_margin + _UNDERFLOW_MARGIN
        if norm > MAX_SKETCH_NORM:  # Beyond float32: give the row bounds that rule out nothing.
            for segment in range(segment_count):
                sketch[index, segment] = 0
            residual_norm = 0.0
            margin = 2 * MAX_SKETCH_NORM
        sketch[index, CONSTANT_TERM] = -margin
        sketch[index, SCALE_TERM] = residual_norm + 2 * margin


@jit_inline_llvm
def _finish_bounds(sums: Vector, sketch: Float32Array, residual_weight: float) -> Vector:
    """Add a row's own terms, and square the bounds without losing their sign."""
    bounds = sums + (sketch[CONSTANT_TERM] + residual_weight * sketch[SCALE_TERM])
    return bounds * abs(bounds)


@jit_inline_llvm
def compute_manhattan_tile(
    a: Float32Array,  # IN (sketch_length,), as are b, c and d
    b: Float32Array,
    c: Float32Array,
    d: Float32Array,
    panel: Float32Array,  # IN (sketch_length, PANEL_WIDTH)
    residual_weight: float,  # 0 for lower bounds, and 1 for upper bounds
) -> BoundTile:
    """Bound the scaled squared distances from four sketched rows to each column of `panel`."""
    segment_count = len(panel) - 2
    sum_a = sum_b = sum_c = sum_d = zeros(panel, NATIVE_VECTOR_BYTES)
    for segment in range(segment_count):
        values = load(panel[segment], 0, NATIVE_VECTOR_BYTES)
        sum_a = sum_a + abs(values - a[segment])
        sum_b = sum_b + abs(values - b[segment])
        sum_c = sum_c + abs(values - c[segment])
        sum_d = sum_d + abs(values - d[segment])
    constants = load(panel[segment_count], 0, NATIVE_VECTOR_BYTES)
    residuals = load(panel[segment_count + 1], 0, NATIVE_VECTOR_BYTES)
    panel_terms = constants + residuals * residual_weight
    return (
        _finish_bounds(sum_a + panel_terms, a, residual_weight),
        _finish_bounds(sum_b + panel_terms, b, residual_weight),
        _finish_bounds(sum_c + panel_terms, c, residual_weight),
        _finish_bounds(sum_d + panel_terms, d, residual_weight),
    )
