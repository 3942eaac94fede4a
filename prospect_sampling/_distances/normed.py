"""Distances that are the norm of a difference between rows."""

import copy
import functools
from typing import Self

import numpy as np

from .._base import tuning
from .._base.array_types import Float64Array, Int64Array
from .._base.distance_kernels import FLOAT64_LANE_COUNT, ManhattanNorm
from .._base.parallel import thread_map
from .._base.slicing import make_batches
from .._blocks.block_matrix import Block
from .._blocks.row_view import compute_squared_distances
from .._linalg.feature_space import FeatureSpace
from .._spatial.euclidean_sketch import EuclideanSketcher
from .._spatial.kdtree_kernels import KDTree
from .kernels import EuclideanMetric, ManhattanMetric, compute_pairwise_rdist
from .sketched import SketchedSpace
lazy from .._spatial.kdtree import build_kdtree
lazy from .._spatial.manhattan_sketch import ManhattanSketcher


class NormedSpace(SketchedSpace):
    """The rows of a feature space, in the `norm` of the subclass."""

    norm: ManhattanNorm | None

    def __init__(self, feature_space: FeatureSpace) -> None:
        self.matrix = feature_space.matrix
        self.row_count = feature_space.matrix.row_count
        self._scale_factor = feature_space.scale_factor

    def compute_rdist(self, row_indices: Int64Array | None, row_index: int) -> Float64Array:
        point = self.matrix.take_rows(np.array([row_index]))[0]
        if row_indices is None:
            return self.compute_rdist_to_point(point)
        return compute_squared_distances(self.matrix.view_rows(row_indices), point, self.norm)

    def compute_rdist_to_point(self, point: Float64Array) -> Float64Array:
        """Compute the rdist from any point to all rows."""
        task = functools.partial(_compute_block_rdist, point=point, norm=self.norm)
        return self.matrix.concatenate_blocks("computing distances", task)

    def rdist_to_dist(self, rdist: Float64Array) -> Float64Array:
        distances = np.sqrt(rdist)
        if self._scale_factor != 1:
            distances /= self._scale_factor
        return distances

    def should_use_brute_force(self) -> bool:
        if self.matrix.is_out_of_core:
            return False
        if self.row_count * self.matrix.column_count > tuning.MAX_BRUTE_FORCE_ELEMENTS:
            return False
        if self.row_count <= tuning.MAX_BRUTE_FORCE_ROWS:
            return True
        has_short_rows = tuning.MAX_KDTREE_COLUMNS < self.matrix.column_count < FLOAT64_LANE_COUNT
        if has_short_rows and self.row_count <= tuning.MAX_BRUTE_FORCE_SHORT_ROWS:
            return True
        return self._get_pairwise_cost() <= tuning.MAX_BRUTE_FORCE_COST

    def fill_distance_matrix(self, rdist: Float64Array) -> None:
        points = self.matrix.to_numpy()
        column_count = points.shape[1]
        remainder_columns = points[:, column_count - column_count % FLOAT64_LANE_COUNT :].T.copy()
        batch_size = self.row_count
        is_costly = self._get_pairwise_cost() >= tuning.MIN_PAIRWISE_COST_FOR_THREADS
        if is_costly and column_count >= FLOAT64_LANE_COUNT:
            row_pair_count = tuning.PAIRWISE_BATCH_ELEMENTS // (2 * column_count)
            batch_size = 2 * min(max(row_pair_count, 2), FLOAT64_LANE_COUNT)

        def fill_batch(batch: slice) -> None:
            compute_pairwise_rdist(
                points, remainder_columns, batch.start, batch.stop, self.norm, rdist
            )

        # The longest batches go first, so that the threads finish together.
        thread_map(fill_batch, make_batches(self.row_count, batch_size)[::-1])

    def _get_pairwise_cost(self) -> int:
        return self.row_count**2 * (self.matrix.column_count + tuning.PAIR_OVERHEAD_ELEMENTS)


class EuclideanSpace(NormedSpace):
    """Euclidean distances."""

    norm = None

    @functools.cached_property
    def sketcher(self) -> EuclideanSketcher:
        return EuclideanSketcher.fit(self.matrix)

    @functools.cached_property
    def kdtree(self) -> KDTree:
        """The tree that all selectors in this space share."""
        return build_kdtree(self.matrix.to_numpy())

    def get_kernel_metric(self, *, upper: bool = False) -> EuclideanMetric:
        sketcher = self.sketcher
        return EuclideanMetric(sketcher.get_rdist_scale(upper=upper), sketcher.distance_growth)

    def with_sketcher(self, sketcher: EuclideanSketcher) -> Self:
        """Return the same distances, bounded by other sketches."""
        space = copy.copy(self)
        vars(space).pop("all_sketches", None)
        vars(space).pop("block_sketches", None)
        space.sketcher = sketcher
        return space


class ManhattanSpace(NormedSpace):
    """Sums of absolute differences."""

    norm: ManhattanNorm = ManhattanNorm()

    @functools.cached_property
    def sketcher(self) -> ManhattanSketcher:
        return ManhattanSketcher.fit(self.matrix)

    def get_kernel_metric(self, *, upper: bool = False) -> ManhattanMetric:
        return ManhattanMetric(self.sketcher.scale_factor**2, float(upper), self.norm)


class AngularSpace(EuclideanSpace):
    """Angles in radians. They order pairs as the distances between rows of unit norm do."""

    def __init__(self, feature_space: FeatureSpace) -> None:
        matrix = feature_space.matrix
        super().__init__(
            FeatureSpace(matrix.with_transform(matrix.offset, matrix.scale, normalize=True))
        )

    def rdist_to_dist(self, rdist: Float64Array) -> Float64Array:
        angles = 2 * np.arcsin(np.minimum(np.sqrt(rdist) / 2, 1))
        return np.where(np.isinf(rdist), np.inf, angles)


class CosineSpace(AngularSpace):
    """One minus the cosine of the angle: half the squared distance between rows of unit norm."""

    def rdist_to_dist(self, rdist: Float64Array) -> Float64Array:
        return np.where(np.isinf(rdist), np.inf, np.minimum(rdist / 2, 2))

    def rdist_to_cost(self, rdist: Float64Array) -> Float64Array:
        return super().rdist_to_dist(rdist)


def _compute_block_rdist(
    block: Block, point: Float64Array, norm: ManhattanNorm | None
) -> Float64Array:
    return compute_squared_distances(block.rows, point, norm)
