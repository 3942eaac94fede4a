"""Conversion of a Dask DataFrame to a Dask array whose rows are the same in every pass.

Dask computes a frame again for each pass, and a shuffle (`merge`, `set_index`, `drop_duplicates`)
can order the rows of a partition differently each time. A row index would then refer to a different
sample in each pass. So the first pass records a checksum of each partition, and every later pass
verifies it.
"""

import zlib
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import compute
from dask.delayed import delayed

from .._base.array_types import Float64Array
from .._base.exceptions import InputError, Row
from .conversion import to_numeric_array
from .large_integers import RoundedInteger, find_rounded_integer


class _PartitionSummary(NamedTuple):
    """What the first pass records about one partition."""

    labels: Any
    checksum: int
    rounded_integer: RoundedInteger | None


def convert_dask_frame(name: str, frame: Any) -> tuple[Any, Any]:
    """Return a Dask DataFrame's values as a float64 Dask array, and its pandas Index."""
    partitions = frame.to_delayed()
    summaries = compute(*(delayed(_summarize_partition)(name, part) for part in partitions))
    chunks = []
    row_offset = 0
    for partition, summary in zip(partitions, summaries, strict=True):
        if rounded := summary.rounded_integer:
            raise rounded.make_error(Row(row_offset + rounded.row_index, name))
        values = delayed(_read_verified_partition)(name, partition, summary.checksum)
        shape = (len(summary.labels), len(frame.columns))
        chunks.append(da.from_delayed(values, shape, np.float64))
        row_offset += len(summary.labels)
    first_labels, *other_labels = (summary.labels for summary in summaries)
    return da.concatenate(chunks), first_labels.append(other_labels)


def _read_partition(name: str, partition: Any) -> Float64Array:
    return np.ascontiguousarray(to_numeric_array(name, partition), np.float64)


def _summarize_partition(name: str, partition: Any) -> _PartitionSummary:
    values = _read_partition(name, partition)
    max_abs = np.fmax.reduce(np.abs(values), axis=0, initial=0)
    return _PartitionSummary(
        partition.index,
        zlib.crc32(values.ravel().data),
        find_rounded_integer(partition, np.arange(len(values)), max_abs),
    )


def _read_verified_partition(name: str, partition: Any, checksum: int) -> Float64Array:
    values = _read_partition(name, partition)
    if zlib.crc32(values.ravel().data) != checksum:
        raise InputError(
            t"{name} is a Dask DataFrame whose row order or values change between computations, "
            t"as they can after a merge or another shuffle, so row indices have no fixed meaning. "
            t"Pass {name} = {name}.persist(), or write it to Parquet and read it back."
        )
    return values
