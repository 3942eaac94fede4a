"""Conversion of cells to numbers, in either decimal convention."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.array_types import Array, Float64Array
from ..._base.exceptions import FileFormatError, Option

_SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"]
_NON_FINITE_VALUES = ["NaN", "nan", "inf", "-inf", "Inf", "-Inf"]
_NULL_VALUES = ["", "NA", "N/A", "n/a", "na", "<NA>", "NULL", "null", "None", "-", ".", "?"]

#: What spreadsheets, R, pandas and people write for a missing or non-finite value.
MISSING_VALUES = frozenset([*_NULL_VALUES, *_NON_FINITE_VALUES, *_SPREADSHEET_ERRORS])

#: Thousands separators that cannot be a decimal separator.
GROUPING_SPACES = " \u00a0\u202f'"

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_NON_FINITE_NUMBER = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE | re.ASCII)
#: For each decimal separator, a number whose thousands are grouped.
_GROUPED_NUMBER = {
    ".": re.compile(rf"[-+]?[1-9]\d{{0,2}}([,{GROUPING_SPACES}]\d{{3}})+(\.\d*)?", re.ASCII),
    ",": re.compile(rf"[-+]?[1-9]\d{{0,2}}([.{GROUPING_SPACES}]\d{{3}})+(,\d*)?", re.ASCII),
}
#: A number such as 1,234 or 1.234, which is valid with either decimal separator.
_AMBIGUOUS_NUMBER = re.compile(r"\s*[-+\u2212]?[1-9]\d{0,2}([.,])\d{3}\s*", re.ASCII)
_THREE_DIGIT_INTEGER = re.compile(r"\s*-?\d{3}\s*", re.ASCII)


class NumberCell(str):
    """The text of a cell that the file stores as a number, so no decimal convention applies."""

    __slots__ = ()


@dataclass(frozen=True)
class NumberFormat:
    """How a table writes its numbers."""

    decimal: str
    #: Whether the other one of "." and "," is known to separate thousands.
    has_grouping: bool


def format_cell(value: object) -> str:
    """Format a typed value as a spreadsheet shows it: 7.0 as "7", and None as ""."""
    if isinstance(value, float):
        return NumberCell(repr(value).removesuffix(".0"))
    return "" if value is None else str(value)


def parse_number(cell: str, decimal: str) -> float | None:
    """Parse a number. Return NaN for a missing value, and None for any other text."""
    if isinstance(cell, NumberCell):
        return float(cell)
    cell = cell.strip().replace("\u2212", "-")
    if cell in MISSING_VALUES or _NON_FINITE_NUMBER.fullmatch(cell):
        return math.nan
    if _GROUPED_NUMBER[decimal].fullmatch(cell):
        cell = re.sub(rf"[^-\d{decimal}]", "", cell)
    if decimal == ",":
        if "." in cell:
            return None
        cell = cell.replace(",", ".")
    if not _PLAIN_NUMBER.fullmatch(cell):
        return None
    value = float(cell)
    return value if math.isfinite(value) else math.nan


def parse_number_any_locale(cell: str) -> float:
    """Parse a finite number with either decimal separator, or return NaN."""
    value: float | None
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = parse_number(cell, ".")
        if value is None:
            value = parse_number(cell, ",")
    if value is None or not math.isfinite(value) or "_" in cell:
        return math.nan
    return value


def parse_plain_numbers(cells: Sequence[str], decimal: str) -> Float64Array | None:
    """Parse all `cells` at once as `parse_number` would, or return None if one needs that."""
    joined = "\0".join(cells)
    # float() also accepts underscores and the digits of other scripts.
    if "_" in joined or not joined.isascii():
        return None
    if decimal == ",":
        if "." in joined:
            return None
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array(cells, np.float64)
    except ValueError:
        return None


def replace_infinities(values: Array) -> Array:
    """Return `values` with NaN for infinity, as `parse_number` gives it."""
    is_infinite = np.isinf(values)
    return np.where(is_infinite, np.nan, values) if is_infinite.any() else values


def get_ambiguous_separator(cell: str) -> str | None:
    """Return the separator of a number such as 1,234 that has two readings, or else None."""
    if isinstance(cell, NumberCell):
        return None
    match = _AMBIGUOUS_NUMBER.fullmatch(cell)
    return match[1] if match else None


def find_decimal_separator(cells: Iterable[str]) -> str | None:
    """Return the decimal separator of the first cell that is a number with only one of them."""
    for cell in cells:
        valid_separators = [mark for mark in ".," if parse_number(cell, mark) is not None]
        if len(valid_separators) == 1:
            return valid_separators[0]
    return None


def infer_number_format(cells: Sequence[str], default_decimal: str) -> NumberFormat:
    """Infer the format from some cells. `default_decimal` is what the delimiter suggests."""
    decimal = find_decimal_separator(cells)
    if decimal is not None:
        grouping_mark = "," if decimal == "." else "."
        marked_cells = [cell for cell in cells if grouping_mark in cell]
        return NumberFormat(decimal, any(_is_grouped(cell, decimal) for cell in marked_cells))
    ambiguous_cell = next(filter(get_ambiguous_separator, cells), None)
    if ambiguous_cell is None:
        return NumberFormat(default_decimal, has_grouping=False)
    is_default = get_ambiguous_separator(ambiguous_cell) == default_decimal
    # Beside 987, the value 1,234 is probably a thousand.
    suggests_thousands = default_decimal == "," and any(map(_THREE_DIGIT_INTEGER.fullmatch, cells))
    if not is_default or suggests_thousands:
        raise make_ambiguous_number_error(ambiguous_cell)
    return NumberFormat(default_decimal, has_grouping=False)


def make_ambiguous_number_error(cell: str) -> FileFormatError:
    """Create the error for a number that has two readings."""
    return FileFormatError(
        t"The value {cell.strip()} may contain a decimal separator or a thousands separator. "
        t"Pass {Option('decimal', '.')} or {Option('decimal', ',')}."
    )


def _is_grouped(cell: str, decimal: str) -> bool:
    """Return whether `cell` has thousands separators, and no other reading."""
    if isinstance(cell, NumberCell):
        return False
    is_number = _GROUPED_NUMBER[decimal].fullmatch(cell.strip()) is not None
    return is_number and get_ambiguous_separator(cell) is None
