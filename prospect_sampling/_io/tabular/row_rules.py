"""The rules that classify a row at the top of a table as a header row or a sample.

Each rule compares the row with the rows below it, which are presumed to be samples.
"""

import enum
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.array_types import Float64Array
from .column_names import AXIS_WORD, ID_NAME, find_wavelength_families
from .number_parsing import parse_number
from .sequences import (
    MIN_TYPICAL_WAVELENGTH,
    are_integers,
    is_consecutive,
    is_counter,
    is_evenly_spaced,
    is_nearly_monotonic,
    is_smoothly_spaced,
)
from .sources import TableRow

#: A value is outside the data if it is this many times their range away from them.
_OUTSIDE_RANGE_FACTOR = 3
#: Monotonicity distinguishes a row if less than this fraction of the samples has it.
_MAX_MONOTONIC_SAMPLE_FRACTION = 0.3
#: A row of this many numbers is not monotonic by chance.
_MIN_LONG_ROW_LENGTH = 12
#: Below another header row, fewer numbers are too little evidence of wavelengths.
_MIN_SECOND_AXIS_LENGTH = 3
#: Absorbances and reflectances are below this value.
_MAX_TYPICAL_ABSORBANCE = 10
_LARGE_MAJORITY = 0.7

_BAND_WIDTH_LABEL = re.compile(r"\W*(fwhm|band ?widths?|resolution)\W*(nm|cm-1)?\W*", re.IGNORECASE)
#: These words could also be a sample's id.
_ANNOTATION_LABEL = re.compile(r"\W*(units?|bands?|channels?|pixels?)\W*", re.IGNORECASE)
_UNIT_CELL = re.compile(
    r"[(\[].*[)\]]|%\w?|.*\w/\w.*|a\.? ?u\.?|abs\w*|refl\w*|trans\w*|intensity|counts?|nm|cm-1",
    re.IGNORECASE,
)
#: The second and third header rows of a table that Orange saved.
_ORANGE_TYPES = frozenset(["c", "continuous", "d", "discrete"])
_ORANGE_ROLE = re.compile(r"(\b(class|meta|weight|ignore|[cmwi]|\w+=\S*+)\b\s*+)*+")


class RowKind(enum.Enum):
    """What a row at the top of a table holds."""

    NAMES = enum.auto()
    WAVELENGTHS = enum.auto()
    #: Units, band widths or column types, below the header.
    ANNOTATION = enum.auto()
    SAMPLE = enum.auto()
    #: Either a header row or a sample.
    AMBIGUOUS = enum.auto()


@dataclass(frozen=True)
class CandidateRow:
    """A row to classify, and the evidence from the samples below it."""

    cells: list[str]
    #: The row's numbers in the numeric columns.
    numbers: Float64Array
    #: The samples' values in the columns of `numbers`.
    sample_values: Float64Array
    #: The row's text in the numeric columns, except for missing values.
    words: list[str]
    numeric_column_count: int
    #: The row's first cell.
    label: str
    #: The samples' first cells.
    sample_labels: list[str]
    #: Whether the first column is text, and so may hold ids.
    has_label_column: bool


def build_candidate_row(
    row: TableRow, values: Float64Array, samples: Sequence[TableRow], sample_values: Float64Array
) -> CandidateRow:
    """Collect the evidence on `row`. `values` and `sample_values` have NaN for text."""
    is_number = np.isfinite(sample_values)
    text_counts = np.zeros(len(values), np.int64)
    for index, column in np.argwhere(~is_number):
        text_counts[column] += _is_text(samples[index].get_cell(column))
    is_numeric = is_number.any(axis=0) & (is_number.sum(axis=0) >= text_counts)
    has_number = is_numeric & np.isfinite(values)
    other_cells = map(row.get_cell, np.flatnonzero(is_numeric & ~has_number).tolist())
    return CandidateRow(
        cells=[row.get_cell(column) for column in range(len(values))],
        numbers=values[has_number],
        sample_values=sample_values[:, has_number],
        words=list(filter(_is_text, other_cells)),
        numeric_column_count=int(is_numeric.sum()),
        label=row.get_cell(0),
        sample_labels=[sample.get_cell(0) for sample in samples],
        has_label_column=bool(text_counts[0] and not is_numeric[0]),
    )


def _is_text(cell: str) -> bool:
    return parse_number(cell, ".") is None and parse_number(cell, ",") is None


def classify_first_row(row: CandidateRow) -> RowKind:
    """Classify the first row below any title."""
    if is_text_row(row):
        return RowKind.SAMPLE if is_failed_measurement(row) else RowKind.NAMES
    if is_band_number_row(row):
        is_like_data = has_sample_id(row) or is_within_integer_data(row)
        return RowKind.AMBIGUOUS if is_like_data else RowKind.NAMES
    if is_sorted_axis(row) or is_labeled_axis(row) or is_unsorted_axis(row):
        return RowKind.AMBIGUOUS if has_sample_id(row) else RowKind.WAVELENGTHS
    return RowKind.AMBIGUOUS if is_possible_axis(row) else RowKind.SAMPLE


def classify_later_row(row: CandidateRow) -> RowKind:
    """Classify a row below a header row. Without evidence to the contrary, it is a sample."""
    if has_sample_id(row):
        return RowKind.SAMPLE
    if is_text_row(row) and has_wavelength_names(row):
        return RowKind.NAMES
    if is_annotation_row(row):
        return RowKind.ANNOTATION
    if is_text_row(row):
        return RowKind.NAMES if has_distinct_names(row) else RowKind.SAMPLE
    if is_band_number_row(row) and not is_within_integer_data(row):
        return RowKind.ANNOTATION
    if is_constant_row(row) and has_blank_label(row):
        return RowKind.AMBIGUOUS
    if len(row.numbers) >= _MIN_SECOND_AXIS_LENGTH and is_sorted_axis(row):
        return RowKind.WAVELENGTHS
    return RowKind.SAMPLE


# Rules on the first cell


def has_sample_id(row: CandidateRow) -> bool:
    """The first cell differs from most of the samples' ids only in its digits."""
    if not row.has_label_column or not re.search(r"\d", row.label):
        return False
    pattern = _mask_digits(row.label)
    match_count = sum(_mask_digits(label) == pattern for label in row.sample_labels)
    return 2 * match_count >= len(row.sample_labels)


def _mask_digits(label: str) -> str:
    return re.sub(r"\d+", "0", label)


def has_blank_label(row: CandidateRow) -> bool:
    """The first cell is blank, and those of most samples are not."""
    return not row.label and 2 * sum(map(bool, row.sample_labels)) > len(row.sample_labels)


def has_header_label(row: CandidateRow) -> bool:
    """The first cell is a word such as "id" or "wavelength"."""
    if not row.label[:1].isalpha():
        return False
    return bool(ID_NAME.fullmatch(row.label) or AXIS_WORD.search(row.label))


# Rules on text


def is_text_row(row: CandidateRow) -> bool:
    """The numeric columns hold mostly text, or text and no number; or there are none."""
    if not row.numeric_column_count:
        return True
    is_mostly_text = 2 * len(row.words) > row.numeric_column_count
    return is_mostly_text or (bool(row.words) and not len(row.numbers))


def has_distinct_names(row: CandidateRow) -> bool:
    """Most numeric columns have a text of their own, unlike a repeated error code."""
    return len(row.words) > 1 and 2 * len(set(row.words)) > max(row.numeric_column_count, 4)


def has_wavelength_names(row: CandidateRow) -> bool:
    """The cells include a family of wavelengths, such as X1100 and X1102."""
    return bool(find_wavelength_families(row.cells, range(len(row.cells))))


def is_failed_measurement(row: CandidateRow) -> bool:
    """A sample's id is followed by a repeated error code."""
    return has_sample_id(row) and len(set(row.words)) < len(row.words)


def is_annotation_row(row: CandidateRow) -> bool:
    """The row holds units or band widths, or the index name or column types of a tool."""
    if _BAND_WIDTH_LABEL.fullmatch(row.label):
        return True
    if _ANNOTATION_LABEL.fullmatch(row.label):
        return is_text_row(row) or is_consecutive(row.numbers) or is_constant_row(row)
    if len(row.numbers):
        return False
    if has_header_label(row) or is_orange_type_row(row):
        return True
    if not row.words:
        return False
    has_blank_id = row.has_label_column and has_blank_label(row)
    return has_blank_id or all(map(_UNIT_CELL.fullmatch, row.words))


def is_orange_type_row(row: CandidateRow) -> bool:
    """Most numeric columns are declared continuous or discrete, as Orange does."""
    return 2 * sum(word in _ORANGE_TYPES for word in row.words) > row.numeric_column_count


def is_orange_role_row(row: TableRow) -> bool:
    """Every cell is blank, or a role such as "class" that Orange writes below the types."""
    return all(_ORANGE_ROLE.fullmatch(cell.strip()) for cell in row.cells)


# Rules on numbers


def is_constant_row(row: CandidateRow) -> bool:
    """All of at least three numbers are equal."""
    return bool(len(row.numbers) >= 3 and np.ptp(row.numbers) == 0)


def is_band_number_row(row: CandidateRow) -> bool:
    """The numbers count from 0 or 1, and those of no sample do."""
    return is_counter(row.numbers) and not any(map(is_counter, row.sample_values))


def is_within_integer_data(row: CandidateRow) -> bool:
    """The samples are integers whose range includes the row's numbers."""
    if has_blank_label(row) or has_header_label(row) or not are_integers(row.sample_values):
        return False
    minimum = np.nanmin(row.sample_values)
    maximum = np.nanmax(row.sample_values)
    return bool(minimum <= row.numbers.min() and row.numbers.max() <= maximum)


def is_outside_data_range(row: CandidateRow) -> bool:
    """Most numbers are far outside the range of the samples."""
    minimum = np.nanmin(row.sample_values)
    maximum = np.nanmax(row.sample_values)
    distances = abs(row.numbers - np.clip(row.numbers, minimum, maximum))
    return bool(np.mean(distances > _OUTSIDE_RANGE_FACTOR * (maximum - minimum)) > 0.5)


def has_unordered_samples(row: CandidateRow) -> bool:
    """Few of the samples are monotonic."""
    monotonic_count = sum(map(is_nearly_monotonic, row.sample_values))
    return monotonic_count < _MAX_MONOTONIC_SAMPLE_FRACTION * len(row.sample_values)


def is_sorted_axis(row: CandidateRow) -> bool:
    """The numbers are monotonic, and their size, their spacing or names mark them as an axis."""
    if not is_nearly_monotonic(row.numbers):
        return False
    is_large = bool(row.numbers.max() >= MIN_TYPICAL_WAVELENGTH)
    is_even = is_evenly_spaced(row.numbers)
    is_long = len(row.numbers) >= _MIN_LONG_ROW_LENGTH
    if is_large and (is_even or row.words):
        return True
    if is_outside_data_range(row):
        return is_large or is_even or has_header_label(row)
    is_regular = is_even or (is_large and is_smoothly_spaced(row.numbers))
    return is_long and is_regular and has_unordered_samples(row)


def is_labeled_axis(row: CandidateRow) -> bool:
    """The numbers are monotonic or large, and follow a cell that only a header has."""
    if len(row.numbers) < 2:
        return False
    if has_header_label(row) and _are_distinct_wavelengths(row.numbers):
        return True
    is_header_cell = has_blank_label(row) or has_header_label(row)
    return is_header_cell and is_nearly_monotonic(row.numbers)


def is_unsorted_axis(row: CandidateRow) -> bool:
    """The numbers are large and distinct, in any order, above samples as small as absorbances."""
    if len(row.numbers) < 2 or not _are_distinct_wavelengths(row.numbers):
        return False
    is_small = np.nanmax(abs(row.sample_values), axis=0) < _MAX_TYPICAL_ABSORBANCE
    return bool(is_small.mean() > _LARGE_MAJORITY)


def _are_distinct_wavelengths(numbers: Float64Array) -> bool:
    large_count = len(np.unique(numbers[numbers >= MIN_TYPICAL_WAVELENGTH]))
    return large_count > _LARGE_MAJORITY * len(numbers)


def is_possible_axis(row: CandidateRow) -> bool:
    """The numbers are monotonic, and differ from the samples in a way that a sample might."""
    if not is_nearly_monotonic(row.numbers) or has_sample_id(row):
        return False
    if row.words or is_outside_data_range(row):
        return True
    is_large = bool(row.numbers.max() >= MIN_TYPICAL_WAVELENGTH)
    is_long = len(row.numbers) >= _MIN_LONG_ROW_LENGTH
    return (is_large or is_long or is_evenly_spaced(row.numbers)) and has_unordered_samples(row)


def is_incomplete_sample(row: CandidateRow) -> bool:
    """A row that is as short as a title holds a sample's id, or only numbers."""
    if has_sample_id(row):
        return True
    min_number_count = 2 if row.has_label_column else 1
    return not row.words and len(row.numbers) >= min_number_count
