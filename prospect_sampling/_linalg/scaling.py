"""Centering and scaling of columns, as a `RowTransform` that copies nothing.

Data of extreme magnitude are also multiplied by a power of two, which rounds nothing, so that their
squares neither overflow nor underflow.
"""

import math
from typing import NamedTuple

import numpy as np

from .._base.array_types import Float64Array
from .._base.exceptions import Column, InputError
from .._blocks.block_matrix import BlockMatrix

#: Magnitudes between 2**-100 and 2**100 need no factor: even their fourth powers are normal.
_MAX_SAFE_EXPONENT = 100
#: The binary exponents between which a scaled value and a scaled range have a normal square.
_MAX_SCALED_EXPONENT = 400
_MIN_SCALED_EXPONENT = -450
#: The largest exponent of a factor. Subnormal data would require an infinite one.
_MAX_FACTOR_EXPONENT = 1000


class StandardizedMatrix(NamedTuple):
    """Centered and scaled data, with what PCA must know about them."""

    matrix: BlockMatrix
    #: The power of two, common to all columns, that `matrix` includes in its scale.
    scale_factor: float
    #: The sum of the squares of all elements.
    sum_of_squares: float
    #: Each column's largest absolute value before centering, which bounds its rounding error.
    magnitudes: Float64Array


def choose_scale_factor(data: BlockMatrix) -> float:
    """Choose a power of two with which distances between rows have normal squares."""
    statistics = data.statistics
    ranges = statistics.maximum - statistics.minimum
    max_range = float(ranges[ranges.argmax()])
    value_exponent = math.frexp(statistics.global_max_abs)[1]
    range_exponent = math.frexp(max_range)[1] if max_range else value_exponent
    if max(abs(value_exponent), abs(range_exponent)) <= _MAX_SAFE_EXPONENT:
        return 1.0
    # A constant column can be far larger than any difference, and must not overflow either.
    exponent = min(-range_exponent, _MAX_SCALED_EXPONENT - value_exponent, _MAX_FACTOR_EXPONENT)
    if range_exponent + exponent < _MIN_SCALED_EXPONENT:
        column = Column(int(statistics.max_abs.argmax()))
        raise InputError(
            t"The constant {statistics.global_max_abs:g} in {column} is too large beside "
            t"differences of at most {max_range:g} in the other columns. Remove that column."
        )
    return math.ldexp(1.0, exponent)


def standardize_columns(data: BlockMatrix, *, center: bool, scale: bool) -> StandardizedMatrix:
    """Center and scale as R's ``scale`` does. Columns with a root mean square of 0 become zero."""
    statistics = data.statistics
    value_range = statistics.maximum - statistics.minimum
    extents = value_range if center else statistics.max_abs
    factors = _choose_factors(extents if scale else extents.max(keepdims=True))

    if factors is None:
        factors = np.ones(1)
        mean = statistics.mean
        squared_sums = statistics.sum_squared_deviations
    else:
        # The squares have left the normal range, so measure again. Constants must not overflow.
        origin = np.where(extents == 0, statistics.minimum, 0.0)
        rescaled = data.with_transform(origin, np.full(data.column_count, factors)).statistics
        mean = origin + rescaled.mean / factors
        squared_sums = rescaled.sum_squared_deviations
    if not center:
        squared_sums = squared_sums + data.row_count * (mean * factors) ** 2

    if scale:
        root_mean_squares = np.sqrt(squared_sums / max(data.row_count - 1, 1))
        is_varying = root_mean_squares > 0
        weights = np.where(is_varying, factors / np.where(is_varying, root_mean_squares, 1), 0)
        scale_factor = 1.0
        sum_of_squares = float(np.count_nonzero(is_varying) * max(data.row_count - 1, 1))
    else:
        scale_factor = float(factors[0])
        weights = np.full(data.column_count, scale_factor)
        sum_of_squares = float(squared_sums.sum())
    # Centering makes a constant column exactly zero, without any rounding error.
    magnitudes = statistics.max_abs * (extents > 0) * weights
    offset = mean if center else np.zeros(data.column_count)
    matrix = data.with_transform(offset, weights)
    return StandardizedMatrix(matrix, scale_factor, sum_of_squares, magnitudes)


def _choose_factors(extents: Float64Array) -> Float64Array | None:
    """Choose powers of two that bring extreme `extents` near 1, or None if there are none."""
    exponents = np.frexp(extents)[1]
    is_extreme = abs(exponents) > _MAX_SAFE_EXPONENT
    if not np.count_nonzero(is_extreme):
        return None
    return np.ldexp(1.0, np.minimum(-exponents, _MAX_FACTOR_EXPONENT) * is_extreme)
