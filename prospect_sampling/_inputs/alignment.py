"""Checks that labeled arguments list their rows and columns in the order of `X`.

Arguments are always matched by position. Where pandas or xarray would align them by label and get
another result, that is an error.
"""

import math
from typing import Any

from .._base.array_types import is_from_package
from .._base.exceptions import InputError, Option, Row

#: Numeric column labels match within this tolerance, which allows for wavelengths in float32.
COLUMN_LABEL_RTOL = 1e-6


def get_axis_labels(value: Any, axis: int) -> Any:
    """Return the pandas Index of one axis of a pandas or xarray object, or None."""
    if is_from_package(value, "pandas") and axis < len(getattr(value, "axes", ())):
        return value.axes[axis]
    if is_from_package(value, "xarray") and axis < len(value.dims):
        return getattr(value, "indexes", {}).get(tuple(value.dims)[axis])
    return None


def get_column_labels(value: Any) -> Any:
    """Return the column labels of any data frame, table or xarray object, or None."""
    if is_from_package(value, "xarray"):
        return get_axis_labels(value, 1)
    if is_from_package(value, "pyarrow"):
        return getattr(value, "column_names", None)
    return getattr(value, "columns", None)


def _is_reordering(labels: Any, other_labels: Any) -> bool:
    """Return whether two pandas Indexes hold the same labels in different orders."""
    if labels is None or other_labels is None:
        return False
    if len(labels) != len(other_labels) or labels.nlevels != other_labels.nlevels:
        return False
    if labels.equals(other_labels) or labels.astype(object).equals(other_labels.astype(object)):
        return False
    return bool(labels.isin(other_labels).all() and other_labels.isin(labels).all())


def check_row_order(name: str, value: Any, row_labels: Any) -> None:
    """Reject a per-row argument that has the row labels of `X` in another order."""
    if row_labels is None:
        return
    value_labels = get_axis_labels(value, 0)
    if not _is_reordering(row_labels, value_labels):
        return
    for index, (label, value_label) in enumerate(zip(row_labels, value_labels, strict=True)):
        if str(label) != str(value_label):
            raise InputError(
                t"{Option(name)} has the row labels of X in another order: it has {value_label!r} "
                t"where {Row(index)} is {label!r}. Reorder it, as in {name}.loc[X.index], or pass "
                t"np.asarray({name}) to match rows by position."
            )


def check_column_order(name: str, value: Any, x_labels: Any) -> None:
    """Reject a matrix that has the column labels of `X` in another order. Other labels pass."""
    labels = get_column_labels(value)
    if labels is None or x_labels is None:
        return
    if sorted(map(str, labels)) == sorted(map(str, x_labels)):
        check_column_labels(name, labels, x_labels)


def check_column_labels(name: str, labels: Any, x_labels: Any) -> None:
    """Reject a matrix whose column labels differ from those of `X`, if both have labels."""
    if labels is None or x_labels is None:
        return
    for label, x_label in zip(labels, x_labels, strict=True):
        if not _is_same_column_label(label, x_label):
            raise InputError(
                t"{Option(name)} has the column {label!r} where X has {x_label!r}. Pass the same "
                t"variables in the same order, or an array without labels."
            )


def _is_same_column_label(label: Any, other_label: Any) -> bool:
    """Compare labels as text, and 1100 and "1100.0" as numbers."""
    if str(label) == str(other_label):
        return True
    try:
        number = float(label)
        other_number = float(other_label)
    except TypeError, ValueError:
        return False
    if number.is_integer() and other_number.is_integer():
        return number == other_number
    return math.isclose(number, other_number, rel_tol=COLUMN_LABEL_RTOL)
