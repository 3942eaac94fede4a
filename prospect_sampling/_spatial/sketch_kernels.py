"""Writing Euclidean sketches, and bounding distances with them. See `euclidean_sketch`."""

from typing import NamedTuple

import numpy as np

from .._base.array_types import Array, Float32Array, Float64Array, Int64Array
from .._base.distance_kernels import compute_squared_norm
from .._base.jit import jit_inline_llvm, jit_kernel
from .._base.simd import (
    FLOAT32_LANE_COUNT,
    NATIVE_VECTOR_BYTES,
    Vector,
    convert_to_float32,
    int32_zeros_like,
    load,
    multiply_add,
    multiply_add_pairs,
    store,
)
from .._blocks.kernels import RowView, read_row
from .._linalg.kernels import multiply_tile

#: One vector of bounds for each row of a tile.
type BoundTile = tuple[Vector, Vector, Vector, Vector]

ROWS_PER_TILE = 4
#: The number of sketches in a panel. It depends on the host.
PANEL_WIDTH = FLOAT32_LANE_COUNT

#: The last two words of every sketch. The constant term is added to each of its bounds. The
#: scale term is s in a Euclidean sketch, r + 2 m in a Manhattan one, and a fingerprint's bit count.
CONSTANT_TERM = -2
SCALE_TERM = -1
#: In a Euclidean sketch, the row's term in the difference between an upper and a lower bound.
SLACK_TERM = -3

#: The norm of the int16 coordinates, so that neither they nor their int32 dot product overflow.
QUANTIZED_NORM = 32767
#: Larger rows are shrunk to this norm. That moves no two rows apart, so lower bounds still hold.
MAX_SKETCH_NORM = 2.0**60
#: Clamps thresholds for lower bounds: above every bound, and below the infinity in unused lanes.
MAX_FINITE_BOUND = 1e38
#: Clamps thresholds for upper bounds: below every bound that involves a shrunk row.
MAX_UPPER_BOUND_THRESHOLD = 2.0**96
#: Rows with a smaller squared norm are stored as zero.
MIN_SQUARED_NORM = 2.0**-100
#: Subtracted from each constant term. It covers those rows, and any float32 underflow.
UNDERFLOW_MARGIN = 2.0**-84


class SketchParameters(NamedTuple):
    """An `EuclideanSketcher` in the form that `write_euclidean_sketches` reads."""

    center: Float64Array
    scale_factor: float
    basis_panels: Float64Array
    coordinate_count: int
    distance_factor: float
    norm_margin: float


@jit_kernel
def write_euclidean_sketches(
    rows: RowView,  # IN (n, p)
    indices: Int64Array,  # IN (m,)
    parameters: SketchParameters,  # IN
    centered_rows: Float64Array,  # OUT (ROWS_PER_TILE + 1, p), scratch
    projected_rows: Float64Array,  # OUT (ROWS_PER_TILE, >= coordinate_count), scratch
    sketch: Float32Array,  # OUT (n, sketch_length)
    quantized: Array,  # OUT (n, 2 * sketch_length), `sketch` viewed as int16
) -> None:
    """Write the sketches of the rows at `indices`."""
    center = parameters.center
    basis_panels = parameters.basis_panels
    coordinate_count = parameters.coordinate_count
    for tile_start in range(0, len(indices), ROWS_PER_TILE):
        tile_size = min(ROWS_PER_TILE, len(indices) - tile_start)
        for offset in range(tile_size):
            row = read_row(rows, indices[tile_start + offset], centered_rows[ROWS_PER_TILE])
            centered = centered_rows[offset]
            for column in range(len(row)):
                centered[column] = (row[column] - center[column]) * parameters.scale_factor

        for panel in range(len(basis_panels)):
            a, b, c, d = centered_rows[0], centered_rows[1], centered_rows[2], centered_rows[3]
            products = multiply_tile(a, b, c, d, basis_panels[panel])
            for offset in range(ROWS_PER_TILE):
                store(projected_rows[offset], panel * basis_panels.shape[2], products[offset])

        for offset in range(tile_size):
            coordinates = centered_rows[offset]
            squared_norm = compute_squared_norm(coordinates)
            squared_residual = 0.0
            if len(basis_panels):
                coordinates = projected_rows[offset, :coordinate_count]
                coordinates[-1] = 0
                squared_residual = max(squared_norm - compute_squared_norm(coordinates), 0.0)
                coordinates[-1] = np.sqrt(squared_residual)

            norm = np.sqrt(squared_norm)
            multiplier = QUANTIZED_NORM / norm
            scale = min(norm, MAX_SKETCH_NORM) * parameters.distance_factor / QUANTIZED_NORM
            if squared_norm < MIN_SQUARED_NORM:
                multiplier = 0.0
                scale = 0.0
            index = indices[tile_start + offset]
            integers = quantized[index]
            integers[coordinate_count] = 0  # Completes the last word, if the count is odd.
            integer_squared_norm = 0
            for column in range(coordinate_count):
                value = int(np.int32(np.rint(coordinates[column] * multiplier)))
                integers[column] = value
                integer_squared_norm += value * value
            constant = integer_squared_norm * scale * scale * (1 - parameters.norm_margin)
            slack = 2 * squared_residual + 4 * (
                parameters.norm_margin * squared_norm + UNDERFLOW_MARGIN
            )
            sketch[index, SLACK_TERM] = slack if norm < MAX_SKETCH_NORM else np.inf
            sketch[index, CONSTANT_TERM] = constant - UNDERFLOW_MARGIN
            sketch[index, SCALE_TERM] = scale


@jit_inline_llvm
def compute_bound_tile(
    a: Float32Array,  # IN (sketch_length,), as are b, c and d
    b: Float32Array,
    c: Float32Array,
    d: Float32Array,
    panel: Float32Array,  # IN (sketch_length, PANEL_WIDTH)
) -> BoundTile:
    """Bound the scaled squared distances from four sketched rows to each column of `panel`."""
    word_count = len(panel) + SLACK_TERM
    constant = np.uint64(len(panel) + CONSTANT_TERM)  # Unsigned: numba need not test its sign.
    scale = np.uint64(len(panel) + SCALE_TERM)
    constants = load(panel[constant], 0, NATIVE_VECTOR_BYTES)
    scales = load(panel[scale], 0, NATIVE_VECTOR_BYTES) * -2.0
    dot_a = dot_b = dot_c = dot_d = int32_zeros_like(scales)
    for word in range(word_count):
        words = load(panel[word], 0, NATIVE_VECTOR_BYTES)
        dot_a = multiply_add_pairs(a[word], words, dot_a)
        dot_b = multiply_add_pairs(b[word], words, dot_b)
        dot_c = multiply_add_pairs(c[word], words, dot_c)
        dot_d = multiply_add_pairs(d[word], words, dot_d)
    return (
        multiply_add(a[scale], convert_to_float32(dot_a) * scales, constants + a[constant]),
        multiply_add(b[scale], convert_to_float32(dot_b) * scales, constants + b[constant]),
        multiply_add(c[scale], convert_to_float32(dot_c) * scales, constants + c[constant]),
        multiply_add(d[scale], convert_to_float32(dot_d) * scales, constants + d[constant]),
    )


@jit_kernel
def fill_bounds(
    sketch: Float32Array,  # IN (n, sketch_length)
    panels: Float32Array,  # IN (m, sketch_length, PANEL_WIDTH)
    bounds: Float32Array,  # OUT (n, m * PANEL_WIDTH)
) -> None:
    """Bound every sketched row against every column of `panels`."""
    last = len(sketch) - 1
    for a in range(0, len(sketch), ROWS_PER_TILE):
        b = min(a + 1, last)
        c = min(a + 2, last)
        d = min(a + 3, last)
        for panel in range(len(panels)):
            tile = compute_bound_tile(sketch[a], sketch[b], sketch[c], sketch[d], panels[panel])
            store(bounds[a], panel * PANEL_WIDTH, tile[0])
            store(bounds[b], panel * PANEL_WIDTH, tile[1])
            store(bounds[c], panel * PANEL_WIDTH, tile[2])
            store(bounds[d], panel * PANEL_WIDTH, tile[3])
