"""Metric spaces whose distances and bounds kernels can evaluate."""

import functools
from abc import abstractmethod

import numpy as np

from .._base.array_types import Float32Array, Float64Array, Int64Array
from .._base.parallel import thread_map
from .._base.slicing import partition_work
from .._blocks.block_matrix import Block, BlockMatrix
from .._blocks.kernels import RowView
from .._blocks.row_view import allocate_row_buffer, subset_rows
from .._spatial.sketcher import Sketcher
from .base import MetricSpace
from .kernels import KernelMetric, fill_rdist


class SketchedSpace(MetricSpace):
    """The rows of `matrix`, with a sketch for each. The rdist is the squared distance."""

    matrix: BlockMatrix
    #: No rdist is larger.
    max_rdist = np.inf
    #: Whether equal rows of `matrix` are at distance 0.
    matrix_determines_distances = True

    @property
    @abstractmethod
    def sketcher(self) -> Sketcher:
        """What sketches the rows. It is fitted on first use."""

    @abstractmethod
    def get_kernel_metric(self, *, upper: bool = False) -> KernelMetric:
        """Return the metric for kernels, whose bounds are lower ones unless `upper`."""

    @property
    def pair_cost(self) -> int:
        """The cost of processing one pair of rows, in words of a sketch."""
        return self.sketcher.sketch_length

    @property
    def reads_whole_blocks(self) -> bool:
        """Whether a pass costs the same however few rows it needs, as on Dask or sparse input."""
        return not all(isinstance(values, np.ndarray) for values, _ in self.matrix.sources)

    @functools.cached_property
    def all_sketches(self) -> Float32Array | None:
        """The sketches of all rows, or None if they are not held in this process."""
        if self.matrix.is_distributed or not self._can_cache_sketches():
            return None
        return self._sketch_all_rows()

    @functools.cached_property
    def block_sketches(self) -> list[Float32Array | None]:
        """Each block's sketches, or None where each pass must compute those that it needs."""
        blocks = self.matrix.blocks
        if self.all_sketches is not None:
            return list(np.split(self.all_sketches, [block.start for block in blocks[1:]]))
        if self._can_cache_sketches():
            return self.matrix.persist_blocks(self.sketcher.sketch_block)
        return [None] * len(blocks)

    def take_sketches(self, row_indices: Int64Array, rows: RowView) -> Float32Array:
        """Return the sketches of `row_indices`, whose values are `rows`."""
        if self.all_sketches is None:
            return self.sketcher.sketch_rows(rows)
        return self.all_sketches.take(row_indices, axis=0)

    def rdist_to_dist(self, rdist: Float64Array) -> Float64Array:
        return np.sqrt(rdist)

    def compute_rdist(self, row_indices: Int64Array | None, row_index: int) -> Float64Array:
        if row_indices is None:
            row_indices = np.arange(self.row_count)
        rdist = np.empty((len(row_indices), 1))
        self._fill_rdist(row_indices, np.array([row_index]), rdist)
        return rdist[:, 0]

    def fill_distance_matrix(self, rdist: Float64Array) -> None:
        row_indices = np.arange(self.row_count)
        self._fill_rdist(row_indices, row_indices, rdist)

    def _fill_rdist(
        self, row_indices: Int64Array, point_indices: Int64Array, rdist: Float64Array
    ) -> None:
        """Write the rdist from each of `row_indices` to each of `point_indices`."""
        metric = self.get_kernel_metric()
        rows = self.matrix.view_rows(row_indices)
        points = self.matrix.take_rows(point_indices)

        def fill_part(part: slice) -> None:
            part_rows = subset_rows(rows, part)
            row_buffer = allocate_row_buffer(rows)
            fill_rdist(
                metric, part_rows, row_indices[part], points, point_indices, row_buffer, rdist[part]
            )

        thread_map(fill_part, partition_work(len(row_indices), len(points) * self.pair_cost))

    def _can_cache_sketches(self) -> bool:
        byte_count = 4 * self.row_count * self.sketcher.sketch_length
        return byte_count <= self.matrix.cache_budget_bytes

    def _sketch_all_rows(self) -> Float32Array:
        sketcher = self.sketcher
        sketch = np.empty((self.row_count, sketcher.sketch_length), np.float32)

        def write_block(block: Block) -> None:
            block_sketch = sketch[block.start : block.start + block.size]
            sketcher.write_sketches(block.rows, np.arange(block.size), block_sketch)

        self.matrix.map_blocks(write_block)
        return sketch
