"""The passes of a `BlockMatrix` as Dask tasks. Dask schedules, retries and spills them."""

import functools
import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import dask.array as da
import numpy as np
from dask.base import compute, persist
from dask.delayed import delayed

from .._base import tuning
from .._base.array_types import Array, Float64Array, Int64Array, to_numba_dtype
from .._base.exceptions import InputError
from .._base.progress import report_progress
from .block_matrix import Block, BlockMatrix, MatrixSource
from .kernels import RowTransform, RowView
from .row_reader import RowReader
from .row_view import make_row_view, materialize_rows, subset_rows, view_array

# Dask traverses tuples and dataclasses among the arguments of a task, to look for other tasks. The
# objects that are sent with tasks are therefore wrapped in `_Opaque`.


class _Opaque[T]:
    """A `value` that Dask passes to a task as it is."""

    def __init__(self, value: T) -> None:
        self.value = value


@dataclass(frozen=True)
class _ChunkRowRange:
    """Some `rows` of a chunk, and the position, shape and dtype that its array declares for it."""

    position: tuple[int, int]
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    rows: slice

    def extract_rows(self, chunk: Any) -> Array:
        """Validate `chunk`, because Dask does not and kernels have no bounds checks; slice it."""
        values = np.asanyarray(chunk)
        if values.shape != self.shape or not np.can_cast(values.dtype, self.dtype, "equiv"):
            raise InputError(
                f"Chunk {self.position} of the Dask array is declared with shape {self.shape} and "
                f"dtype {self.dtype}, but computes to a {type(chunk).__name__} with shape "
                f"{values.shape} and dtype {values.dtype}. Correct the chunks, shape or dtype "
                "passed to map_blocks or from_delayed."
            )
        return to_numba_dtype(values[self.rows])


@dataclass(frozen=True)
class _BlockLayout:
    """How a task builds a block from its data: a chunk, or rows that are already extracted."""

    chunk_range: _ChunkRowRange | None
    #: Stored instead of the included rows, because the layout is sent with every task.
    excluded_offsets: Int64Array
    transform: RowTransform | None
    start: int

    def open_block(self, data: Array) -> Block:
        values = self.chunk_range.extract_rows(data) if self.chunk_range else to_numba_dtype(data)
        row_indices = np.delete(np.arange(len(values)), self.excluded_offsets)
        return Block(make_row_view(values, row_indices, self.transform), self.start)


class _DelayedBlock(NamedTuple):
    data: Any
    layout: _BlockLayout

    @property
    def start(self) -> int:
        return self.layout.start


class _ChunkGrid:
    """The chunks of a Dask array, as delayed objects."""

    def __init__(self, array: Any) -> None:
        self._chunks = array.to_delayed()
        self._heights, self._widths = array.chunks
        self._dtype = array.dtype
        self.row_edges = np.cumsum([0, *self._heights])

    def select_rows(self, start: int, stop: int) -> tuple[Any, _ChunkRowRange | None]:
        """Return the data and the `chunk_range` of a block with rows `start` to `stop`."""
        first = int(self.row_edges.searchsorted(start, side="right")) - 1
        last = int(self.row_edges.searchsorted(stop, side="left")) - 1
        if first == last and len(self._widths) == 1:
            return self._chunks[first, 0], self._make_range((first, 0), start, stop)

        def delay_piece(position: tuple[int, int]) -> Any:
            chunk_range = _Opaque(self._make_range(position, start, stop))
            return delayed(_copy_chunk_rows)(self._chunks[position], chunk_range)

        pieces = [
            [delay_piece((row, column)) for column in range(len(self._widths))]
            for row in range(first, last + 1)
        ]
        return delayed(_join_pieces)(pieces), None

    def _make_range(self, position: tuple[int, int], start: int, stop: int) -> _ChunkRowRange:
        row, column = position
        chunk_start = int(self.row_edges[row])
        shape = (int(self._heights[row]), int(self._widths[column]))
        rows = slice(max(start - chunk_start, 0), stop - chunk_start)
        return _ChunkRowRange(position, shape, self._dtype, rows)


class DaskBlockMatrix(BlockMatrix):
    """A matrix whose blocks and states stay on Dask workers. Only results are transferred."""

    is_distributed = True

    @classmethod
    def from_sources(cls, sources: list[MatrixSource]) -> Self:
        """Wrap Dask arrays, and any local matrices that accompany them."""
        return cls(
            [
                MatrixSource(_persist_local_data(_to_dask_array(values)), row_indices)
                for values, row_indices in sources
            ]
        )

    @functools.cached_property
    def is_out_of_core(self) -> bool:
        return True

    @property
    def cache_budget_bytes(self) -> float:
        client = _get_client()
        if client is None:
            return super().cache_budget_bytes
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        cluster_bytes = sum(worker["memory_limit"] or 0 for worker in workers)
        return max(super().cache_budget_bytes, cluster_bytes * tuning.CLUSTER_CACHE_FRACTION)

    @functools.cached_property
    def blocks(self) -> list[Any]:
        blocks = []
        start = 0
        for values, row_indices in self.sources:
            grid = _ChunkGrid(values)
            for part in self._partition_source(grid, row_indices):
                included = row_indices[part]
                if len(included) == 0:
                    continue
                first_row = int(included[0])
                stop_row = int(included[-1]) + 1
                data, chunk_range = grid.select_rows(first_row, stop_row)
                excluded_offsets = np.delete(np.arange(stop_row - first_row), included - first_row)
                layout = _BlockLayout(chunk_range, excluded_offsets, self.transform, start)
                blocks.append(_DelayedBlock(data, layout))
                start += len(included)
        return blocks

    def map_blocks[R](self, task: Callable[..., R], *states: list[Any]) -> list[R]:
        return list(compute(*self._delay_tasks(task, *states)))

    def persist_blocks(self, task: Callable[..., Any], *states: list[Any]) -> list[Any]:
        return list(persist(*self._delay_tasks(task, *states)))

    def update_block_states[R](
        self, task: Callable[..., tuple[Any, R]], *states: list[Any]
    ) -> tuple[list[Any], list[R]]:
        pairs = self._delay_tasks(task, *states)
        # One call for both halves, so that each task runs once.
        new_states, results = persist([pair[0] for pair in pairs], [pair[1] for pair in pairs])
        return new_states, list(compute(*results))

    def gather_states(self, states: list[Any]) -> list[Any]:
        return list(compute(*states))

    def reduce_blocks[R](
        self, stage: str, task: Callable[[Block], R], merge: Callable[[R, R], R]
    ) -> R:
        report_progress(stage, 0, self.row_count)
        result: R = functools.reduce(delayed(merge), self._delay_tasks(task)).compute()
        return result

    def concatenate_blocks(
        self, stage: str, task: Callable[[Block], Float64Array], *row_shape: int
    ) -> Float64Array:
        report_progress(stage, 0, self.row_count)
        return np.concatenate(self.map_blocks(task))

    def view_rows(self, indices: Int64Array) -> RowView:
        starts = np.array([block.start for block in self.blocks])
        block_indices = starts.searchsorted(indices, side="right") - 1
        required_indices = np.unique(block_indices)
        tasks = []
        for block_index in required_indices:
            data, layout = self.blocks[block_index]
            offsets = indices[block_indices == block_index] - layout.start
            tasks.append(delayed(_run_task)(_Opaque(_take_rows), data, _Opaque(layout), offsets))
        out = np.empty((len(indices), self.column_count))
        for block_index, values in zip(required_indices, compute(*tasks), strict=True):
            out[block_indices == block_index] = values
        return view_array(out)

    def _get_load_expression(self) -> str:
        return "X.compute()"

    def _partition_source(self, grid: _ChunkGrid, row_indices: Int64Array) -> list[slice]:
        if self.result_row_count is not None:
            return self._partition_rows(len(row_indices))
        edges = row_indices.searchsorted(grid.row_edges).tolist()
        return [slice(start, stop) for start, stop in itertools.pairwise(edges)]

    def _delay_tasks(self, task: Callable[..., Any], *states: list[Any]) -> list[Any]:
        # As a task of its own, `task` with its bound arguments is sent once per worker.
        shared_task = delayed(_Opaque(task), traverse=False)
        return [
            delayed(_run_task)(shared_task, data, _Opaque(layout), *block_states)
            for (data, layout), *block_states in zip(self.blocks, *states, strict=True)
        ]


def _get_client() -> Any:
    """Return the active `distributed.Client`, or None."""
    try:
        return sys.modules["distributed"].default_client()
    except KeyError, ValueError:
        return None


def _to_dask_array(values: Any) -> Any:
    if isinstance(values, da.Array):
        return values
    if not isinstance(values, RowReader):
        return da.from_array(values, ("auto", -1), name=False)
    row_count, column_count = values.shape
    row_indices = da.arange(row_count, chunks=max(1, tuning.MAX_BLOCK_ELEMENTS // column_count))
    return row_indices.map_blocks(
        values.read_rows,
        new_axis=1,
        chunks=(row_indices.chunks[0], (column_count,)),
        meta=np.empty((0, 0), values.dtype),
    )


def _persist_local_data(array: Any) -> Any:
    """Send an array whose graph embeds its data to the cluster once, instead of in every pass."""
    if _get_client() is None:
        return array
    layers = [layer for layer in array.dask.layers.values() if layer.is_materialized()]
    embedded_bytes = sum(
        task.nbytes for layer in layers for task in layer.values() if isinstance(task, np.ndarray)
    )
    is_mostly_embedded = 2 * embedded_bytes >= array.nbytes
    return array.persist() if is_mostly_embedded else array


def _run_task(
    task: _Opaque[Callable[..., Any]], data: Array, layout: _Opaque[_BlockLayout], *states: Any
) -> Any:
    return task.value(layout.value.open_block(data), *states)


def _copy_chunk_rows(chunk: Any, chunk_range: _Opaque[_ChunkRowRange]) -> Array:
    """Copy rows of a chunk, so that the result does not keep the whole chunk in memory."""
    return chunk_range.value.extract_rows(chunk).copy()


def _join_pieces(pieces: list[list[Array]]) -> Array:
    return np.block(pieces)


def _take_rows(block: Block, offsets: Int64Array) -> Float64Array:
    return materialize_rows(subset_rows(block.rows, offsets))
