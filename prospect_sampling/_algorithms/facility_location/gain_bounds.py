"""Upper bounds on the gains of many candidates at once. The package's docstring derives them."""

import math

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array, Int64Array
from ..._base.exceptions import Option
from ..._base.parallel import thread_map
from ..._base.slicing import make_batches, partition_work, round_up
from ..._distances.base import MetricSpace
from ..._distances.normed import NormedSpace
from ..._spatial.sketch_kernels import PANEL_WIDTH, ROWS_PER_TILE
from ..._spatial.sketcher import pack_sketches
from .kernels import GainTerms, accumulate_gain_bounds

#: Covers the rounding of `ROWS_PER_SUM` float32 terms, 8e-6, and the error of the slopes.
GAIN_MARGIN = 2e-5
#: Covers the rounding of a float64 sum that contains an exact term.
EXACT_TERM_MARGIN = 4e-15
#: The relative step in rdist of the backward difference that gives a slope.
SLOPE_STEP = 1e-6
#: The range of scaled rdist within which float32 neither underflows nor overflows.
MIN_SCALED_RDIST = 2.0**-80
MAX_SCALED_RDIST = 2.0**120
#: The smallest weight for which the product with a radius does not underflow in float32.
MIN_WEIGHT = 2.0**-50


class GainBounder:
    """Bounds the gains of candidates over the first `row_count` rows of a normed space."""

    def __init__(self, space: NormedSpace, row_count: int) -> None:
        self._space = space
        self._row_count = row_count
        self._metric = space.get_kernel_metric()
        self._tile_count = round_up(row_count, ROWS_PER_TILE) // ROWS_PER_TILE
        sketch = space.all_sketches
        if sketch is None:  # A memory map. Sketching it again for each batch would take far longer.
            sketch = np.concatenate(space.matrix.map_blocks(space.sketcher.sketch_block))
        self._sketch = sketch

    def set_reference(self, rdist: Float64Array, *, count_losses: bool = False) -> None:
        """Set each row's current `rdist`, which a candidate is to reduce.

        With `count_losses`, a row that is farther from the candidate reduces the gain.
        """
        scale_factor = math.sqrt(self._metric.rdist_scale)
        max_increase = math.inf if count_losses else 0.0
        rdist = self._separate_outliers(rdist, max_increase)
        distances = self._space.rdist_to_cost(rdist)
        inner_rdist = rdist * (1 - SLOPE_STEP)
        radii = np.sqrt(rdist) * scale_factor
        rises = distances - self._space.rdist_to_cost(inner_rdist)
        runs = radii * (1 - math.sqrt(1 - SLOPE_STEP))
        is_safe = (radii > math.sqrt(MIN_SCALED_RDIST)) & (radii < math.sqrt(MAX_SCALED_RDIST))
        # Dividing by the largest distance keeps the slopes from underflowing for tiny units.
        max_distance = float(distances.max()) or 1.0
        slopes = np.divide(rises / max_distance, runs, out=np.zeros_like(rdist), where=is_safe)
        max_slope = float(slopes.max())
        is_safe &= slopes > MIN_WEIGHT * max_slope

        terms = GainTerms(
            radii=np.zeros(self._tile_count * ROWS_PER_TILE, np.float32),
            weights=np.zeros(self._tile_count * ROWS_PER_TILE, np.float32),
            max_increase=max_increase,
        )
        # ``r * (1 + margin) - c * (1 - margin)``, with the second factor moved out of the sum.
        radii *= (1 + GAIN_MARGIN) / (1 - GAIN_MARGIN)
        np.copyto(terms.radii[: self._row_count], radii, where=is_safe)
        np.divide(slopes, max_slope, out=terms.weights[: self._row_count], where=is_safe)
        self._terms = terms
        self._sum_factor = max_slope * (1 - GAIN_MARGIN)
        self._max_distance = max_distance
        self._unsafe_distance_sum = float(distances.sum(where=~is_safe)) * (1 + GAIN_MARGIN)

    def compute_bounds(self, candidates: Int64Array) -> Float64Array:
        """Return an upper bound on the gain of each row in `candidates`."""
        batch_size = round_up(tuning.MAX_GAIN_PANEL_WORDS // self._sketch.shape[1] + 1, PANEL_WIDTH)
        batches = make_batches(len(candidates), batch_size)
        sums = np.concatenate([self._sum_terms(candidates[batch]) for batch in batches])
        bounds = sums * self._sum_factor * self._max_distance + self._unsafe_distance_sum
        for outlier_terms in self._outlier_terms:
            bounds += outlier_terms[candidates]
        return bounds

    def _separate_outliers(self, rdist: Float64Array, max_increase: float) -> Float64Array:
        """Compute the terms of a few extreme rows exactly, and return `rdist` with 0 for those.

        The margin of a term is relative, so that of one extreme row could hide all other terms.
        """
        self._outlier_terms: list[Float64Array] = []
        max_rdist = MAX_SCALED_RDIST / self._metric.rdist_scale
        if max_increase > 0:  # Otherwise, such a row is selected next, and ends the search early.
            max_rdist = min(max_rdist, self._row_count**2 * float(np.median(rdist)))
        outliers = np.flatnonzero(rdist > max_rdist)[: tuning.MAX_EXACT_OUTLIER_COUNT]
        if not len(outliers):
            return rdist

        outlier_distances = self._space.rdist_to_cost(rdist[outliers])
        for row, distance in zip(outliers.tolist(), outlier_distances, strict=True):
            increases = self._space.rdist_to_cost(self._space.compute_rdist(None, row)) - distance
            terms = -np.minimum(increases, max_increase)
            self._outlier_terms.append(terms + EXACT_TERM_MARGIN * abs(terms))
        rdist = rdist.copy()
        rdist[outliers] = 0
        return rdist

    def _sum_terms(self, candidates: Int64Array) -> Float64Array:
        panels = pack_sketches(self._sketch[candidates]).panels
        panel_count, sketch_length, lane_count = panels.shape

        def sum_tiles(tiles: slice) -> Float64Array:
            sums = np.zeros((panel_count, lane_count))
            start = tiles.start * ROWS_PER_TILE
            stop = tiles.stop * ROWS_PER_TILE
            lane_sums = np.empty(lane_count, np.float32)
            accumulate_gain_bounds(
                self._sketch, self._terms, start, stop, panels, self._metric, lane_sums, sums
            )
            return sums.ravel()[: len(candidates)]

        # One vector operation on float32 costs about as much as one element of other loops.
        tile_cost = ROWS_PER_TILE * panel_count * sketch_length
        tile_slices = partition_work(
            self._tile_count, tile_cost, tuning.MAX_ELEMENTS_PER_KERNEL_CALL
        )
        return np.sum(thread_map(sum_tiles, tile_slices), axis=0)


def create_gain_bounder(space: MetricSpace, row_count: int) -> GainBounder | None:
    """Create a `GainBounder`, or return None if the metric has no sketch or the input is small."""
    if not isinstance(space, NormedSpace):
        return None
    space.matrix.check_random_access(
        t"A search for medoids without {Option('pc')}", t"pass {Option('pc', 'auto')}"
    )
    if row_count <= tuning.MIN_ROWS_FOR_GAIN_BOUNDS:
        return None
    return GainBounder(space, row_count)
