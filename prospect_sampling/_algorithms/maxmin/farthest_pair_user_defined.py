"""The exact farthest pair for a user-defined metric, with bounds from the triangle inequality."""

import math
import weakref

import numpy as np

from ..._base import tuning
from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.progress import report_progress
from ..._distances.user_defined import METRIC_RTOL, UserDefinedSpace
from .selector import SMALLEST_SUBNORMAL
from .triangle_inequality import TriangleInequalitySelector
from .triangle_inequality_kernels import compute_cell_radii

#: Sweeps from a row to the row farthest from it, which give a distance that the pair must reach.
_SWEEP_COUNT = 3
#: A bound is a sum of up to three distances, and is compared with a fourth.
_DISTANCES_PER_BOUND = 4

#: DUPLEX searches one space once for each of its sets.
_BOUNDS_CACHE: weakref.WeakKeyDictionary[UserDefinedSpace, _PairBounds] = (
    weakref.WeakKeyDictionary()
)


def find_farthest_pair_by_triangle_inequality(
    space: UserDefinedSpace, is_selected: BoolArray
) -> Int64Array:
    """Find the farthest pair of unselected rows, as (larger, smaller) index."""
    rows = np.flatnonzero(~is_selected)
    pair = rows[1::-1]
    rows = space.drop_duplicates(rows)  # Only the first of equal rows can be in the lowest pair.

    bounds = None
    sweep_distance = 0.0
    if space.use_pair_bounds and len(rows) > tuning.MAX_PAIR_BOUND_CENTERS:
        endpoint = rows[0]
        for _ in range(_SWEEP_COUNT):
            distances = space.compute_rdist(rows, endpoint)
            sweep_distance = max(sweep_distance, distances.max())
            endpoint = rows[distances.argmax()]
        if space not in _BOUNDS_CACHE:
            _BOUNDS_CACHE[space] = _PairBounds(space)
        bounds = _BOUNDS_CACHE[space]
        rows = bounds.filter_endpoint_candidates(rows, sweep_distance)

    max_distance = 0.0
    for index, row_index in enumerate(rows[:-1]):  # In the order of the tie rule.
        report_progress("farthest pair", index, len(rows))
        partners = rows[index + 1 :]
        if bounds is not None:
            min_distance = max(sweep_distance, max_distance)
            partners = bounds.filter_partner_candidates(row_index, partners, min_distance)
        distances = space.compute_rdist(partners, row_index)
        if distances.max(initial=0) > max_distance:
            max_distance = distances.max()
            pair = np.array([partners[distances.argmax()], row_index])
    return pair


class _PairBounds:
    """Upper bounds on distances, through a central row and through a few well-spread centers."""

    def __init__(self, space: UserDefinedSpace) -> None:
        self._space = weakref.proxy(space)
        self._radii = _compute_radii(space)
        self._tolerance = _DISTANCES_PER_BOUND * METRIC_RTOL * self._radii.max()

        selector = TriangleInequalitySelector(space, np.zeros(space.row_count, bool), None)
        selector.add_rows(np.array([0]))
        center_count = min(tuning.MAX_PAIR_BOUND_CENTERS, math.isqrt(space.row_count))
        selector.select_until(center_count, SMALLEST_SUBNORMAL)
        self._centers = selector.selected_indices
        self._cells, self._cell_distances = selector.get_assignments()
        self._center_distances = np.array(
            [space.compute_rdist(self._centers, center) for center in self._centers]
        )

    def filter_endpoint_candidates(self, rows: Int64Array, min_distance: float) -> Int64Array:
        """Keep the rows that could be `min_distance` from another of `rows`."""
        min_distance -= self._tolerance
        rows = rows[self._radii[rows] + self._radii[rows].max() >= min_distance]
        cell_radii = np.zeros(len(self._centers))
        compute_cell_radii(self._cell_distances[rows], self._cells[rows], cell_radii)
        max_center_distances = (self._center_distances + cell_radii).max(axis=1)
        return self._filter_by_centers(rows, max_center_distances, min_distance)

    def filter_partner_candidates(
        self, row_index: int, rows: Int64Array, min_distance: float
    ) -> Int64Array:
        """Keep the rows that could be `min_distance` from the row `row_index`."""
        min_distance -= self._tolerance
        rows = rows[self._radii[rows] >= min_distance - self._radii[row_index]]
        center_bounds = self._center_distances[self._cells[row_index]]
        center_bounds = center_bounds + self._cell_distances[row_index]
        rows = self._filter_by_centers(rows, center_bounds, min_distance)
        if len(rows) > 2 * len(self._centers):
            center_distances = self._space.compute_rdist(self._centers, row_index)
            rows = self._filter_by_centers(rows, center_distances, min_distance)
        return rows

    def _filter_by_centers(
        self, rows: Int64Array, center_bounds: Float64Array, min_distance: float
    ) -> Int64Array:
        """Keep the rows whose center's bound plus their distance to it reaches `min_distance`."""
        return rows[center_bounds[self._cells[rows]] + self._cell_distances[rows] >= min_distance]


def _compute_radii(space: UserDefinedSpace) -> Float64Array:
    """Compute all distances from the row that is most central between the ends of a long pair."""
    first_end = int(space.compute_rdist(None, 0).argmax())
    first_distances = space.compute_rdist(None, first_end)
    second_distances = space.compute_rdist(None, int(first_distances.argmax()))
    central_row = int(np.maximum(first_distances, second_distances).argmin())
    return space.compute_rdist(None, central_row)
