"""Validation of a response `y`."""

import numbers
from typing import Any

import numpy as np

from .._base.array_types import Float64Array, is_from_package
from .._base.exceptions import InputError, InputTypeError, Option, Row
from .conversion import to_numeric_array
from .large_integers import find_rounded_integer
from .row_index_map import RowIndexMap
from .sample_set import MAX_ABS_VALUE


def check_y(y: Any, rows: RowIndexMap, alternative: str) -> Float64Array:
    """Return the responses of the included rows, one column each.

    `alternative` is the sampler that the error for a constant `y` suggests.
    """
    y = rows.check_row_order("y", y)
    values = to_numeric_array("y", y)
    if values.ndim not in (1, 2) or len(values) != rows.input_row_count or values.size == 0:
        raise InputError(
            t"{Option('y')} has shape {values.shape}; pass one row per sample "
            t"({rows.input_row_count})."
        )
    columns = values.reshape(len(values), -1)
    responses = np.ascontiguousarray(columns[rows.included_indices], np.float64)
    magnitudes = np.abs(responses)
    max_abs = magnitudes.max(axis=0)
    if not max_abs.max() < MAX_ABS_VALUE:
        is_valid = (magnitudes < MAX_ABS_VALUE).all(axis=1)
        raise InputError(
            t"{Option('y')} is missing (NaN), infinite or too large for "
            t"{rows.get_row(int(is_valid.argmin()))}. Omit such rows with {Option('exclude')}."
        )
    if rounded := find_rounded_integer(y, rows.included_indices, max_abs):
        raise rounded.make_error(Row(rounded.row_index, "y"))
    if (responses == responses[0]).all():
        raise InputError(
            t"{Option('y')} is constant, so it cannot guide a selection; use {alternative}."
        )
    return responses


def check_single_response(y: Any) -> Any:
    """Return one response per sample as a 1-D sequence, with its type and its labels unchanged."""
    if is_from_package(y, "dask"):
        y = y.compute()
    if not hasattr(y, "shape"):
        try:
            y = to_numeric_array("y", y)
        except InputTypeError:
            y = np.array(y, object)  # NumPy's own choice would turn numbers beside text into text.
    if y.shape[1:] == (1,):
        if is_from_package(y, "pandas"):
            return y.iloc[:, 0]
        y = np.asanyarray(y).ravel()
    if len(y.shape) != 1 or len(y) == 0:
        raise InputError(t"{Option('y')} has shape {y.shape}; pass one response per sample.")
    return y


def has_class_labels(y: Any) -> bool:
    """Return whether a 1-D response is categorical, or holds text and no numbers."""
    if str(getattr(y, "dtype", "")) == "category":
        return True
    values = np.asarray(y)
    if values.dtype != object:
        return values.dtype.kind in "SUT"
    has_text = any(isinstance(value, str) for value in values)
    return has_text and not any(
        isinstance(value, numbers.Number) and value == value  # NaN is a missing label.
        for value in values
    )
