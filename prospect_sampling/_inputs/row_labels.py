"""Conversion of one label per row, such as a group or a class, to integer codes."""

from collections.abc import Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from .._base.array_types import Array, Int64Array
from .._base.exceptions import InputError, InputTypeError, Option, Row


class EncodedLabels(NamedTuple):
    """The label of internal row i is ``classes[codes[i]]``."""

    codes: Int64Array
    #: The distinct labels, in order of first appearance.
    classes: list[Any]

    def split_rows(self) -> list[Int64Array]:
        """Return the ascending internal indices of each class."""
        class_ends = np.bincount(self.codes).cumsum()
        return np.split(np.argsort(self.codes, kind="stable"), class_ends[:-1])


def to_label_array(name: str, value: Any, row_count: int) -> Array:
    """Convert one label of any hashable type per row to a 1-D array."""
    if hasattr(value, "to_list") and np.asarray(value).dtype.kind == "f":
        value = value.to_list()  # Large integers beside missing values would lose digits.
    if hasattr(value, "__array__"):
        labels = np.asanyarray(value)
    elif np.iterable(value) and not isinstance(value, str | Mapping | Set):
        labels = np.fromiter(value, object)  # 1 and "1" stay distinct, and a tuple is one label.
    else:
        raise InputTypeError(
            t"{Option(name)} must be a sequence with one label per row; got {value!r:.60}."
        )
    if labels.shape != (row_count,):
        raise InputError(
            t"{Option(name)} has shape {labels.shape}; pass one label per row of X ({row_count})."
        )
    return labels


def compute_label_codes(name: str, labels: Array, input_indices: Int64Array) -> Int64Array:
    """Number the distinct labels of the rows `input_indices` from 0, in no particular order."""
    included_labels = np.asarray(labels)[input_indices]
    if labels.dtype == object:
        codes_by_label: dict[Any, int] = {}
        try:
            codes = np.array(
                [codes_by_label.setdefault(label, len(codes_by_label)) for label in included_labels]
            )
        except TypeError as error:
            raise InputTypeError(
                t"{Option(name)} must contain hashable labels, such as strings: {error}."
            ) from None
        is_missing = np.array([_is_missing(label) for label in codes_by_label])[codes]
    else:
        _, codes = np.unique(included_labels, return_inverse=True)
        is_missing = included_labels != included_labels
    if np.ma.isMaskedArray(labels):
        is_missing |= np.ma.getmaskarray(labels)[input_indices]
    if is_missing.any():
        row = Row(int(input_indices[is_missing.argmax()]))
        raise InputError(
            t"{Option(name)} has no label for {row}. Give that row a label, or omit it with "
            t"{Option('exclude')}."
        )
    return codes.astype(np.int64)


def encode_labels(name: str, labels: Array, input_indices: Int64Array) -> EncodedLabels:
    """Number the distinct labels of the rows `input_indices` in order of first appearance."""
    codes = compute_label_codes(name, labels, input_indices)
    _, first_rows = np.unique(codes, return_index=True)
    appearance_ranks = first_rows.argsort().argsort()
    classes = np.asarray(labels)[input_indices[np.sort(first_rows)]]
    # `tolist` gives Python scalars, but would turn dates into integers.
    class_list = list(classes) if classes.dtype.kind in "mM" else classes.tolist()
    return EncodedLabels(appearance_ranks[codes], class_list)


def _is_missing(label: Any) -> bool:
    """Return whether `label` is None, or NaN, NaT or pandas' NA, which do not equal themselves."""
    equals_itself = label == label
    return label is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself)
