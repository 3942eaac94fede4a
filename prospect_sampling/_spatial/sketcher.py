"""What the sketches of all norms have in common."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._base import tuning
from .._base.array_types import Float32Array, Float64Array, Int64Array, allocate_aligned_zeros
from .._base.slicing import sample_low_discrepancy_indices
from .._blocks.block_matrix import Block, BlockMatrix
from .._blocks.kernels import RowView
from .sketch_kernels import CONSTANT_TERM, PANEL_WIDTH

#: The scale, and any median, are estimated from this many rows.
_MEDIAN_SAMPLE_SIZE = 17
#: Keeps the square of a scale factor finite.
_MAX_SCALE_EXPONENT = 400
#: A sampled row is shrunk to this multiple of the typical norm, so that it cannot dominate.
_MAX_RELATIVE_NORM = 16


@dataclass(frozen=True, eq=False)
class Sketcher(ABC):
    """Summarizes rows as sketches. Its fields affect speed, and never a result.

    A sketch is a row of float32 words. It has no host-dependent layout.
    """

    @property
    @abstractmethod
    def sketch_length(self) -> int:
        """The number of words in a sketch."""

    @abstractmethod
    def write_sketches(self, rows: RowView, indices: Int64Array, out: Float32Array) -> None:
        """Write the sketch of row i of `rows` to ``out[i]``, for each i in `indices`."""

    @abstractmethod
    def convert_to_upper_bounds(self, sketch: Float32Array) -> Float32Array:
        """Return the sketches that give upper bounds, not lower ones, when packed into panels."""

    @abstractmethod
    def compute_radii(self, sketch: Float32Array) -> Float64Array:
        """Bound each row's distance from one fixed center from above, in the units of the data."""

    def sketch_rows(self, rows: RowView, indices: Int64Array | None = None) -> Float32Array:
        """Sketch all `rows`, or only those at `indices`, leaving the others uninitialized."""
        sketch = np.empty((len(rows.row_indices), self.sketch_length), np.float32)
        self.write_sketches(rows, np.arange(len(sketch)) if indices is None else indices, sketch)
        return sketch

    def sketch_block(self, block: Block) -> Float32Array:
        """Sketch all rows of a block."""
        return self.sketch_rows(block.rows)


class PanelArray(NamedTuple):
    """Sketches packed into `panels` of the host's width. Pickling repacks them for the receiver.

    Sketch j is ``panels[j // PANEL_WIDTH, :, j % PANEL_WIDTH]``. Unused lanes have the constant
    term `padding`, which no threshold accepts.
    """

    panels: Float32Array
    sketch_count: int
    padding: float

    def __reduce__(self) -> tuple[Any, ...]:
        sketch = self.panels.transpose(0, 2, 1).reshape(-1, self.panels.shape[1])
        return pack_sketches, (sketch[: self.sketch_count], self.padding)


def allocate_panels(capacity: int, sketch_length: int, padding: float = np.inf) -> Float32Array:
    """Allocate empty panels for `capacity` sketches."""
    panel_count = -(-capacity // PANEL_WIDTH)
    panels = allocate_aligned_zeros((panel_count, sketch_length, PANEL_WIDTH), np.float32)
    panels[:, CONSTANT_TERM] = padding
    return panels


def write_panel_columns(panels: Float32Array, start: int, sketch: Float32Array) -> None:
    """Store sketches in `panels`, from column `start`."""
    panel_indices, lanes = np.divmod(np.arange(start, start + len(sketch)), PANEL_WIDTH)
    panels[panel_indices, :, lanes] = sketch


def pack_sketches(sketch: Float32Array, padding: float = np.inf) -> PanelArray:
    """Pack sketches into new panels. For upper bounds, `padding` must be ``-inf``."""
    panels = allocate_panels(len(sketch), sketch.shape[1], padding)
    full_panel_count = len(sketch) // PANEL_WIDTH
    remainder_start = full_panel_count * PANEL_WIDTH
    full_panels = sketch[:remainder_start].reshape(full_panel_count, PANEL_WIDTH, sketch.shape[1])
    panels[:full_panel_count] = full_panels.mT
    write_panel_columns(panels, remainder_start, sketch[remainder_start:])
    return PanelArray(panels, len(sketch), padding)


class DataSample(NamedTuple):
    """A robust center and scale of a matrix, and a sample of its rows in those coordinates."""

    center: Float64Array
    scale_factor: float
    rows: Float64Array


def choose_sample_size(matrix: BlockMatrix) -> int:
    """Return the size of the sample that chooses a shorter sketch, or 0 if none would amortize."""
    row_count = matrix.row_count
    column_count = matrix.column_count
    if column_count < tuning.MIN_PROJECTION_COLUMNS:
        return 0
    if row_count * column_count < tuning.MIN_PROJECTION_ELEMENTS:
        return 0
    small_size = min(row_count // 8, tuning.SMALL_SKETCH_SAMPLE_SIZE)
    large_size = min(row_count // 64, tuning.MAX_SKETCH_SAMPLE_ELEMENTS // column_count)
    return max(small_size, min(large_size, tuning.MAX_SKETCH_SAMPLE_SIZE))


def choose_scale_factor(distance: float) -> float:
    """Return the power of two that scales `distance` into [0.5, 1), unless that is too large."""
    return math.ldexp(1, min(-math.frexp(distance)[1], _MAX_SCALE_EXPONENT))


def sample_matrix(matrix: BlockMatrix, sample_size: int) -> DataSample:
    """Estimate a center and a scale that no outlier distorts, and sample `sample_size` rows."""
    indices = sample_low_discrepancy_indices(
        matrix.row_count, max(sample_size, _MEDIAN_SAMPLE_SIZE)
    )
    rows = matrix.take_rows(indices)
    first_rows = rows[:_MEDIAN_SAMPLE_SIZE]
    spread = _compute_median_norm(first_rows - np.roll(first_rows, 1, axis=0))

    # The mean gives the smallest radii, unless an outlier has moved it away from the data.
    center = matrix.statistics.mean
    if _compute_median_norm(first_rows - center) > 2 * spread:
        center = np.median(first_rows, axis=0)
    scale_factor = choose_scale_factor(spread or matrix.statistics.global_max_abs)

    rows = rows[:sample_size]
    rows -= center
    norms = np.sqrt(np.vecdot(rows, rows))
    rows /= np.maximum(norms / _MAX_RELATIVE_NORM, 1 / scale_factor)[:, None]
    return DataSample(center, scale_factor, rows)


def _compute_median_norm(rows: Float64Array) -> float:
    return math.sqrt(np.sort(np.vecdot(rows, rows))[len(rows) // 2])
