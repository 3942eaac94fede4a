"""The row with the smallest sum of distances. The package's docstring derives the bounds."""

from collections.abc import Iterator

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array
from ..._base.progress import report_progress
from ..._base.slicing import make_batches
from ..._distances.base import MetricSpace
from ..._distances.normed import EuclideanSpace, NormedSpace
from .gain_bounds import GainBounder, create_gain_bounder
from .lazy_search import LazySearch

#: Covers the rounding of float64 sums over the rows.
TANGENT_MARGIN = 1e-8
#: A smaller rdist may have underflowed, so its row is omitted from a tangent plane.
MIN_TANGENT_RDIST = 1e-280


def find_medoid(space: MetricSpace, row_count: int) -> int:
    """Find the medoid of the first `row_count` rows of `space`.

    Sums of distances within a relative 1e-9 of the smallest tie, and the lowest row wins.
    """
    return MedoidSearch(space, row_count, create_gain_bounder(space, row_count)).find_medoid()


class MedoidSearch(LazySearch):
    """A search whose value is the negated sum of a candidate's distances."""

    def find_medoid(self) -> int:
        """Run the search."""
        if self._bounder is not None:
            assert isinstance(self._space, NormedSpace)
            rdist_to_mean = self._space.compute_rdist_to_point(self._space.matrix.statistics.mean)
            reference_row = int(rdist_to_mean[: self._row_count].argmin())
            self._bounder.set_reference(self._evaluate_row(reference_row), count_losses=True)
            self._reference_value = self._best_value
            if type(self._space) is EuclideanSpace:  # Its subclasses have other distances.
                self._apply_tangent_planes(self._space)
        return self._find_maximum()

    def _compute_value(self, distances: Float64Array) -> float:
        return -float(distances.sum())

    def _compute_bounds(self, bounder: GainBounder, candidates: Int64Array) -> Float64Array:
        return self._reference_value + bounder.compute_bounds(candidates)

    def _report_progress(self, pending_count: int) -> None:
        report_progress("finding the medoid", self._row_count - pending_count, self._row_count)

    def _apply_tangent_planes(self, space: EuclideanSpace) -> None:
        """Add planes at the most promising rows, while they exclude more rows than they cost."""
        pending_count = self._row_count
        plane_budget = tuning.INITIAL_TANGENT_PLANE_BUDGET
        while plane_budget >= 1 and pending_count > tuning.TANGENT_PLANE_COST:
            self._report_progress(pending_count)
            row = int(self._bounds.argmax())
            sum_bounds = compute_tangent_bounds(space, row, self._evaluate_row(row))
            np.minimum(self._bounds, -sum_bounds, out=self._bounds)
            excluded_count = pending_count - int((self._bounds > self._get_cutoff()).sum())
            pending_count -= excluded_count
            plane_budget += excluded_count / tuning.TANGENT_PLANE_COST - 1
            plane_budget = min(plane_budget, tuning.INITIAL_TANGENT_PLANE_BUDGET)


def compute_tangent_bounds(space: EuclideanSpace, row: int, rdist: Float64Array) -> Float64Array:
    """Bound each row's sum of distances from below, given the `rdist` from `row` to those rows."""
    matrix = space.matrix
    point = matrix.take_rows(np.array([row]))[0]
    batch_size = tuning.TANGENT_BATCH_ELEMENTS // matrix.column_count

    def iter_differences() -> Iterator[tuple[slice, Float64Array]]:
        for batch in make_batches(len(rdist), batch_size):
            yield batch, matrix.take_rows(np.arange(batch.start, batch.stop)) - point

    norms = np.sqrt(rdist)
    is_included = rdist > MIN_TANGENT_RDIST
    weights = np.divide(1, norms, out=np.zeros_like(norms), where=is_included)
    gradient = np.zeros(matrix.column_count)
    for batch, differences in iter_differences():
        gradient -= np.einsum("i,ij->j", weights[batch], differences)

    norm_sum = norms.sum(where=is_included)
    sum_bounds = norm_sum - TANGENT_MARGIN * (norm_sum + len(norms) * norms)
    for batch, differences in iter_differences():
        sum_bounds[batch] += np.einsum("ij,j->i", differences, gradient)
    distance_per_norm = space.rdist_to_cost(np.ones(1))[0]
    return np.asarray(sum_bounds * distance_per_norm)
