"""Lower bounds on the squared distances from a batch of rows to all centers."""

import math
from typing import Protocol

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float32Array, Float64Array
from ..._base.simd import FLOAT32_LANE_COUNT
from ..._base.slicing import round_up
from ..._blocks.block_matrix import BlockMatrix
from ..._blocks.row_view import view_array
from .distance_kernels import fill_direct_bounds
lazy from ..._spatial.euclidean_sketch import EuclideanSketcher
lazy from ..._spatial.sketcher import pack_sketches


class CenterBounder(Protocol):
    """Bounds ``rdist * scale`` in float32."""

    scale: float

    def set_centers(self, centers: Float64Array) -> None:
        """Set the centers that the following bounds refer to."""

    def compute_bounds(self, batch: slice) -> Float32Array:
        """Return a row of bounds, padded to whole vectors, for each row in `batch`."""


class DirectBounder:
    """Computes the distances themselves, which needs no setup."""

    def __init__(self, matrix: BlockMatrix, cluster_count: int) -> None:
        self._points = matrix.to_numpy()
        padded_cluster_count = round_up(cluster_count, FLOAT32_LANE_COUNT)
        self._center_columns = np.zeros((matrix.column_count, padded_cluster_count))
        self.scale = math.ldexp(1, -2 * math.frexp(matrix.statistics.global_max_abs)[1])

    def set_centers(self, centers: Float64Array) -> None:
        self._center_columns[:, : len(centers)] = centers.T

    def compute_bounds(self, batch: slice) -> Float32Array:
        bounds = np.empty((batch.stop - batch.start, self._center_columns.shape[1]))
        fill_direct_bounds(self._points[batch], self._center_columns, self.scale, bounds)
        return bounds.astype(np.float32)


class SketchBounder:
    """Bounds the distances with Euclidean sketches."""

    def __init__(self, matrix: BlockMatrix) -> None:
        self._sketcher = EuclideanSketcher.fit(matrix)
        self._sketch = np.concatenate(matrix.map_blocks(self._sketcher.sketch_block))
        self.scale = self._sketcher.get_rdist_scale()

    def set_centers(self, centers: Float64Array) -> None:
        self._panels = pack_sketches(self._sketcher.sketch_rows(view_array(centers))).panels

    def compute_bounds(self, batch: slice) -> Float32Array:
        return self._sketcher.compute_lower_bounds(self._sketch[batch], self._panels)


def create_center_bounder(matrix: BlockMatrix, cluster_count: int) -> CenterBounder:
    """Choose the faster kind of bounds."""
    padded_cluster_count = round_up(cluster_count, FLOAT32_LANE_COUNT)
    distance_cost = matrix.column_count + tuning.KMEANS_DISTANCE_OVERHEAD
    if matrix.row_count * padded_cluster_count * distance_cost > tuning.MIN_KMEANS_WORK_FOR_BOUNDS:
        return SketchBounder(matrix)
    return DirectBounder(matrix, cluster_count)
