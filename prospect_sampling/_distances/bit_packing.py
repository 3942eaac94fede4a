"""Packing binary fingerprints into 64-bit words."""

from typing import Any

import numpy as np

from .._base import tuning
from .._base.array_types import Array, Int64Array, as_read_only
from .._base.exceptions import Column, InputError, InputTypeError, Option, Row
from .._base.parallel import thread_map
from .._base.slicing import make_batches, round_up

_WORD_BYTES = 8


def pack_fingerprints(
    values: Any, row_indices: Int64Array, *, is_packed: bool = False, source: str = "X"
) -> Int64Array:
    """Pack the ascending `row_indices` of `values` into read-only words, one row per fingerprint.

    `values` is a NumPy array or a SciPy CSR matrix of zeros and ones. With `is_packed`, it is the
    uint8 result of ``np.packbits(bits, axis=1)``. `source` names the argument in errors.
    """
    if is_packed and not (isinstance(values, np.ndarray) and values.dtype == np.uint8):
        raise InputTypeError(
            t"{Option('metric', 'bit_tanimoto')} requires a dense uint8 array, as from "
            t"np.packbits(bits, axis=1); {source} is a {type(values).__name__} of {values.dtype}. "
            t"For zeros and ones, use {Option('metric', 'tanimoto')}."
        )
    byte_count = values.shape[1] if is_packed else round_up(values.shape[1], 8) // 8
    has_all_rows = len(row_indices) == values.shape[0]
    if is_packed and has_all_rows and byte_count % _WORD_BYTES == 0:
        return as_read_only(np.require(np.ascontiguousarray(values).view(np.int64), None, "A"))

    packed = np.zeros((len(row_indices), round_up(byte_count, _WORD_BYTES)), np.uint8)

    def pack_batch(batch: slice) -> None:
        rows = values[batch] if has_all_rows else values[row_indices[batch]]
        if not is_packed:
            rows = np.packbits(_convert_to_bits(rows, row_indices[batch], source), axis=1)
        packed[batch, :byte_count] = rows

    batch_size = tuning.BIT_PACKING_BATCH_ELEMENTS // values.shape[1]
    thread_map(pack_batch, make_batches(len(row_indices), batch_size))
    return as_read_only(packed.view(np.int64))


def _convert_to_bits(rows: Any, row_indices: Int64Array, source: str) -> Array:
    """Return dense or sparse `rows` as a dense array that `np.packbits` accepts."""
    is_dense = isinstance(rows, np.ndarray)
    if not is_dense:
        rows = rows.copy()
        rows.sum_duplicates()
    if not _is_binary(rows if is_dense else rows.data):
        raise _create_value_error(rows if is_dense else rows.toarray(), row_indices, source)
    if not is_dense:
        return np.asarray(rows.astype(bool).toarray())
    return rows if rows.itemsize == 1 else rows != 0


def _is_binary(values: Array) -> bool:
    if values.dtype.kind in "bu":
        return bool(values.max(initial=0) <= 1)
    return bool(np.count_nonzero(values == 1) == np.count_nonzero(values != 0))


def _create_value_error(rows: Array, row_indices: Int64Array, source: str) -> InputError:
    """Describe the first element of `rows` that is neither 0 nor 1."""
    index, column = np.argwhere((rows != 0) & (rows != 1))[0].tolist()
    value = rows[index, column]
    location = t"{Row(int(row_indices[index]), source)}, {Column(column)}"
    if np.isnan(value):
        return InputError(
            t"There is a missing value (NaN or masked) at {location}. Fill it in, or omit such "
            t"rows with {Option('exclude')}."
        )
    suggestion = t"For counts, pass {source} > 0 or use {Option('metric', 'manhattan')}."
    if rows.dtype == np.uint8:
        suggestion += t" For the result of np.packbits, use {Option('metric', 'bit_tanimoto')}."
    return InputError(
        t"Fingerprints must consist of 0 and 1; got {value:g} at {location}. {suggestion}"
    )
