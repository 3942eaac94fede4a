"""Distances that the user supplies, about which only the triangle inequality is known."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import tuning
from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import InputError, Option
from .._base.slicing import make_batches
from .._blocks.block_matrix import BlockMatrix
from .._blocks.duplicates import find_duplicate_rows
from .._linalg.feature_space import FeatureSpace
from .base import MetricSpace

#: Distances may violate the metric axioms by this fraction of the largest, as float32 ones do.
METRIC_RTOL = 1e-6

#: The symmetry of a distance matrix is checked on a grid of about this many rows and columns.
_SYMMETRY_SAMPLE_SIZE = 256


class UserDefinedSpace(MetricSpace):
    """A space whose rdist is the distance itself."""

    #: Rows that are evaluated for each center even if pruned, to check the triangle inequality.
    validation_row_count: int
    #: Whether bounds cost less than the distances that they avoid in the farthest-pair search.
    use_pair_bounds: bool

    def drop_duplicates(self, row_indices: Int64Array) -> Int64Array:
        """Drop the rows that are known to equal an earlier one of `row_indices`."""
        return row_indices

    def rdist_to_dist(self, rdist: Float64Array) -> Float64Array:
        return rdist.copy()


class PrecomputedMetricSpace(UserDefinedSpace):
    """Distances from a square matrix. Lookups are cheap, so each one that is used is checked."""

    use_pair_bounds = False

    def __init__(self, matrix: BlockMatrix) -> None:
        self._distances = matrix.sources[0].values
        self.row_count = matrix.row_count
        self.validation_row_count = matrix.row_count

        tolerance = METRIC_RTOL * matrix.statistics.maximum.max()
        step = self.row_count // _SYMMETRY_SAMPLE_SIZE + 1
        sample = self._distances[::step, ::step].astype(float)
        violations = {
            "has negative values": matrix.statistics.minimum.min() < -tolerance,
            "is not zero on its diagonal": self._distances.diagonal().max() > tolerance,
            "is not symmetric": abs(sample - sample.T).max() > tolerance,
        }
        for description, is_violated in violations.items():
            if is_violated:
                raise InputError(
                    t"With {Option('metric', 'precomputed')}, X {description}. Pass distances, not "
                    t"similarities."
                )

    def compute_rdist(self, row_indices: Int64Array | None, row_index: int) -> Float64Array:
        distances = self._distances[row_index]
        if row_indices is not None:
            distances = distances.take(row_indices)
        return np.maximum(distances, 0, dtype=np.float64)


class CallableMetricSpace(UserDefinedSpace):
    """Distances from a function ``(rows, row) -> distances``."""

    validation_row_count = 4
    use_pair_bounds = True

    def __init__(
        self, feature_space: FeatureSpace, function: Callable[[Float64Array, Float64Array], Any]
    ) -> None:
        self._matrix = feature_space.matrix
        self._scale_factor = feature_space.scale_factor
        self._function = function
        self.row_count = feature_space.matrix.row_count

    def drop_duplicates(self, row_indices: Int64Array) -> Int64Array:
        return row_indices[~find_duplicate_rows(self._matrix.view_rows(row_indices))]

    def compute_rdist(self, row_indices: Int64Array | None, row_index: int) -> Float64Array:
        if row_indices is None:
            row_indices = np.arange(self.row_count)
        distances = np.empty(len(row_indices))
        batch_size = tuning.CALLABLE_METRIC_BATCH_ELEMENTS // self._matrix.column_count
        for batch in make_batches(len(row_indices), batch_size):
            distances[batch] = self._call_function(row_indices[batch], row_index)
        invalid_distances = distances[~((distances >= 0) & (distances < np.inf))]
        if len(invalid_distances):
            raise InputError(
                t"{Option('metric')} returned {invalid_distances[0]}; distances must be finite and "
                t">= 0."
            )
        return distances

    def _call_function(self, row_indices: Int64Array, row_index: int) -> Float64Array:
        rows = self._matrix.take_rows(np.append(row_indices, row_index))
        if self._scale_factor != 1:
            rows /= self._scale_factor
        distances = np.asarray(self._function(rows[:-1], rows[-1]), dtype=np.float64)
        if distances.shape != row_indices.shape:
            raise InputError(
                t"{Option('metric')} returned shape {distances.shape} for {len(row_indices)} rows; "
                t"it must take (rows, row) and return one distance per row."
            )
        return distances
