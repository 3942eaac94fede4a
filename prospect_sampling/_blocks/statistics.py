"""Per-column statistics, accumulated block by block."""

import math
from typing import NamedTuple

import numpy as np

from .._base.array_types import Float64Array
from .kernels import RowView, accumulate_statistics


class ColumnStatistics(NamedTuple):
    """Statistics of each column of a matrix.

    `global_max_abs` is the largest of `max_abs`, or infinity if any element is NaN or infinite. In
    that case the other fields are undefined.
    """

    minimum: Float64Array
    maximum: Float64Array
    mean: Float64Array
    sum_squared_deviations: Float64Array
    max_abs: Float64Array
    global_max_abs: float


class PartialStatistics(NamedTuple):
    """Extremes of some rows, and sums of their differences from an origin and of the squares.

    The origin is a row of the matrix. That preserves the digits of data with a large offset, and
    gives a constant column its exact mean and a sum of squares of 0.
    """

    minimum: Float64Array
    maximum: Float64Array
    sums: Float64Array
    squared_sums: Float64Array


def compute_partial_statistics(rows: RowView, origin: Float64Array) -> PartialStatistics:
    """Compute the statistics of one block."""
    # The origin is a row of the matrix, so it is a valid initial value of the extremes.
    totals = PartialStatistics(
        origin.copy(), origin.copy(), np.zeros(len(origin)), np.zeros(len(origin))
    )
    row_buffers = np.empty((4, len(origin)))
    accumulate_statistics(
        rows, origin, row_buffers, totals.minimum, totals.maximum, totals.sums, totals.squared_sums
    )
    return totals


@np.errstate(all="ignore")  # The caller reports a non-finite element by its row and column.
def merge_statistics(first: PartialStatistics, second: PartialStatistics) -> PartialStatistics:
    """Combine the statistics of two blocks."""
    return PartialStatistics(
        np.minimum(first.minimum, second.minimum),
        np.maximum(first.maximum, second.maximum),
        first.sums + second.sums,
        first.squared_sums + second.squared_sums,
    )


@np.errstate(all="ignore")
def finalize_statistics(
    totals: PartialStatistics, origin: Float64Array, row_count: int
) -> ColumnStatistics:
    """Convert the sums of all `row_count` rows about `origin` to statistics about the mean."""
    mean_difference = totals.sums / row_count
    max_abs = np.maximum(-totals.minimum, totals.maximum)
    # Comparisons skip a NaN, but the sums propagate it. `argmax` finds the first NaN, if any.
    has_nan = math.isnan(mean_difference[mean_difference.argmax()])
    return ColumnStatistics(
        minimum=totals.minimum,
        maximum=totals.maximum,
        mean=origin + mean_difference,
        sum_squared_deviations=totals.squared_sums - totals.sums * mean_difference,
        max_abs=max_abs,
        global_max_abs=np.inf if has_nan else float(max_abs[max_abs.argmax()]),
    )
