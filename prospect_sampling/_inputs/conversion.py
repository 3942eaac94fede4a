"""Conversion of the user's data to a real-valued matrix, without a copy where it is large."""

import numbers
import os
from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Array, is_from_package
from .._base.exceptions import InputError, InputTypeError
from .._blocks.row_reader import RowReader
from .alignment import get_axis_labels, get_column_labels
lazy from .._blocks.sparse_matrix import SparseRowReader
lazy from .dask_frames import convert_dask_frame

_MAX_LISTED_COLUMNS = 8


class InputMatrix(NamedTuple):
    """A validated samples x variables argument."""

    #: A NumPy array, a Dask array or a `RowReader`. Missing values are NaN.
    values: Any
    #: A pandas Index, or None.
    row_labels: Any = None
    #: A sequence, or None.
    column_labels: Any = None
    #: The argument as it was passed, if it may hold integers that `values` rounds.
    original: Any = None


def convert_matrix(name: str, value: Any, *, allow_no_rows: bool = False) -> InputMatrix:
    """Validate the type and the shape of a samples x variables argument, and keep its labels."""
    if type(value) is np.ndarray:  # Skipping the container checks speeds up small calls.
        values = to_numeric_array(name, value)
        matrix = InputMatrix(values, original=value)
    elif is_from_package(value, "dask") and hasattr(value, "columns") and value.ndim == 2:
        _check_numeric_columns(name, value._meta)
        values, row_labels = convert_dask_frame(name, value)
        matrix = InputMatrix(values, row_labels, value.columns)
    else:
        values = _convert_values(name, value)
        matrix = InputMatrix(values, get_axis_labels(value, 0), get_column_labels(value), value)
    if allow_no_rows and values.shape[:1] == (0,):
        return matrix
    if values.ndim != 2:
        raise InputError(
            t"{name} must be 2-D, samples x variables; got shape {values.shape}. "
            t"{_suggest_reshape(name, value, values.shape)}"
        )
    if values.size == 0:
        raise InputError(t"{name} is empty (shape {values.shape}); pass samples x variables.")
    return matrix


def check_matrix(name: str, value: Any) -> Any:
    """Validate a samples x variables argument; return it as in `InputMatrix.values`."""
    return convert_matrix(name, value).values


def to_numeric_array(name: str, value: Any) -> Array:
    """Convert to a real-valued NumPy array of any shape. Missing values become NaN."""
    if type(value) is not np.ndarray:
        value = _unwrap_container(name, value)
    try:
        values = np.asarray(value)
    except InputError:
        raise
    except ValueError:
        raise InputError(t"{name} has rows of unequal length; pass a rectangular table.") from None
    if values.dtype == object:
        values = _convert_objects(name, values)
    _check_real_dtype(name, values.dtype)
    if np.ma.is_masked(value):
        return np.where(value.mask, np.nan, values)
    return values


def _convert_values(name: str, value: Any) -> Any:
    """Convert to a NumPy array, a Dask array or a `RowReader`, of any shape."""
    if isinstance(value, str | os.PathLike):
        raise InputTypeError(t"{name} must be an array; to read a file, pass read_spectra(path).X.")
    if is_from_package(value, "xarray"):
        if not hasattr(value, "dtype"):
            raise InputTypeError(t"{name} is an xarray Dataset; pass one of its variables.")
        value = value.data
    if isinstance(value, RowReader):
        return value
    if is_from_package(value, "scipy") and value.ndim == 2:
        _check_real_dtype(name, value.dtype)
        return SparseRowReader(value)
    if is_from_package(value, "dask") and hasattr(value, "chunks"):
        _check_real_dtype(name, value.dtype)
        has_unknown_shape = np.isnan(value.size)
        return value.copy().compute_chunk_sizes() if has_unknown_shape else value
    return to_numeric_array(name, value)


def _unwrap_container(name: str, value: Any) -> Any:
    """Convert a data frame or a table to NumPy, and reject containers that NumPy misreads."""
    if is_from_package(value, "scipy"):
        raise InputTypeError(t"{name} is sparse, which is unsupported here; pass {name}.toarray().")
    if is_from_package(value, "sparse"):
        raise InputTypeError(t"{name} is a pydata sparse array; pass {name}.to_scipy_sparse().")
    if is_from_package(value, "polars") and hasattr(value, "collect"):
        raise InputTypeError(t"{name} is a lazy frame; pass {name}.collect().")
    if is_from_package(value, "pyarrow") and hasattr(value, "column_names"):
        _check_numeric_columns(name, value)
    if is_from_package(value, "pandas", "polars"):
        if len(value.shape) == 2:
            return _convert_frame(name, value)
        if hasattr(value, "to_frame"):
            return _convert_frame(name, value.to_frame())[:, 0]
    return value


def _convert_frame(name: str, frame: Any) -> Array:
    _check_numeric_columns(name, frame)
    values = frame.to_numpy()
    if values.dtype == object and is_from_package(frame, "pandas"):
        return frame.to_numpy(np.float64, na_value=np.nan)
    return values


def _convert_objects(name: str, values: Array) -> Array:
    for element in values.flat:
        if not _is_real_or_none(element):
            raise InputTypeError(
                t"{name} must be an array of real numbers; it contains {element!r:.60}."
            )
    try:
        return values.astype(np.float64)
    except OverflowError:
        raise InputError(t"{name} contains an integer that exceeds the range of float64.") from None


def _is_real_or_none(element: Any) -> bool:
    if isinstance(element, complex):
        return False
    return element is None or isinstance(element, numbers.Number | np.bool_)


def _check_real_dtype(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind == "c":
        raise InputTypeError(t"{name} is complex; pass its real part, or np.abs({name}).")
    if dtype.kind not in "biuf":
        content = "text" if dtype.kind in "SUT" else f"values of type {dtype}"
        raise InputTypeError(t"{name} contains {content}; pass only numeric columns.")


def _check_numeric_columns(name: str, frame: Any) -> None:
    """Reject a pandas, polars or pyarrow table that has non-numeric columns, and name them."""
    dtypes = frame.schema.types if is_from_package(frame, "pyarrow") else frame.dtypes
    column_labels = get_column_labels(frame)
    invalid_labels = [
        repr(column_labels[index])
        for index, dtype in enumerate(dtypes)
        if not _is_numeric_column(frame, index, dtype)
    ]
    if invalid_labels:
        listed_labels = ", ".join(invalid_labels[:_MAX_LISTED_COLUMNS])
        if len(invalid_labels) > _MAX_LISTED_COLUMNS:
            listed_labels += ", ..."
        raise InputTypeError(
            t"{name} has text or other non-numeric columns: {listed_labels}. Drop them first."
        )


def _is_numeric_column(frame: Any, index: int, dtype: Any) -> bool:
    if is_from_package(dtype, "polars"):
        return bool(dtype.is_numeric() or dtype.to_python() is bool)
    if is_from_package(dtype, "pyarrow"):
        return all(map(_is_real_or_none, frame.column(index).drop_null()[:1].to_pylist()))
    if dtype == np.dtype(object):
        return all(map(_is_real_or_none, frame.iloc[:, index].dropna()))
    return dtype.kind in "biufc"


def _suggest_reshape(name: str, value: Any, shape: tuple[int, ...]) -> str:
    """Return the call that makes an argument of the wrong dimension 2-D."""
    if len(shape) < 2:
        return f"Pass np.reshape({name}, (-1, 1)) for one variable, or [{name}] for one sample."
    if is_from_package(value, "xarray"):
        return (
            f"For an image cube with the bands in {value.dims[-1]!r}, pass "
            f"{name}.stack(sample={value.dims[:-1]}).T."
        )
    return (
        f"For an image cube with the bands on the last axis, pass np.reshape({name}, (-1, "
        f"{shape[-1]})); np.unravel_index(result.model, {shape[:-1]}) then gives the pixels."
    )
