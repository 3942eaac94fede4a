"""Separation of the top of a table into titles, header rows and samples."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import FileFormatError, Option
from ..options import ReadOptions
from . import row_rules
from .column_names import ID_NAME, find_wavelength_families, parse_axis
from .number_parsing import (
    MISSING_VALUES,
    find_decimal_separator,
    get_ambiguous_separator,
    parse_number_any_locale,
)
from .row_rules import CandidateRow, RowKind
from .sequences import are_integers, is_counter
from .sources import TableRow, TableSource, TransposedSource

#: The rows below any title from which the layout is decided.
HEAD_ROW_COUNT = 60
#: How far the table is searched for below a long title.
MAX_TITLE_ROW_COUNT = 1000

_MAX_HEADER_ROW_COUNT = 4
#: The last rows of the head, which show how many cells a sample has.
_REFERENCE_ROW_COUNT = 8
#: The first rows, which determine the number of columns.
_WIDTH_ROW_COUNT = 3
#: A last column continues the spectrum if its step is at most this many times the previous one.
_MAX_LAST_STEP_RATIO = 5


@dataclass(frozen=True)
class TableHead:
    """The top of a table: its column names, if it has any, and its first samples."""

    names: list[str] | None
    rows: list[TableRow]
    #: The cells of `rows` as numbers, with NaN for text.
    values: Float64Array
    #: The probable decimal separator, for parsing wavelengths in the header.
    decimal: str
    notes: list[str]

    @property
    def column_count(self) -> int:
        return int(self.values.shape[1])

    @functools.cached_property
    def labels(self) -> list[str]:
        """The names by which options and messages refer to the columns."""
        if self.names is None:
            return [str(number) for number in range(1, self.column_count + 1)]
        return [name or f"column {number}" for number, name in enumerate(self.names, 1)]

    @functools.cached_property
    def numeric_columns(self) -> list[int]:
        """The columns that hold mostly numbers, or that have a name and only missing values."""
        number_counts = np.isfinite(self.values).sum(axis=0).tolist()
        return [
            column for column, count in enumerate(number_counts) if self._is_numeric(column, count)
        ]

    def get_cells(self, column: int) -> list[str]:
        """Return the first samples' cells in `column`."""
        return [row.get_cell(column) for row in self.rows]

    def _is_numeric(self, column: int, number_count: int) -> bool:
        if 2 * number_count > len(self.rows):
            return True
        filled_count = sum(cell not in MISSING_VALUES for cell in self.get_cells(column))
        if filled_count:
            return 2 * number_count >= filled_count
        return bool(self.names and self.names[column])


def detect_head(source: TableSource, options: ReadOptions) -> TableHead:
    """Read the first rows of `source`, and separate its titles and header from its samples."""
    start = 1 if options.transpose else options.skip_rows + 1
    rows = _take_head_rows(source.iter_rows(start))
    check_has_rows(rows, options)
    if source.column_names is not None:
        names = [name.strip() for name in source.column_names]
        rows = rows[:HEAD_ROW_COUNT]
        return TableHead(names, rows, _parse_rows(rows, len(names)), source.default_decimal, [])

    title_count = count_title_rows(rows)
    titles = rows[:title_count]
    table = _TableTop(source, rows[title_count : title_count + HEAD_ROW_COUNT], options)
    header_count = _count_header_rows(table, options.header)
    if header_count:
        return _build_head_with_header(table, header_count, titles)
    return _build_head_without_header(table, titles)


def check_has_rows(rows: Sequence[TableRow], options: ReadOptions) -> None:
    """Reject an empty table."""
    if rows:
        return
    if options.skip_rows:
        raise FileFormatError(t"The file has no rows below those that {Option('skip_rows')} skips.")
    raise FileFormatError("The file has no rows.")


def count_title_rows(rows: Sequence[TableRow]) -> int:
    """Count the leading rows that have at most half as many filled cells as a sample."""
    last_counts = sorted(map(_count_filled_cells, rows[-_REFERENCE_ROW_COUNT:]))
    sample_cell_count = last_counts[3 * len(last_counts) // 4]
    is_short = (2 * _count_filled_cells(row) <= sample_cell_count for row in rows)
    return sum(itertools.takewhile(bool, is_short))


def _count_filled_cells(row: TableRow) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _take_head_rows(rows: Iterator[TableRow]) -> list[TableRow]:
    """Take `HEAD_ROW_COUNT` rows, and more until they end in rows of numbers."""
    head_rows = list(itertools.islice(rows, HEAD_ROW_COUNT))
    while len(head_rows) < MAX_TITLE_ROW_COUNT:
        if all(map(_has_several_numbers, head_rows[-_REFERENCE_ROW_COUNT:])):
            break
        next_rows = list(itertools.islice(rows, HEAD_ROW_COUNT))
        if not next_rows:
            break
        head_rows += next_rows
    return head_rows


def _has_several_numbers(row: TableRow) -> bool:
    numbers = filter(np.isfinite, map(parse_number_any_locale, row.cells))
    return len(list(itertools.islice(numbers, 2))) == 2


def _parse_rows(rows: Sequence[TableRow], column_count: int) -> Float64Array:
    """Parse rows into a matrix with NaN for text and missing cells."""
    values = np.full((len(rows), column_count), np.nan)
    for index, row in enumerate(rows):
        cells = row.cells[:column_count]
        values[index, : len(cells)] = [parse_number_any_locale(cell) for cell in cells]
    return values


class _TableTop:
    """The first rows below any title, before it is known which of them are the header."""

    def __init__(self, source: TableSource, rows: list[TableRow], options: ReadOptions) -> None:
        if len(rows) < 2 and options.header is not False:
            raise FileFormatError(
                t"The table has only one row. If it is a sample, pass {Option('header', False)}."
            )
        self.source = source
        self.rows = list(rows)
        if len(rows) > 1:
            self.rows[0] = _remove_comment_mark(rows[0], rows[1])
        self.column_count = max(len(row.cells) for row in self.rows[:_WIDTH_ROW_COUNT])
        self.values = _parse_rows(self.rows, self.column_count)
        # The middle of a row is more likely than its ends to be part of the spectrum.
        middle = len(rows[-1].cells) // 2
        cells = rows[-1].cells[middle:] + rows[-1].cells[:middle]
        found_decimal = find_decimal_separator(cells)
        self.decimal = options.decimal or found_decimal or source.default_decimal
        # If the samples are ambiguous, 1,041 must be read alike in every row to compare them.
        self._are_samples_ambiguous = not found_decimal and any(map(get_ambiguous_separator, cells))

    def get_candidate(self, index: int) -> CandidateRow:
        """Collect the evidence on the row at `index`."""
        # The second row may be a header row too, so it is no evidence if others can be.
        first_sample = 2 if index == 0 and len(self.rows) > 3 else index + 1
        return self.compare_with_samples(self.rows[index], first_sample)

    def compare_with_samples(self, row: TableRow, first_sample: int) -> CandidateRow:
        """Collect the evidence on any `row`, from the rows that start at `first_sample`."""
        if self._are_samples_ambiguous:
            values = _parse_rows([row], self.column_count)[0]
        else:
            values = parse_axis(self.get_cells(row), self.decimal)
        return row_rules.build_candidate_row(
            row, values, self.rows[first_sample:], self.values[first_sample:]
        )

    def get_cells(self, row: TableRow) -> list[str]:
        """Return one cell of `row` per column."""
        return [row.get_cell(column) for column in range(self.column_count)]

    def has_wavelengths(self, index: int) -> bool:
        """Return whether the cells of the row at `index` include a family of wavelengths."""
        cells = self.get_cells(self.rows[index])
        return bool(find_wavelength_families(cells, range(len(cells)), self.decimal))


def _remove_comment_mark(row: TableRow, next_row: TableRow) -> TableRow:
    """Remove the "#" that NumPy and other tools write before a header."""
    first_cell, *other_cells = row.cells
    if first_cell == "#" and len(row.cells) > len(next_row.cells):
        return row._replace(cells=other_cells)
    is_comment = re.match(r"# |#\d", first_cell) and not next_row.cells[0].startswith("#")
    if is_comment:
        return row._replace(cells=[first_cell[1:].lstrip(), *other_cells])
    return row


def _count_header_rows(table: _TableTop, has_header: bool | None) -> int:
    """Count the header rows. `has_header` is the caller's statement about the first row."""
    if has_header is False:
        return 0
    if has_header is None:
        kind = row_rules.classify_first_row(table.get_candidate(0))
        if kind is RowKind.AMBIGUOUS:
            location = table.source.locate_row(table.rows[0].number)
            raise FileFormatError(
                t"The numbers in {location} could be wavelengths or a sample. Pass "
                t"{Option('header', True)} or {Option('header', False)}."
            )
        if kind is RowKind.SAMPLE:
            _check_no_later_header(table)
            return 0

    max_count = min(_MAX_HEADER_ROW_COUNT, len(table.rows) - 1)
    for index in range(1, max_count):
        candidate = table.get_candidate(index)
        kind = row_rules.classify_later_row(candidate)
        if row_rules.is_orange_type_row(candidate):
            has_role_row = row_rules.is_orange_role_row(table.rows[index + 1])
            return index + 2 if has_role_row else index + 1
        if kind is RowKind.SAMPLE:
            return index
        if kind is RowKind.ANNOTATION:
            continue
        is_first_axis = not any(map(table.has_wavelengths, range(index)))
        if kind is not RowKind.AMBIGUOUS and is_first_axis:
            continue
        if has_header or _is_too_short_for_second_axis(table, index):
            return index
        raise _make_second_header_error(table, index, kind)
    return max_count


def _is_too_short_for_second_axis(table: _TableTop, index: int) -> bool:
    """Return whether a single row follows, which is too little evidence against a sample."""
    return len(table.rows) - index <= 2


def _check_no_later_header(table: _TableTop) -> None:
    """Reject a table whose first row looks like a sample, and whose second like wavelengths."""
    if _is_too_short_for_second_axis(table, 1):
        return
    if row_rules.classify_later_row(table.get_candidate(1)) is RowKind.WAVELENGTHS:
        raise _make_second_header_error(table, 1, RowKind.WAVELENGTHS, header_value=False)


def _make_second_header_error(
    table: _TableTop, index: int, kind: RowKind, header_value: bool = True
) -> FileFormatError:
    number = table.rows[index].number
    if kind is RowKind.AMBIGUOUS or isinstance(table.source, TransposedSource):
        remedy = t"Delete it"
    else:
        remedy = t"Pass {Option('skip_rows', number - 1)} to use it as the header"
    return FileFormatError(
        t"The values in {table.source.locate_row(number)} look like a second header, not like a "
        t"sample. {remedy}, or pass {Option('header', header_value)} if it is a sample."
    )


def _build_head_without_header(table: _TableTop, titles: list[TableRow]) -> TableHead:
    """Build the head, with any apparent titles that are samples with missing values."""
    is_sample = [
        row_rules.is_incomplete_sample(table.compare_with_samples(row, 0)) for row in titles
    ]
    title_count = is_sample.index(True) if any(is_sample) else len(titles)
    rows = titles[title_count:] + table.rows
    notes = _describe_titles(table, title_count, rows[0])
    values = _parse_rows(rows, table.column_count) if any(is_sample) else table.values
    return TableHead(None, rows, values, table.decimal, [*notes, "Found no header."])


def _build_head_with_header(
    table: _TableTop, header_count: int, titles: list[TableRow]
) -> TableHead:
    """Build the head. Each column takes its name from the row of wavelengths if it can."""
    if header_count == len(table.rows):
        raise FileFormatError("The table has a header but no samples.")
    notes = _describe_titles(table, len(titles), table.rows[0])
    header_indices = list(range(header_count))
    if header_count > 1:
        header_indices.sort(key=lambda index: not table.has_wavelengths(index))
        first = table.source.locate_row(table.rows[0].number)
        last = table.source.locate_row(table.rows[header_count - 1].number)
        notes.append(f"Read {first} to {last} as the header.")
    header_rows = [table.get_cells(table.rows[index]) for index in header_indices]
    names = [next(filter(None, cells), "") for cells in zip(*header_rows, strict=True)]

    rows = table.rows[header_count:]
    values = table.values[header_count:]
    is_one_cell_short = header_count == 1 and len(table.rows[0].cells) == table.column_count - 1
    if is_one_cell_short and has_row_names(names, rows, values):
        names = ["", *names[:-1]]
    return TableHead(names, rows, values, table.decimal, notes)


def _describe_titles(table: _TableTop, title_count: int, first_row: TableRow) -> list[str]:
    if not title_count:
        return []
    location = table.source.locate_row(first_row.number)
    return [f"Skipped the title before {location}."]


def has_row_names(names: list[str], rows: list[TableRow], values: Float64Array) -> bool:
    """Return whether a header that is one cell short lacks its first cell, as R writes it.

    Otherwise the last column is unnamed. `names` ends with an empty string.
    """
    is_rectangular = all(len(row.cells) == len(names) for row in rows[:_WIDTH_ROW_COUNT])
    if not is_rectangular or len(names) < 3:
        return False
    is_text = np.isnan(values).all(axis=0)
    families = find_wavelength_families(names, range(len(names)))
    if is_text[1] or any(0 in family for family in families):
        return are_integers(values[:, 0])
    if ID_NAME.fullmatch(names[0]) or is_text[-1]:
        return False
    previous_step, last_step = np.mean(abs(np.diff(values[:, -3:], axis=1)), axis=0)
    if is_counter(values[:, 0]) or last_step <= _MAX_LAST_STEP_RATIO * previous_step:
        return True
    raise FileFormatError(
        "The header is one cell shorter than the rows. Name the first or the last column."
    )
