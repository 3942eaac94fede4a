"""A matrix as row blocks, with passes that run on the thread pool."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._base import tuning
from .._base.array_types import (
    Array,
    Float64Array,
    Int64Array,
    as_read_only,
    is_memory_mapped,
    to_numba_dtype,
)
from .._base.exceptions import InputError, Message
from .._base.parallel import THREAD_COUNT, thread_map
from .._base.progress import report_progress
from .._base.slicing import make_batches, make_even_slices, partition_work, round_up
from .kernels import RowTransform, RowView
from .row_reader import RowReader
from .row_view import make_row_view, materialize_rows, view_array
from .statistics import (
    ColumnStatistics,
    PartialStatistics,
    compute_partial_statistics,
    finalize_statistics,
    merge_statistics,
)


class MatrixSource(NamedTuple):
    """An array, memory map, `RowReader` or Dask array, and its included rows, ascending."""

    values: Any
    row_indices: Int64Array


class Block(NamedTuple):
    """Consecutive rows of a `BlockMatrix`, and the index of the first one."""

    rows: RowView
    start: int

    @property
    def size(self) -> int:
        return len(self.rows.row_indices)


class _UnreadBlock(NamedTuple):
    """A block of a `RowReader`, which is read again in each pass."""

    reader: RowReader
    row_indices: Int64Array
    start: int


class BlockMatrix:
    """The included rows of `sources`, concatenated, and read through `transform`.

    A `result_row_count` fixes the partition into blocks: see `with_fixed_partition`. Without it,
    the partition follows the threads or the Dask chunks.
    """

    #: Whether blocks are processed by Dask, possibly on other hosts.
    is_distributed: ClassVar[bool] = False

    def __init__(
        self,
        sources: list[MatrixSource],
        transform: RowTransform | None = None,
        *,
        result_row_count: int | None = None,
    ) -> None:
        self.sources = sources
        self.transform = transform
        self.result_row_count = result_row_count
        self.row_count: int = sum([len(source.row_indices) for source in sources])
        self.column_count: int = sources[0].values.shape[1]

    @classmethod
    def from_array(cls, values: Array) -> Self:
        """Wrap all rows of one array."""
        return cls([MatrixSource(as_read_only(values), np.arange(len(values)))])

    @property
    def offset(self) -> Float64Array:
        """The value that is subtracted from each column."""
        return self.transform.offset if self.transform else np.zeros(self.column_count)

    @property
    def scale(self) -> Float64Array:
        """The factor by which each column is then multiplied."""
        return self.transform.scale if self.transform else np.ones(self.column_count)

    @functools.cached_property
    def is_out_of_core(self) -> bool:
        """Whether a dense copy of the matrix may exceed the available memory."""
        return any(
            values.size > tuning.MAX_IN_MEMORY_ELEMENTS
            and (isinstance(values, RowReader) or is_memory_mapped(values))
            for values, _ in self.sources
        )

    @property
    def cache_budget_bytes(self) -> float:
        """The memory that passes may use for optional block states, such as sketches."""
        if not self.is_out_of_core:
            return math.inf
        return min(tuning.MAX_STREAMING_CACHE_BYTES, self.row_count * self.column_count)

    @functools.cached_property
    def blocks(self) -> list[Any]:
        """A descriptor of each block, with the index of its first row as `start`."""
        blocks: list[Any] = []
        source_start = 0
        for values, row_indices in self.sources:
            is_reader = isinstance(values, RowReader)
            for part in self._partition_rows(len(row_indices), is_copied=is_reader):
                start = source_start + part.start
                if is_reader:
                    blocks.append(_UnreadBlock(values, row_indices[part], start))
                else:
                    blocks.append(Block(self._make_view(values, row_indices[part]), start))
            source_start += len(row_indices)
        return blocks

    @functools.cached_property
    def statistics(self) -> ColumnStatistics:
        """The statistics of each column, computed in one pass."""
        origin = self._read_first_row()
        task = functools.partial(_compute_block_statistics, origin=origin)
        partitioned = self.with_fixed_partition(len(PartialStatistics._fields))
        totals = partitioned.reduce_blocks("reading", task, merge_statistics)
        return finalize_statistics(totals, origin, self.row_count)

    def with_transform(
        self, offset: Float64Array, scale: Float64Array, *, normalize: bool = False
    ) -> Self:
        """Return the same rows with another `RowTransform`, which replaces the current one."""
        if normalize or np.count_nonzero(offset) or np.count_nonzero(scale - 1):
            return type(self)(self.sources, RowTransform(offset, scale, normalize))
        return type(self)(self.sources)

    def with_fixed_partition(self, result_row_count: int = 1) -> Self:
        """Return the same rows in blocks that depend only on the shape and `result_row_count`.

        Sums over these blocks round identically for any threads and chunks. `result_row_count` is
        the size of one block's result, in rows of the matrix: blocks are several times larger.
        """
        return type(self)(self.sources, self.transform, result_row_count=result_row_count)

    def with_single_block(self) -> Self:
        """Return the same rows as one block, for tasks that partition it among threads."""
        matrix = type(self)(self.sources, self.transform)
        matrix.blocks = [Block(self.view_all_rows(), 0)]
        return matrix

    def iter_blocks(self, stage: str) -> Iterator[Block]:
        """Yield each block in the calling thread. The matrix must not be distributed."""
        for descriptor in self.blocks:
            report_progress(stage, descriptor.start, self.row_count)
            yield self._open_block(descriptor)

    def map_blocks[R](self, task: Callable[..., R], *states: list[Any]) -> list[R]:
        """Return ``task(block, *block_states)`` for each block; `states` have an item per block."""

        def run_task(index: int) -> R:
            block_states = [state[index] for state in states]
            return task(self._open_block(self.blocks[index]), *block_states)

        return thread_map(run_task, range(len(self.blocks)))

    def persist_blocks(self, task: Callable[..., Any], *states: list[Any]) -> list[Any]:
        """Like `map_blocks`, but the results stay with their blocks, as states for later passes."""
        return self.map_blocks(task, *states)

    def update_block_states[R](
        self, task: Callable[..., tuple[Any, R]], *states: list[Any]
    ) -> tuple[list[Any], list[R]]:
        """Like `map_blocks`, for a `task` that returns a state to persist and a result."""
        new_states, results = zip(*self.map_blocks(task, *states), strict=True)
        return list(new_states), list(results)

    def gather_states(self, states: list[Any]) -> list[Any]:
        """Return the values of persisted `states` to the calling process."""
        return states

    def reduce_blocks[R](
        self, stage: str, task: Callable[[Block], R], merge: Callable[[R, R], R]
    ) -> R:
        """Merge the results of `task` from the first block to the last, reporting `stage`."""
        if len(self.blocks) == 1:
            return task(self._open_block(self.blocks[0]))
        result_size = (self.result_row_count or 1) * self.column_count
        pending_count = max(1, tuning.MAX_PENDING_RESULT_ELEMENTS // result_size)

        def run_task(descriptor: Any) -> R:
            report_progress(stage, descriptor.start, self.row_count)
            return task(self._open_block(descriptor))

        def iter_results() -> Iterator[R]:
            batch_size = round_up(pending_count, THREAD_COUNT.get())
            for batch in make_batches(len(self.blocks), batch_size):
                yield from thread_map(run_task, self.blocks[batch])

        return functools.reduce(merge, iter_results())

    def concatenate_blocks(
        self, stage: str, task: Callable[[Block], Float64Array], *row_shape: int
    ) -> Float64Array:
        """Concatenate the results of `task`, each of shape ``(block.size, *row_shape)``."""
        if len(self.blocks) == 1:
            return task(self._open_block(self.blocks[0]))
        out = np.empty((self.row_count, *row_shape))

        def store_result(block: Block) -> None:
            report_progress(stage, block.start, self.row_count)
            out[block.start : block.start + block.size] = task(block)

        self.map_blocks(store_result)
        return out

    def view_rows(self, indices: Int64Array) -> RowView:
        """View the rows at `indices`, in that order, without a copy where possible."""
        values, row_indices = self.sources[0]
        if len(self.sources) == 1 or indices.max(initial=0) < len(row_indices):
            return self._make_view(values, row_indices[indices])
        out = np.empty((len(indices), self.column_count))
        source_start = 0
        for values, row_indices in self.sources:
            source_stop = source_start + len(row_indices)
            is_in_source = (indices >= source_start) & (indices < source_stop)
            rows = self._make_view(values, row_indices[indices[is_in_source] - source_start])
            out[is_in_source] = materialize_rows(rows)
            source_start = source_stop
        return view_array(out)

    def view_all_rows(self) -> RowView:
        """View all rows. This copies several sources, a `RowReader` or a Dask array."""
        if len(self.sources) == 1 and not self.is_distributed:
            return self._make_view(*self.sources[0])
        return self.view_rows(np.arange(self.row_count))

    def take_rows(self, indices: Int64Array) -> Float64Array:
        """Copy the rows at `indices`."""
        return materialize_rows(self.view_rows(indices))

    def to_numpy(self) -> Float64Array:
        """Return all rows as a read-only, C-ordered array, which may be the user's own."""
        rows = self.view_all_rows()
        if rows.transform is None and len(rows.values) == self.row_count:
            return as_read_only(rows.values)
        return as_read_only(materialize_rows(rows))

    def check_in_memory(self, operation: Message, suggestion: Message) -> None:
        """Raise `InputError` if `operation` would load an out-of-core matrix whole."""
        if self.is_out_of_core:
            raise InputError(
                t"{operation} cannot be streamed, and X is not a dense array in memory: "
                t"{suggestion}, or load X with {self._get_load_expression()} if it fits."
            )

    def check_random_access(self, operation: Message, suggestion: Message) -> None:
        """Like `check_in_memory`, for an `operation` that can also read a memory map in place."""
        has_reader = any(isinstance(values, RowReader) for values, _ in self.sources)
        if self.is_distributed or has_reader:
            self.check_in_memory(operation, suggestion)

    def _read_first_row(self) -> Float64Array:
        values, row_indices = self.sources[0]
        if self.transform is None and isinstance(values, np.ndarray):
            return values[row_indices[0]].astype(np.float64)
        return self.take_rows(np.zeros(1, np.int64))[0]

    def _get_load_expression(self) -> str:
        values = self.sources[0].values
        return values.load_expression if isinstance(values, RowReader) else "np.array(X)"

    def _make_view(self, values: Array | RowReader, row_indices: Int64Array) -> RowView:
        if isinstance(values, RowReader):
            values = to_numba_dtype(values.read_rows(row_indices))
            row_indices = np.arange(len(values))
        return make_row_view(values, row_indices, self.transform)

    def _open_block(self, descriptor: Block | _UnreadBlock) -> Block:
        if isinstance(descriptor, Block):
            return descriptor
        return Block(self._make_view(descriptor.reader, descriptor.row_indices), descriptor.start)

    def _partition_rows(self, row_count: int, *, is_copied: bool = False) -> list[slice]:
        """Split the `row_count` rows of one source into blocks."""
        if self.result_row_count is not None:
            block_count = _count_fixed_blocks(row_count, self.column_count, self.result_row_count)
            return make_even_slices(row_count, block_count)
        if is_copied:
            return partition_work(row_count, self.column_count, tuning.MAX_BLOCK_ELEMENTS)
        return partition_work(row_count, self.column_count)


def _count_fixed_blocks(row_count: int, column_count: int, result_row_count: int) -> int:
    """Choose a number of blocks that usual thread counts divide, from the shape alone."""
    element_count = row_count * column_count
    if element_count < tuning.MIN_ELEMENTS_PER_THREAD:
        return 1
    useful_count = min(
        tuning.PREFERRED_BLOCK_COUNT,
        # A square root, so that the overhead per block becomes negligible as the count grows.
        math.isqrt(2 * element_count // tuning.MIN_ELEMENTS_PER_THREAD),
        row_count // (tuning.MIN_BLOCK_TO_RESULT_RATIO * result_row_count),
    )
    power_of_two = 1 << (max(useful_count, 1).bit_length() - 1)
    max_block_elements = min(
        tuning.MAX_BLOCK_ELEMENTS, tuning.MAX_BLOCK_OPERATIONS // result_row_count
    )
    min_block_rows = min(result_row_count, tuning.MIN_WIDE_BLOCK_ROWS)
    max_block_rows = max(max_block_elements // column_count, min_block_rows)
    return round_up(math.ceil(row_count / max_block_rows), power_of_two)


def _compute_block_statistics(block: Block, origin: Float64Array) -> PartialStatistics:
    return compute_partial_statistics(block.rows, origin)
