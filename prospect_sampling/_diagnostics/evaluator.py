"""The coverage statistics of selections, and of random selections of the same sizes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._algorithms.density.kde import KernelDensityReference
from .._algorithms.maxmin.dispatch import create_selector
from .._base.array_types import Float64Array, Int64Array
from .._base.exceptions import Option
from .._base.slicing import sample_low_discrepancy_indices
from .._inputs.distance_options import DistanceOptions
from .._inputs.row_labels import EncodedLabels
from .._inputs.sample_set import SampleSet
from .._random.r_generator import RRandomState

#: In these kinds of input, the columns are not variables, so they have no density.
_INPUT_KINDS_WITHOUT_MSD = ("distances", "packed_bits")
#: The rows whose distances estimate the spread in a non-Euclidean metric.
_SPREAD_SAMPLE_SIZE = 32


class CoverageStatistics(NamedTuple):
    """The three statistics that `Coverage` documents."""

    radius: float
    mean_distance: float
    msd: float


class CoverageEvaluator:
    """Evaluates selections of internal row indices, in a space that is fitted once.

    The `existing` samples of `samples` are part of every selection.
    """

    def __init__(self, samples: SampleSet, options: DistanceOptions, *, msd: bool) -> None:
        self._samples = samples
        self._is_euclidean = options.metric in ("euclid", "mahal")
        self._feature_space, self._metric_space = options.build_metric_space(samples)
        self._densities = None
        if msd and options.input_kind not in _INPUT_KINDS_WITHOUT_MSD:
            self._densities = self._fit_densities(options)

    def iter_nearest_distances(
        self, order: Int64Array, sizes: Sequence[int]
    ) -> Iterator[Float64Array]:
        """Yield every row's distance to ``order[:size]``, for each of the ascending `sizes`."""
        selector = create_selector(self._metric_space, self._samples.create_selected_mask())
        selector.add_rows(self._samples.existing_indices)
        previous_size = 0
        for size in sizes:
            selector.add_rows(order[previous_size:size])
            previous_size = size
            nearest_rdist = selector.get_nearest_rdist()
            yield self._metric_space.rdist_to_dist(nearest_rdist[: self._samples.row_count])

    def compute_statistics(
        self, row_indices: Int64Array, nearest_distances: Float64Array
    ) -> CoverageStatistics:
        """Summarize a selection, given every row's distance to it."""
        msd = np.nan
        if self._densities is not None:
            all_indices = np.concatenate([self._samples.existing_indices, row_indices])
            msd = self._densities.compute_msd(all_indices)
        radius = float(nearest_distances.max())
        return CoverageStatistics(radius, float(nearest_distances.mean()), msd)

    def evaluate_prefixes(
        self, order: Int64Array, sizes: Sequence[int]
    ) -> list[CoverageStatistics]:
        """Return the statistics of ``order[:size]``, for each of the ascending `sizes`."""
        distances_by_size = zip(sizes, self.iter_nearest_distances(order, sizes), strict=True)
        return [
            self.compute_statistics(order[:size], distances)
            for size, distances in distances_by_size
        ]

    def evaluate_random_baseline(
        self, sizes: Sequence[int], groups: EncodedLabels | None, repeats: int, seed: int
    ) -> Float64Array:
        """Average the statistics of `repeats` random selections; the shape is (len(sizes), 3).

        With `groups`, a selection takes whole groups until it has at least `size` rows, as
        the samplers do.
        """
        random_state = RRandomState(seed)
        statistics = []
        for _ in range(repeats):
            if groups is None:
                order = random_state.sample_indices(self._samples.row_count, sizes[-1])
                statistics.append(self.evaluate_prefixes(order, sizes))
            else:
                order, whole_group_sizes = _draw_groups(random_state, groups.codes, sizes)
                statistics.append(self.evaluate_prefixes(order, whole_group_sizes))
        return np.mean(statistics, axis=0)

    def compute_spread(self) -> float:
        """Return the root of half the mean squared distance between two rows.

        With Euclidean distances, that is exactly the root of the total variance. With others, it
        is estimated from the distances of `_SPREAD_SAMPLE_SIZE` evenly spaced rows to all rows.
        """
        row_count = self._metric_space.row_count
        other_row_count = max(row_count - 1, 1)
        if self._is_euclidean:
            sum_of_squares = self._feature_space.matrix.statistics.sum_squared_deviations.sum()
            deviation = np.sqrt(sum_of_squares / other_row_count)
            return float(deviation / self._feature_space.scale_factor)
        if row_count <= _SPREAD_SAMPLE_SIZE:
            sampled_rows = np.arange(row_count)
        else:
            sampled_rows = sample_low_discrepancy_indices(row_count, _SPREAD_SAMPLE_SIZE)
        norm = 0.0
        for row in sampled_rows.tolist():
            rdist = self._metric_space.compute_rdist(None, row)
            # Unlike a sum of squares, `hypot` neither overflows nor underflows.
            norm = np.hypot.reduce(self._metric_space.rdist_to_dist(rdist), initial=norm)
        return float(norm / np.sqrt(2 * len(sampled_rows) * other_row_count))

    def _fit_densities(self, options: DistanceOptions) -> KernelDensityReference:
        space = self._feature_space
        if options.metric == "mahal" and options.pc is None:
            # The msd is defined on the columns, and whitening has rotated them.
            column_options = DistanceOptions("euclid", None, options.center, options.scale)
            space = column_options.fit_feature_space(self._samples)
        space.matrix.check_in_memory(
            t"The msd without {Option('pc')}", t"pass {Option('pc')} or {Option('msd', False)}"
        )
        return KernelDensityReference(space)


def _draw_groups(
    random_state: RRandomState, group_codes: Int64Array, sizes: Sequence[int]
) -> tuple[Int64Array, list[int]]:
    """Order the rows of randomly drawn groups, and round each size up to the end of a group."""
    group_sizes = np.bincount(group_codes)
    drawn_groups = random_state.sample_indices(len(group_sizes), min(len(group_sizes), sizes[-1]))
    group_ranks = np.full(len(group_sizes), len(drawn_groups))
    group_ranks[drawn_groups] = np.arange(len(drawn_groups))
    order = np.argsort(group_ranks[group_codes], kind="stable")
    group_ends = group_sizes[drawn_groups].cumsum()
    return order, group_ends[group_ends.searchsorted(sizes)].tolist()
