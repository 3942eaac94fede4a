"""Conversion of many cells at once with pyarrow, which releases the GIL."""

from typing import Any

import numpy as np

from ..._base.array_types import Array
from ..._base.optional_imports import import_optional_dependency
from .number_parsing import MISSING_VALUES, replace_infinities


def parse_delimited_numbers(text: str, delimiter: str, decimal: str) -> Array | None:
    """Parse the cells of `text` as `parse_number` would, or return None if one needs that."""
    arrow = import_optional_dependency("pyarrow", "files")
    compute = import_optional_dependency("pyarrow.compute", "files")
    # pyarrow would accept C's notation nan(1).
    if "(" in text or (decimal == "," and "." in text):
        return None
    cells = _split_text(text, delimiter)
    if decimal == ",":
        cells = compute.replace_substring(cells, ",", ".")
    try:
        numbers = cells.cast(arrow.float64())
    except arrow.ArrowInvalid:
        cells = compute.ascii_trim_whitespace(cells)
        # A "." may have been a comma, which is not a missing value.
        is_missing = compute.is_in(cells, _split_text(";".join(MISSING_VALUES - {"."}), ";"))
        cells = compute.if_else(is_missing, arrow.nulls(len(cells), cells.type), cells)
        try:
            numbers = cells.cast(arrow.float64())
        except arrow.ArrowInvalid:
            return None
    return convert_record_batch(arrow.RecordBatch.from_arrays([numbers], ["value"]))


def _split_text(text: str, delimiter: str) -> Any:
    """Split `text` into a pyarrow array of strings. ``pyarrow.array`` would import pandas."""
    arrow = import_optional_dependency("pyarrow", "files")
    compute = import_optional_dependency("pyarrow.compute", "files")
    data = text.encode()
    offsets = np.array([0, len(data)], np.int64)
    string = arrow.LargeStringArray.from_buffers(1, arrow.py_buffer(offsets), arrow.py_buffer(data))
    return compute.split_pattern(string, delimiter).values


def convert_record_batch(batch: Any) -> Array:
    """Convert a pyarrow batch of numeric columns to a matrix, with NaN for nulls."""
    return replace_infinities(np.asarray(batch.to_tensor(null_to_nan=True, row_major=False)))
