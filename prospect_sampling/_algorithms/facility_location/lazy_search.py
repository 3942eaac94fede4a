"""The maximum of an expensive function of a row, evaluated only where upper bounds allow."""

import math
from abc import ABC, abstractmethod

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array
from ..._distances.base import MetricSpace
from .gain_bounds import GainBounder

#: Values within this fraction of the best value tie, and the lowest row index wins.
TIE_RTOL = 1e-9
#: A bound within this fraction of the best value differs from it by rounding alone. Not evaluating
#: such rows keeps a search among many tied rows short.
ROUNDING_RTOL = 1e-14

#: The bound of a row that cannot be the result.
INELIGIBLE = -math.inf


class LazySearch(ABC):
    """Maximizes a function of a candidate's distances to the first `row_count` rows of `space`."""

    def __init__(self, space: MetricSpace, row_count: int, bounder: GainBounder | None) -> None:
        self._space = space
        self._row_count = row_count
        self._bounder = bounder
        self._row_indices = None if row_count == space.row_count else np.arange(row_count)
        #: An upper bound on the value of each row, which a search tightens.
        self._bounds = np.full(row_count, math.inf)
        self._is_exact = np.zeros(row_count, bool)
        self._best_value = -math.inf
        #: The number of exact values computed so far.
        self.evaluation_count = 0

    @abstractmethod
    def _compute_value(self, distances: Float64Array) -> float:
        """Compute the value of a candidate from its distances."""

    @abstractmethod
    def _compute_bounds(self, bounder: GainBounder, candidates: Int64Array) -> Float64Array:
        """Compute upper bounds on the values of `candidates`."""

    @abstractmethod
    def _report_progress(self, pending_count: int) -> None:
        """Update the progress bar. `pending_count` rows could still exceed the best value."""

    def _compute_rdist(self, row: int) -> Float64Array:
        return self._space.compute_rdist(self._row_indices, row)

    def _invalidate_values(self) -> None:
        """Begin a new search, in which the earlier values are only upper bounds."""
        self._is_exact[:] = False
        self._best_value = -math.inf

    def _evaluate_row(self, row: int) -> Float64Array:
        """Replace the bound of `row` with its exact value, and return its rdist to all rows."""
        rdist = self._compute_rdist(row)
        value = self._compute_value(self._space.rdist_to_cost(rdist))
        self.evaluation_count += 1
        self._best_value = max(self._best_value, value)
        self._bounds[row] = value
        self._is_exact[row] = True
        if self._bounder is not None:
            # In a normed space, rows at distance 0 have equal values, which no sketch can separate.
            duplicates = np.flatnonzero(rdist == 0)
            duplicates = duplicates[self._bounds[duplicates] != INELIGIBLE]
            self._bounds[duplicates] = value
            self._is_exact[duplicates] = True
        return rdist

    def _find_maximum(self) -> int:
        """Find the lowest row whose value ties with the maximum. One row must be eligible."""
        if self._bounder is not None:
            self._tighten_bounds(self._bounder)
        elif self._best_value == -math.inf:
            self._evaluate_row(int(self._bounds.argmax()))

        candidates = np.flatnonzero(self._bounds > self._get_cutoff())
        candidates = candidates[np.argsort(-self._bounds[candidates])]
        for position, row in enumerate(candidates.tolist()):
            if self._bounds[row] > self._get_cutoff():
                self._report_progress(len(candidates) - position)
                self._evaluate_row(row)

        tie_threshold = self._best_value - TIE_RTOL * abs(self._best_value)
        while True:
            row = int(np.argmax(self._bounds >= tie_threshold))
            if self._is_exact[row]:
                return row
            self._evaluate_row(row)

    def _get_cutoff(self) -> float:
        """Return the largest bound that cannot exceed the best value."""
        if self._best_value == -math.inf:
            return INELIGIBLE
        return self._best_value + ROUNDING_RTOL * abs(self._best_value)

    def _tighten_bounds(self, bounder: GainBounder) -> None:
        """Recompute the largest bounds, in growing batches, until the rest are below the cutoff."""
        bounds = self._bounds
        stale_rows = np.flatnonzero(bounds > self._get_cutoff())
        batch_size = tuning.MIN_GAIN_BATCH_SIZE
        while len(stale_rows):
            self._report_progress(len(stale_rows))
            batch_size = min(batch_size, len(stale_rows))
            stale_rows = stale_rows[np.argpartition(-bounds[stale_rows], batch_size - 1)]
            batch = stale_rows[:batch_size]
            # Unlike `minimum`, `fmin` keeps the old bound where an overflow has produced NaN.
            bounds[batch] = np.fmin(bounds[batch], self._compute_bounds(bounder, batch))
            leading_row = int(batch[bounds[batch].argmax()])
            if bounds[leading_row] > self._get_cutoff():
                self._evaluate_row(leading_row)

            stale_rows = stale_rows[batch_size:]
            stale_rows = stale_rows[bounds[stale_rows] > self._get_cutoff()]
            batch_size = min(batch_size * tuning.GAIN_BATCH_GROWTH, tuning.MAX_GAIN_BATCH_SIZE)
