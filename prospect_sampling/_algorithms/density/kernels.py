"""Gaussian kernel densities on a regular grid from 0 to 1.

With z the distance from a value in bandwidths, and s the distance between consecutive SIMD vectors
of the grid, ``g(z) = exp(-z**2 / 2)`` satisfies::

    g(z + s) = g(z) * r(z)        r(z) = exp(-(z + s / 2) * s)
    r(z + s) = r(z) * exp(-s**2)
"""

import math

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.distance_kernels import FLOAT64_LANE_COUNT
from ..._base.jit import jit_inline_llvm, jit_kernel
from ..._base.simd import FIXED_VECTOR_BYTES, Vector, load, minimum, multiply_add, store, zeros

GRID_SIZE = 500
#: A density has one vector of padding at each end, so that no store needs a mask.
PADDED_GRID_SIZE = GRID_SIZE + 2 * FLOAT64_LANE_COUNT
GRID_SLICE = slice(FLOAT64_LANE_COUNT, FLOAT64_LANE_COUNT + GRID_SIZE)

#: Beyond this many bandwidths, the Gaussian is below 2**-52 of its peak.
_SUPPORT_BANDWIDTHS = 8.5
#: Larger exponents are clamped to this one, where the Taylor series still converges quickly.
_MAX_EXPONENT = 48.0
_SQUARING_COUNT = 6
_LANE_INDICES = np.arange(float(FLOAT64_LANE_COUNT))


@jit_inline_llvm
def _compute_negative_exponential(exponents: Vector) -> Vector:
    """Return ``exp(-exponents)`` within 1e-13, for exponents >= 0, by scaling and squaring."""
    scaled = minimum(exponents, _MAX_EXPONENT) * (-1 / 2**_SQUARING_COUNT)
    series = zeros(_LANE_INDICES, FIXED_VECTOR_BYTES) + 1 / 5040
    for coefficient in (1 / 720, 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = multiply_add(scaled, series, coefficient)
    for _ in range(_SQUARING_COUNT):
        series = series * series
    return series


@jit_inline_llvm
def _accumulate_gaussian_tail(
    density: Float64Array,  # INOUT (PADDED_GRID_SIZE,)
    offset: int,
    offset_step: int,
    vector_count: int,
    distances: Vector,
    vector_spacing: float,
    ratio_decay: float,
) -> None:
    """Add one side of a Gaussian, starting from the points at `offset`, by the recurrence."""
    terms = _compute_negative_exponential(distances * distances * 0.5)
    ratios = _compute_negative_exponential((distances + vector_spacing / 2) * vector_spacing)
    for _ in range(vector_count):
        store(density, offset, load(density, offset, FIXED_VECTOR_BYTES) + terms)
        terms = terms * ratios
        ratios = ratios * ratio_decay
        offset += offset_step


@jit_kernel
def accumulate_densities(
    values: Float64Array,  # IN (column_count, value_count), each in [0, 1]
    bandwidths: Float64Array,  # IN (column_count,)
    densities: Float64Array,  # INOUT (column_count, PADDED_GRID_SIZE), zeros on entry
) -> None:
    """Compute the density of each row of `values`."""
    lane_indices = load(_LANE_INDICES, 0, FIXED_VECTOR_BYTES)
    for column in range(len(values)):
        density = densities[column]
        point_spacing = 1 / (GRID_SIZE - 1) / bandwidths[column]
        vector_spacing = FLOAT64_LANE_COUNT * point_spacing
        ratio_decay = math.exp(-vector_spacing * vector_spacing)
        support_vectors = int(min(_SUPPORT_BANDWIDTHS / vector_spacing, GRID_SIZE)) + 1
        for value in values[column]:
            lower_point = min(int(value * (GRID_SIZE - 1)), GRID_SIZE - 2)
            fraction = value * (GRID_SIZE - 1) - lower_point
            _accumulate_gaussian_tail(
                density,
                FLOAT64_LANE_COUNT + lower_point + 1,
                FLOAT64_LANE_COUNT,
                min(support_vectors, (GRID_SIZE - 2 - lower_point) // FLOAT64_LANE_COUNT + 1),
                (lane_indices + (1 - fraction)) * point_spacing,
                vector_spacing,
                ratio_decay,
            )
            _accumulate_gaussian_tail(
                density,
                lower_point + 1,
                -FLOAT64_LANE_COUNT,
                min(support_vectors, lower_point // FLOAT64_LANE_COUNT + 1),
                (lane_indices - (FLOAT64_LANE_COUNT - 1.0) - fraction) * -point_spacing,
                vector_spacing,
                ratio_decay,
            )
        normalization = 1 / (values.shape[1] * bandwidths[column] * math.sqrt(2 * math.pi))
        for point in range(len(density)):
            density[point] *= normalization
