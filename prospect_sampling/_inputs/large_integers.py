"""The search for integers that the conversion to float64 rounds, such as nanosecond timestamps.

It runs only for columns that reach 2**53 after the conversion, so other input pays nothing.
"""

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Float64Array, Int64Array, is_from_package
from .._base.exceptions import Column, InputError, Row
from .._blocks.row_reader import RowReader

#: float64 represents every integer up to this magnitude, and only some above it.
MAX_EXACT_INTEGER = 2**53


class RoundedInteger(NamedTuple):
    """An element that float64 cannot represent."""

    row_index: int
    column_index: int
    value: int

    def make_error(self, row: Row) -> InputError:
        """Build the error that names this element as part of `row`."""
        return InputError(
            t"The integer {self.value} at {row}, {Column(self.column_index)} exceeds 2**53, so "
            t"float64 would round it and distinct values could become equal. Subtract an offset "
            t"from the column, or convert it to float to accept the rounding."
        )


def find_rounded_integer(
    original: Any, row_indices: Int64Array, max_abs: Float64Array
) -> RoundedInteger | None:
    """Search some rows of an unconverted argument whose columns have the magnitudes `max_abs`."""
    for column_index in np.flatnonzero(max_abs >= MAX_EXACT_INTEGER).tolist():
        elements = _list_column(original, column_index)
        if elements is None:
            continue
        for row_index in row_indices.tolist():
            element = elements[row_index]
            if isinstance(element, numbers.Integral) and int(float(element)) != int(element):
                return RoundedInteger(row_index, column_index, int(element))
    return None


def _list_column(original: Any, index: int) -> list[Any] | None:
    """Return the unconverted elements of a column, or None if its type holds no integers."""
    if isinstance(original, Sequence):
        return [row[index] if hasattr(row, "__len__") else row for row in original]
    if is_from_package(original, "pyarrow"):
        return (original.column(index) if hasattr(original, "schema") else original).to_pylist()
    if is_from_package(original, "polars"):
        column = original.to_series(index) if hasattr(original, "schema") else original
        return column.to_list() if column.dtype.is_integer() else None
    if is_from_package(original, "pandas"):
        column = original.iloc[:, index] if original.ndim == 2 else original
        return list(column) if column.dtype.kind in "iuO" else None
    if not hasattr(original, "dtype") or original.dtype.kind not in "iuO":
        return None
    if is_from_package(original, "scipy"):
        return original.tocsr()[:, [index]].toarray()[:, 0].tolist()
    if isinstance(original, RowReader):
        rows = (original.read_rows(np.array([row])) for row in range(len(original)))
        return [row[0, index] for row in rows]
    return np.ravel(np.asarray(original[:, index] if original.ndim == 2 else original)).tolist()
