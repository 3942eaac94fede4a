"""Rigorous bounds on Manhattan distances, from float32 sums over segments of adjacent columns.

A centered row x is reduced to its segment sums y, and the norm r of its deviations from each
segment's mean. In the Manhattan norm, by the triangle inequality::

    |y - y'| <= distance <= |y - y'| + r + r'

Both bounds are tight for smooth spectra. For other data, each column is its own segment. Rounding
changes a bound by less than m + m', where m is `relative_margin` times ``|y| + r``. A sketch is
``(y, -m, r + 2 m)``.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._base import tuning
from .._base.array_types import Float32Array, Float64Array, Int64Array
from .._base.blas import limit_blas_threads
from .._blocks.block_matrix import BlockMatrix
from .._blocks.kernels import RowView
from .._blocks.row_view import allocate_row_buffer
from .manhattan_kernels import write_manhattan_sketches
from .sketch_kernels import CONSTANT_TERM, MAX_SKETCH_NORM, SCALE_TERM
from .sketcher import Sketcher, choose_sample_size, sample_matrix

#: Rounding the inputs, the last additions, the square and the threshold takes fewer steps.
_FLOAT32_ROUNDING_COUNT = 16
_HOLDOUT_COUNT = 64


@dataclass(frozen=True, eq=False)
class ManhattanSketcher(Sketcher):
    """Sketches ``(row - center) * scale_factor`` by `segment_count` nearly equal segments."""

    center: Float64Array
    scale_factor: float
    segment_count: int

    @classmethod
    def fit(cls, matrix: BlockMatrix) -> Self:
        """Choose the center, the scale and the segments from a sample of `matrix`."""
        center, scale_factor, sample = sample_matrix(matrix, choose_sample_size(matrix))
        segment_count = _choose_segment_count(sample) if len(sample) else matrix.column_count
        return cls(np.ascontiguousarray(center), scale_factor, segment_count)

    @property
    def sketch_length(self) -> int:
        return self.segment_count + 2

    @property
    def relative_margin(self) -> float:
        """The float32 rounding of a bound, relative to the sum of the rows' norms."""
        return (self.segment_count + _FLOAT32_ROUNDING_COUNT) * 2.0**-24

    def write_sketches(self, rows: RowView, indices: Int64Array, out: Float32Array) -> None:
        write_manhattan_sketches(
            rows,
            indices,
            self.center,
            self.scale_factor,
            _get_segment_offsets(len(self.center), self.segment_count),
            self.relative_margin,
            allocate_row_buffer(rows),
            out,
        )

    def convert_to_upper_bounds(self, sketch: Float32Array) -> Float32Array:
        return sketch  # `compute_manhattan_tile` takes the direction as an argument.

    def compute_radii(self, sketch: Float32Array) -> Float64Array:
        radii = abs(sketch[:, :CONSTANT_TERM]).sum(axis=1, dtype=np.float64)
        radii += sketch[:, SCALE_TERM]
        radii[radii >= MAX_SKETCH_NORM] = np.inf
        return np.asarray(radii / self.scale_factor)


def _get_segment_offsets(column_count: int, segment_count: int) -> Int64Array:
    return np.arange(segment_count + 1) * column_count // segment_count


def _choose_segment_count(sample: Float64Array) -> int:
    """Find the fewest segments whose sums retain most of the distance between near neighbors."""
    holdout_rows = sample[:_HOLDOUT_COUNT]
    column_count = sample.shape[1]
    with limit_blas_threads(0):
        shifted_rdist = np.vecdot(sample, sample) - 2 * (holdout_rows @ sample.T)
    np.fill_diagonal(shifted_rdist, np.inf)
    differences = holdout_rows - sample[shifted_rdist.argmin(axis=1)]
    differences = differences[differences.any(axis=1)]
    distances = abs(differences).sum(axis=1)
    for segment_count in tuning.MANHATTAN_SEGMENT_COUNTS:
        if 2 * segment_count > column_count or not len(distances):
            break
        starts = _get_segment_offsets(column_count, segment_count)[:-1]
        lower_bounds = abs(np.add.reduceat(differences, starts, axis=1)).sum(axis=1)
        if np.mean(lower_bounds / distances) > tuning.MIN_MANHATTAN_BOUND_RATIO:
            return segment_count
    return column_count
