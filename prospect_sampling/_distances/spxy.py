"""SPXY's distance: the sum of those in X and in y, each as a fraction of its diameter."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._base.array_types import Float32Array, Float64Array, Int64Array
from .._blocks.kernels import RowView
from .._blocks.row_view import subset_rows
from .._linalg.feature_space import FeatureSpace
from .._spatial.euclidean_sketch import EuclideanSketcher
from .._spatial.sketcher import Sketcher, choose_scale_factor
from .base import MetricSpace
from .kernels import SpxyMetric
from .normed import EuclideanSpace
from .sketched import SketchedSpace

#: Exceeds the relative float32 rounding of two square roots, their weighted sum and its square.
_COMBINATION_MARGIN = 2.0**-20
#: Keeps bounds finite in float32. Lower bounds stay valid, and upper ones exceed every distance.
_MAX_X_WEIGHT = 2.0**60


@dataclass(frozen=True, eq=False)
class SpxySketcher(Sketcher):
    """Sketches a row of X, and appends its row of `y_sketch`.

    `source_indices` holds, for each row of `y_sketch`, its ascending index in the array behind X.
    """

    x_sketcher: EuclideanSketcher
    y_sketcher: EuclideanSketcher
    x_diameter: float
    y_diameter: float
    y_sketch: Float32Array
    source_indices: Int64Array

    @property
    def sketch_length(self) -> int:
        return self.x_sketcher.sketch_length + self.y_sketcher.sketch_length

    def write_sketches(self, rows: RowView, indices: Int64Array, out: Float32Array) -> None:
        x_length = self.x_sketcher.sketch_length
        out[indices, :x_length] = self.x_sketcher.sketch_rows(subset_rows(rows, indices))
        y_indices = self.source_indices.searchsorted(rows.row_indices[indices])
        out[indices, x_length:] = self.y_sketch[y_indices]

    def convert_to_upper_bounds(self, sketch: Float32Array) -> Float32Array:
        x_sketch, y_sketch = np.hsplit(sketch, [self.x_sketcher.sketch_length])
        x_sketch = self.x_sketcher.convert_to_upper_bounds(x_sketch)
        y_sketch = self.y_sketcher.convert_to_upper_bounds(y_sketch)
        return np.hstack([x_sketch, y_sketch])

    def compute_radii(self, sketch: Float32Array) -> Float64Array:
        x_sketch, y_sketch = np.hsplit(sketch, [self.x_sketcher.sketch_length])
        x_radii = self.x_sketcher.compute_radii(x_sketch)
        y_radii = self.y_sketcher.compute_radii(y_sketch)
        return x_radii / self.x_diameter + y_radii / self.y_diameter


class SpxySpace(SketchedSpace):
    """The distance ``dX / max(dX) + dy / max(dy)``, where both terms are Euclidean."""

    matrix_determines_distances = False

    def __init__(
        self,
        variables: FeatureSpace,
        responses: FeatureSpace,
        compute_diameter: Callable[[MetricSpace], float],
    ) -> None:
        """`compute_diameter` returns the square root of the largest rdist in a space."""
        self.matrix = variables.matrix
        self.row_count = variables.matrix.row_count
        self._x_space = EuclideanSpace(variables)
        self._y_space = EuclideanSpace(responses)
        self._compute_diameter = compute_diameter

    @functools.cached_property
    def sketcher(self) -> SpxySketcher:
        # Where X is constant, its distances are zero whatever they are divided by.
        x_diameter = self._compute_diameter(self._x_space) or 1.0
        y_diameter = self._compute_diameter(self._y_space) or 1.0
        y_sketcher = _scale_to_diameter(self._y_space.sketcher, y_diameter)
        return SpxySketcher(
            x_sketcher=_scale_to_diameter(self._x_space.sketcher, x_diameter),
            y_sketcher=y_sketcher,
            x_diameter=x_diameter,
            y_diameter=y_diameter,
            y_sketch=y_sketcher.sketch_rows(self._y_space.matrix.view_all_rows()),
            source_indices=self.matrix.sources[0].row_indices,
        )

    @functools.cached_property
    def _y(self) -> Float64Array:
        return self._y_space.matrix.to_numpy()

    def get_kernel_metric(self, *, upper: bool = False) -> SpxyMetric:
        sketcher = self.sketcher
        x_unit = math.sqrt(sketcher.x_sketcher.get_rdist_scale(upper=upper)) * sketcher.x_diameter
        y_unit = math.sqrt(sketcher.y_sketcher.get_rdist_scale(upper=upper)) * sketcher.y_diameter
        margin = -_COMBINATION_MARGIN if upper else _COMBINATION_MARGIN
        return SpxyMetric(
            rdist_scale=y_unit**2 * (1 + margin),
            x_length=sketcher.x_sketcher.sketch_length,
            x_weight=min(y_unit / x_unit, _MAX_X_WEIGHT),
            y=self._y,
            x_diameter=sketcher.x_diameter,
            y_diameter=sketcher.y_diameter,
        )

    def should_use_brute_force(self) -> bool:
        return self._x_space.should_use_brute_force()

    def fill_distance_matrix(self, rdist: Float64Array) -> None:
        y_rdist = np.empty_like(rdist)
        for space, distances in ((self._x_space, rdist), (self._y_space, y_rdist)):
            space.fill_distance_matrix(distances)
            np.sqrt(distances, out=distances)
            distances /= distances.max() or 1.0
        rdist += y_rdist
        rdist *= rdist


def _scale_to_diameter(sketcher: EuclideanSketcher, diameter: float) -> EuclideanSketcher:
    """Rescale so that no row is shrunk, which would invalidate the sum of two upper bounds."""
    return replace(sketcher, scale_factor=choose_scale_factor(diameter))
