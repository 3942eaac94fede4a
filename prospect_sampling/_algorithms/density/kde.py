"""The msd of Ramirez-Lopez et al. (2014): how a selection's densities differ from all rows'."""

import functools

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array
from ..._base.parallel import thread_map
from ..._base.progress import report_progress
from ..._base.slicing import make_batches, partition_work
from ..._blocks.block_matrix import Block
from ..._blocks.row_view import materialize_rows, subset_rows
from ..._linalg.feature_space import FeatureSpace
from .kernels import GRID_SIZE, GRID_SLICE, PADDED_GRID_SIZE, accumulate_densities

#: The interquartile range of the standard normal distribution, rounded as in Silverman's rule.
_NORMAL_INTERQUARTILE_RANGE = 1.34
#: The square of a smaller bandwidth's reciprocal would overflow.
_MIN_BANDWIDTH = 1e-150


class KernelDensityReference:
    """Each column's Gaussian kernel density over all rows, on a regular grid across its range.

    Bandwidths and densities are stored for columns scaled to [0, 1], where nothing underflows.
    """

    def __init__(self, space: FeatureSpace) -> None:
        matrix = space.matrix
        ranges = matrix.statistics.maximum - matrix.statistics.minimum
        self._matrix = matrix
        self._scale_factor = space.scale_factor
        self._minimums = matrix.statistics.minimum
        self._ranges = np.where(ranges > 0, ranges, 1)
        self._bandwidths = np.empty(matrix.column_count)
        self._densities = np.empty((matrix.column_count, GRID_SIZE))
        batch_size = max(
            tuning.MIN_DENSITY_BATCH_COLUMNS,
            tuning.MIN_DENSITY_BATCH_ELEMENTS // matrix.row_count,
            matrix.column_count // tuning.MAX_DENSITY_PASSES,
        )
        for columns in make_batches(matrix.column_count, batch_size):
            report_progress("densities", columns.start, matrix.column_count)
            copy_columns = functools.partial(_copy_columns, columns=columns)
            batch = matrix.concatenate_blocks(
                "densities", copy_columns, columns.stop - columns.start
            )
            fit_columns = functools.partial(self._fit_columns, batch, columns.start)
            thread_map(fit_columns, _partition_columns(batch))

    def compute_msd(self, row_indices: Int64Array) -> float:
        """Return the mean squared difference between the densities of some rows and of all."""
        values = self._matrix.take_rows(row_indices)

        def compute_mean_squares(columns: slice) -> Float64Array:
            scaled_values = self._min_max_scale(values[:, columns], columns)
            differences = self._compute_densities(scaled_values, columns)
            differences -= self._densities[columns]
            return np.vecdot(differences, differences) / GRID_SIZE

        mean_squares = np.concatenate(thread_map(compute_mean_squares, _partition_columns(values)))
        with np.errstate(over="ignore"):  # The squared densities of a range of 1e-200 are infinite.
            return float(np.mean((np.sqrt(mean_squares) / self._ranges * self._scale_factor) ** 2))

    def _fit_columns(self, batch: Float64Array, first_column: int, batch_columns: slice) -> None:
        columns = slice(first_column + batch_columns.start, first_column + batch_columns.stop)
        scaled_values = self._min_max_scale(batch[:, batch_columns], columns)
        self._bandwidths[columns] = _compute_nrd0_bandwidths(scaled_values)
        self._densities[columns] = self._compute_densities(scaled_values, columns)

    def _min_max_scale(self, values: Float64Array, columns: slice) -> Float64Array:
        """Scale the `values` of `columns` to [0, 1], and transpose them to one row per column."""
        scaled_values = np.subtract(values.T, self._minimums[columns, None], order="C")
        scaled_values /= self._ranges[columns, None]
        return scaled_values.clip(0, 1, out=scaled_values)

    def _compute_densities(self, scaled_values: Float64Array, columns: slice) -> Float64Array:
        densities = np.zeros((len(scaled_values), PADDED_GRID_SIZE))
        accumulate_densities(scaled_values, self._bandwidths[columns], densities)
        return densities[:, GRID_SLICE]


def _compute_nrd0_bandwidths(values: Float64Array) -> Float64Array:
    """Apply Silverman's rule of thumb, R's ``bw.nrd0``, to each row of `values`.

    The bandwidth of a constant row is infinite, so that its density is zero.
    """
    value_count = values.shape[1]
    if value_count < 2:
        return np.full(len(values), np.inf)
    lower_quartiles, upper_quartiles = np.quantile(values, [0.25, 0.75], axis=1)
    interquartile_ranges = upper_quartiles - lower_quartiles
    deviations = values.std(axis=1, ddof=1)
    robust_deviations = np.minimum(deviations, interquartile_ranges / _NORMAL_INTERQUARTILE_RANGE)
    spreads = np.where(interquartile_ranges > 0, robust_deviations, deviations)
    bandwidths = np.maximum(0.9 * spreads * value_count**-0.2, _MIN_BANDWIDTH)
    return np.where(deviations > 0, bandwidths, np.inf)


def _partition_columns(values: Float64Array) -> list[slice]:
    column_cost = tuning.DENSITY_VALUE_COST * (len(values) + tuning.DENSITY_GRID_COST)
    return partition_work(values.shape[1], column_cost, tuning.MAX_DENSITY_TASK_COST)


def _copy_columns(block: Block, columns: slice) -> Float64Array:
    copied = np.empty((block.size, columns.stop - columns.start))
    for rows in make_batches(block.size, tuning.DENSITY_READ_ELEMENTS // block.rows.column_count):
        copied[rows] = materialize_rows(subset_rows(block.rows, rows))[:, columns]
    return copied
