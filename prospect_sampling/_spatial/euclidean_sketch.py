"""Rigorous bounds on Euclidean distances, from int16 sketches.

A centered row x is reduced to z = (y, r): its coordinates y in a few orthonormal directions, and
the norm r of the residual. Without a basis, z = x. Then ``|z - z'|`` is at most the distance, and
with the sign of r' reversed it is at least the distance.

z is stored as ``s * q``, where q is int16 with norm `QUANTIZED_NORM`, and s is the row's own scale.
With delta the `quantization_error`, ``|z - s q| <= delta |z|``. For D = ``|s q - s' q'|`` and any
eps in (0, 1), the triangle inequality and ``2 a b <= eps a**2 + b**2 / eps`` give::

    distance**2 >= (1 - eps) D**2 - (2 delta**2 / eps)           (|z|**2 + |z'|**2)
    distance**2 <= (1 + eps) D**2 + (2 delta**2 / eps) (1 + eps) (|z|**2 + |z'|**2)

In the second line, D is computed with the sign of r' reversed. eps is the `distance_margin`, and
the factor on the norms, with float32 rounding, the `norm_margin`. Both are folded into the sketch,
so that a bound is ``c + c' - 2 t t' (q . q')``, with the scale term ``t = s sqrt(1 - eps)`` and the
constant term ``c = (1 - norm_margin) |t q|**2``. The integer dot product is exact.

A lower bound also gives an upper one, with no second product. The two differ by the margins and by
``4 r r' <= 2 r**2 + 2 r'**2``, and each sketch's slack term holds its own row's part of that. The
upper bound is the lower bound plus both slack terms, times `distance_growth`.
"""

import functools
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._base import tuning
from .._base.array_types import Float32Array, Float64Array, Int64Array, allocate_aligned_zeros
from .._blocks.block_matrix import BlockMatrix
from .._blocks.kernels import RowView
from .._linalg.matmul import pack_panels
from .projection_basis import fit_diameter_basis, fit_neighbor_basis
from .sketch_kernels import (
    CONSTANT_TERM,
    MAX_SKETCH_NORM,
    PANEL_WIDTH,
    QUANTIZED_NORM,
    ROWS_PER_TILE,
    SCALE_TERM,
    SLACK_TERM,
    UNDERFLOW_MARGIN,
    SketchParameters,
    fill_bounds,
    write_euclidean_sketches,
)
from .sketcher import Sketcher, choose_sample_size, sample_matrix

_FLOAT32_ROUNDING = 2.0**-24
_FLOAT64_ROUNDING = 2.0**-53
#: Storing c and c', four operations, and the threshold each round by at most twice the norms.
_FLOAT32_ROUNDING_COUNT = 16
#: This ratio of eps to delta balances the two margins for distances near a fifth of the norms.
_MARGIN_RATIO = 8
_MAX_DISTANCE_MARGIN = 0.25


@dataclass(frozen=True, eq=False)
class EuclideanSketcher(Sketcher):
    """Sketches ``(row - center) * scale_factor`` in `basis`, or as it is if that has no rows."""

    center: Float64Array
    scale_factor: float
    basis: Float64Array

    @classmethod
    def fit(cls, matrix: BlockMatrix) -> Self:
        """Choose the center, the scale and the basis from a sample of `matrix`."""
        center, scale_factor, sample = sample_matrix(matrix, choose_sample_size(matrix))
        return cls(center, scale_factor, fit_neighbor_basis(sample))

    def refit_for_diameter(self, matrix: BlockMatrix, min_rdist: float) -> Self:
        """Choose the basis that best shows pairs of rows to be nearer than `min_rdist`."""
        sample_size = min(matrix.row_count, tuning.DIAMETER_SAMPLE_SIZE)
        _, scale_factor, sample = sample_matrix(matrix, sample_size)
        return replace(self, basis=fit_diameter_basis(sample, min_rdist * scale_factor**2))

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the cached `_parameters`, whose layout depends on the host."""
        return type(self), (self.center, self.scale_factor, self.basis)

    @property
    def coordinate_count(self) -> int:
        """The length of z."""
        return len(self.basis) + 1 if len(self.basis) else len(self.center)

    @property
    def sketch_length(self) -> int:
        # Two int16 coordinates per word, then three terms: `SLACK_TERM` is the index -3.
        return (self.coordinate_count + 1) // 2 - SLACK_TERM

    @functools.cached_property
    def quantization_error(self) -> float:
        """The bound delta on ``|z - s q| / |z|``."""
        error = 0.5 * math.sqrt(self.coordinate_count) / QUANTIZED_NORM + 2 * _FLOAT32_ROUNDING
        if len(self.basis):
            # r**2 is a difference of float64 sums, with a relative error f, so r is off by sqrt(f).
            term_count = 4 * len(self.center) * math.sqrt(self.coordinate_count)
            error += math.sqrt(term_count * _FLOAT64_ROUNDING)
        return error

    @functools.cached_property
    def distance_margin(self) -> float:
        """The margin eps, relative to the squared distance."""
        return min(_MARGIN_RATIO * self.quantization_error, _MAX_DISTANCE_MARGIN)

    @functools.cached_property
    def norm_margin(self) -> float:
        """The margin relative to the sum of the stored squared norms."""
        error = self.quantization_error
        margin = self.distance_margin
        quantization_margin = 2 * error**2 / margin / ((1 - margin) * (1 - error) ** 2)
        return quantization_margin + _FLOAT32_ROUNDING_COUNT * _FLOAT32_ROUNDING

    def get_rdist_scale(self, *, upper: bool = False) -> float:
        """Return the factor between an rdist and its lower bounds, or its `upper` bounds."""
        if not upper:
            return self.scale_factor**2
        return self.scale_factor**2 / (self.distance_growth * self._norm_growth)

    @property
    def distance_growth(self) -> float:
        """The factor that turns the subtracted `distance_margin` into an added one."""
        return (1 + self.distance_margin) / (1 - self.distance_margin)

    @property
    def _norm_growth(self) -> float:
        """The factor that turns the subtracted `norm_margin` into an added one."""
        return (1 + self.norm_margin) / (1 - self.norm_margin)

    @functools.cached_property
    def _parameters(self) -> SketchParameters:
        return SketchParameters(
            center=np.ascontiguousarray(self.center),
            scale_factor=self.scale_factor,
            basis_panels=pack_panels(self.basis),
            coordinate_count=self.coordinate_count,
            distance_factor=math.sqrt(1 - self.distance_margin),
            norm_margin=self.norm_margin,
        )

    def write_sketches(self, rows: RowView, indices: Int64Array, out: Float32Array) -> None:
        parameters = self._parameters
        panel_count, _, panel_width = parameters.basis_panels.shape
        centered_rows = allocate_aligned_zeros((ROWS_PER_TILE + 1, len(self.center)))
        projected_rows = np.zeros((ROWS_PER_TILE, panel_count * panel_width + 1))
        write_euclidean_sketches(
            rows, indices, parameters, centered_rows, projected_rows, out, out.view(np.int16)
        )

    def convert_to_upper_bounds(self, sketch: Float32Array) -> Float32Array:
        converted = sketch.copy()
        if len(self.basis):
            converted.view(np.int16)[:, len(self.basis)] *= -1
        converted[:, CONSTANT_TERM] += 4 * UNDERFLOW_MARGIN
        converted[:, SCALE_TERM] /= self._norm_growth
        return converted

    def compute_radii(self, sketch: Float32Array) -> Float64Array:
        # The scale term is proportional to |z| = |x|, unless the row was too small or too large.
        factor = QUANTIZED_NORM * (1 + 4 * _FLOAT32_ROUNDING) / self._parameters.distance_factor
        norms = np.multiply(sketch[:, SCALE_TERM], factor, dtype=np.float64)
        norms[norms >= MAX_SKETCH_NORM] = np.inf
        norms += math.sqrt(UNDERFLOW_MARGIN)
        norms /= self.scale_factor
        return np.asarray(norms)

    def compute_lower_bounds(self, sketch: Float32Array, panels: Float32Array) -> Float32Array:
        """Bound ``rdist * scale_factor**2`` from each sketched row to each column of `panels`."""
        bounds = np.empty((len(sketch), len(panels) * PANEL_WIDTH), np.float32)
        fill_bounds(sketch, panels, bounds)
        return bounds
