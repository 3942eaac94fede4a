"""The interface of a metric space."""

import bisect
import functools
from abc import ABC, abstractmethod

import numpy as np

from .._base.array_types import BoolArray, Float64Array, Int64Array

#: Non-negative floats are ordered as their bit patterns are, and all lie below this one.
_INFINITY_BITS = 0x7FF0000000000000


class MetricSpace(ABC):
    """The distances among `row_count` rows, as reduced distances (`rdist`)."""

    row_count: int

    @abstractmethod
    def compute_rdist(self, row_indices: Int64Array | None, row_index: int) -> Float64Array:
        """Compute the rdist from the row `row_index` to `row_indices`, or to all rows."""

    @abstractmethod
    def rdist_to_dist(self, rdist: Float64Array) -> Float64Array:
        """Convert reduced distances to a new array of distances."""

    def rdist_to_cost(self, rdist: Float64Array) -> Float64Array:
        """Convert reduced distances to the distances that facility location sums.

        They differ from `rdist_to_dist` in a space that selects as its base class does.
        """
        return self.rdist_to_dist(rdist)

    def dist_to_rdist(self, distance: float) -> float:
        """Find the smallest rdist that `rdist_to_dist` converts to at least `distance`."""

        def reaches_distance(bits: int) -> bool:
            rdist = np.array([bits]).view(np.float64)
            return bool(self.rdist_to_dist(rdist)[0] >= distance)

        with np.errstate(over="ignore"):
            bits = bisect.bisect_left(range(_INFINITY_BITS), True, key=reaches_distance)
        return float(np.int64(bits).view(np.float64))

    def find_farthest_row(self, row_index: int, is_selected: BoolArray) -> int:
        """Find the unselected row that is farthest from the row `row_index`."""
        rdist = np.where(is_selected, -1, self.compute_rdist(None, row_index))
        rdist[row_index] = -1
        return int(rdist.argmax())

    def should_use_brute_force(self) -> bool:
        """Check whether computing every distance costs less than setting up bounds."""
        return False

    def fill_distance_matrix(self, rdist: Float64Array) -> None:
        """Write the rdist of every pair of rows to a square matrix."""
        for row_index in range(self.row_count):
            rdist[row_index] = self.compute_rdist(None, row_index)

    @functools.cached_property
    def distance_cache(self) -> DistanceCache:
        """The matrix that all brute-force searches in this space share."""
        return DistanceCache(self.row_count)


class DistanceCache:
    """A square matrix `rdist`, of which only the rows marked in `is_filled` are computed."""

    def __init__(self, row_count: int) -> None:
        self.rdist = np.empty((row_count, row_count))
        self.is_filled = np.zeros(row_count, bool)
        self.filled_count = 0

    @property
    def is_complete(self) -> bool:
        return self.filled_count == len(self.rdist)

    def fill_row(self, space: MetricSpace, row_index: int) -> None:
        """Compute one row, unless it is filled."""
        if not self.is_filled[row_index]:
            self.rdist[row_index] = space.compute_rdist(None, row_index)
            self.is_filled[row_index] = True
            self.filled_count += 1

    def fill_matrix(self, space: MetricSpace) -> None:
        """Compute all rows, unless they are filled."""
        if not self.is_complete:
            space.fill_distance_matrix(self.rdist)
            self.is_filled.fill(True)
            self.filled_count = len(self.rdist)
