"""The most recent centers of a selection, in the form that update kernels read."""

from typing import NamedTuple

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float32Array, Float64Array, Int64Array, ensure_writable
from ..._base.slicing import round_up
from ..._spatial.sketch_kernels import PANEL_WIDTH
from ..._spatial.sketcher import PanelArray, allocate_panels, write_panel_columns
from .batched_kernels import CENTER_COUNT
from .candidate_kernels import CenterArrays

#: Covers the rounding of the three distances in the triangle inequality.
_TRIANGLE_INEQUALITY_MARGIN = 1e-9


class CenterSnapshot(NamedTuple):
    """The centers of a window, until it discards them. It can be sent to another process."""

    first_index: int
    points: Float64Array
    row_indices: Int64Array
    panel_array: PanelArray
    #: Each center's rdist to the nearest earlier one, or NaN if it is unknown.
    selection_rdist: Float64Array

    def get_arrays(self) -> CenterArrays:
        """Return the centers in the form that kernels read."""
        points = ensure_writable(self.points)
        row_indices = ensure_writable(self.row_indices)
        return CenterArrays(self.first_index, points, row_indices, self.panel_array.panels)

    def split_into_chunks(
        self, pair_cost: int, *, is_lazy: bool
    ) -> tuple[Int64Array, Float64Array]:
        """Return the offsets of chunks of centers, and the rdist within which each moves no row.

        Lazy updates use chunks that grow geometrically, so that a row stops soon after the center
        that rules it out. Long chunks need fewer exact distances, since only one center wins each.
        """
        max_length = get_max_chunk_length(self.panel_array.panels.shape[1])
        min_length = max_length
        if is_lazy:
            max_length = min(max_length, get_lazy_chunk_length(pair_cost))
            min_length = round_up(tuning.MIN_LAZY_CHUNK_WORDS // pair_cost + 1, PANEL_WIDTH)
        offsets = [0]
        while offsets[-1] < len(self.points):
            length = min(max(min_length, offsets[-1]), max_length)
            offsets.append(min(offsets[-1] + length, len(self.points)))

        # A row cannot move to a center that is at least twice as far from its own center as the
        # row is. `selection_rdist` bounds that separation from below, and 4 is the squared factor.
        # `fmax` replaces NaN by 0, so a chunk with an unknown separation is never skipped.
        separations = np.minimum.reduceat(self.selection_rdist, offsets[:-1])
        return np.array(offsets), np.fmax(separations, 0) / 4 * (1 - _TRIANGLE_INEQUALITY_MARGIN)


def get_max_chunk_length(sketch_length: int) -> int:
    """Return the number of centers whose panels stay in the processor's cache."""
    length = min(tuning.MAX_CHUNK_CENTERS, tuning.MAX_CHUNK_WORDS // sketch_length)
    return round_up(max(length, 1), PANEL_WIDTH)


def get_lazy_chunk_length(pair_cost: int) -> int:
    """Return the number of centers that amortizes a check whether a row can stop."""
    return round_up(tuning.MAX_LAZY_CHUNK_WORDS // pair_cost + 1, PANEL_WIDTH)


class CenterWindow:
    """The centers from index `first_index` on. All rows are up to date with the earlier ones."""

    def __init__(self, column_count: int, sketch_length: int) -> None:
        self._column_count = column_count
        self._sketch_length = sketch_length
        #: Shared with the candidate pool, whose kernel appends centers.
        self.counters = np.zeros(2, np.int64)
        self.arrays = self._allocate_arrays(first_index=0, capacity=0)

    def __len__(self) -> int:
        return int(self.counters[CENTER_COUNT])

    @property
    def capacity(self) -> int:
        return len(self.arrays.points)

    def reserve_capacity(self, count: int, max_count: int) -> None:
        """Ensure capacity for `count` more centers. Growth adds at most `max_count` in advance."""
        if len(self) + count <= self.capacity:
            return
        old = self.arrays
        capacity = len(self) + max(count, min(self.capacity, max_count))
        self.arrays = self._allocate_arrays(old.first_index, capacity)
        self.arrays.points[: len(self)] = old.points[: len(self)]
        self.arrays.row_indices[: len(self)] = old.row_indices[: len(self)]
        self.arrays.panels[: len(old.panels)] = old.panels

    def append_centers(
        self, row_indices: Int64Array, points: Float64Array, sketch: Float32Array
    ) -> None:
        """Add centers at the end."""
        self.reserve_capacity(len(points), tuning.MAX_WINDOW_ELEMENTS // self._column_count)
        new_centers = slice(len(self), len(self) + len(points))
        self.arrays.points[new_centers] = points
        self.arrays.row_indices[new_centers] = row_indices
        write_panel_columns(self.arrays.panels, new_centers.start, sketch)
        self.counters[CENTER_COUNT] = new_centers.stop

    def discard_centers(self) -> None:
        """Start an empty window after the last center. It reuses the arrays."""
        self.arrays = self.arrays._replace(first_index=self.arrays.first_index + len(self))
        self.counters[CENTER_COUNT] = 0

    def take_snapshot(self, selection_rdist: Float64Array) -> CenterSnapshot:
        """View the current centers. `selection_rdist` is indexed by center index."""
        first_index, points, row_indices, panels = self.arrays
        count = len(self)
        return CenterSnapshot(
            first_index,
            points[:count],
            row_indices[:count],
            PanelArray(panels, count, np.inf),
            selection_rdist[first_index : first_index + count],
        )

    def _allocate_arrays(self, first_index: int, capacity: int) -> CenterArrays:
        return CenterArrays(
            first_index,
            points=np.empty((capacity, self._column_count)),
            row_indices=np.empty(capacity, np.int64),
            panels=allocate_panels(capacity, self._sketch_length),
        )
