"""Conversion of a table's samples, once its layout is known.

`number_parsing.parse_number` defines what a cell means. Two faster converters accept a subset of
its input: NumPy for one row, and pyarrow for a batch of rows of a large file. Whatever they
reject is parsed cell by cell, which also locates an invalid cell.
"""

import functools
import importlib.util
import itertools
import operator
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base import tuning
from ..._base.array_types import Float64Array
from ..._base.exceptions import Column, FileFormatError, Option
from ..._base.parallel import THREAD_COUNT, thread_map
from ..._base.progress import report_progress
from ..errors import prefix_errors
from ..limits import FLOAT64_BYTES, check_loaded_size
from .arrow_conversion import parse_delimited_numbers
from .header_detection import TableHead
from .number_parsing import (
    NumberFormat,
    get_ambiguous_separator,
    make_ambiguous_number_error,
    parse_number,
    parse_number_any_locale,
    parse_plain_numbers,
    replace_infinities,
)
from .sources import TableRow, TableSource

#: If this fraction of the first rows have one length, another length indicates shifted cells.
_MIN_REGULAR_ROW_FRACTION = 0.8
#: The threads wait for each other after this many batches each.
_BATCHES_PER_THREAD = 4


class TableBody(NamedTuple):
    """All samples of a table."""

    #: The features, with NaN for missing values.
    X: Float64Array
    #: The cells of every other column, as typed, by column index.
    metadata: dict[int, list[str]]
    #: Each sample's `TableRow.number`.
    row_numbers: Sequence[int]


class _CellBatch(NamedTuple):
    """The cells of some feature `columns` in consecutive rows."""

    #: For each row, its cells, or their unsplit text.
    rows: list[list[str] | str]
    row_numbers: Sequence[int]
    columns: Sequence[int]
    #: The index of the batch's values in `TableBody.X`.
    destination: tuple[slice, slice | list[int]]


def read_body(
    source: TableSource, head: TableHead, features: Sequence[int], number_format: NumberFormat
) -> TableBody:
    """Read every sample of `source`."""
    max_row_count = source.max_row_count - head.rows[0].number + 1
    check_loaded_size(FLOAT64_BYTES * max_row_count * head.column_count, source.file_bytes)
    X = np.empty((max_row_count, len(features)))
    splitter = _RowSplitter(source, head, features)
    converter = _NumberConverter(source, head, number_format)
    all_batches = splitter.iter_batches()

    def read_batches() -> list[_CellBatch]:
        return list(itertools.islice(all_batches, _BATCHES_PER_THREAD * THREAD_COUNT.get()))

    batches = read_batches()
    while batches:
        if len(splitter.row_numbers) > max_row_count:
            raise FileFormatError("The file grew while it was read.")
        # One thread splits the next rows while the others convert these without the GIL.
        tasks: list[Callable[[], Any]] = [read_batches]
        tasks += [functools.partial(converter.convert_with_arrow, batch, X) for batch in batches]
        next_batches, *are_converted = thread_map(operator.call, tasks)
        for batch, is_converted in zip(batches, are_converted, strict=True):
            if not is_converted:
                converter.convert_by_row(batch, X)
        report_progress("reading", batches[-1].destination[0].stop, max_row_count)
        batches = next_batches
    return TableBody(X[: len(splitter.row_numbers)], splitter.metadata, splitter.row_numbers)


def find_longest_run(columns: Sequence[int]) -> range:
    """Return the longest range of consecutive ascending indices in `columns`."""
    groups = itertools.groupby(enumerate(columns), key=lambda pair: pair[1] - pair[0])
    longest = max(([column for _, column in group] for _, group in groups), key=len)
    return range(longest[0], longest[-1] + 1)


class _RowSplitter:
    """Divides rows into metadata, the longest run of features, and the remaining features."""

    def __init__(self, source: TableSource, head: TableHead, features: Sequence[int]) -> None:
        self._source = source
        self._head = head
        self._run = find_longest_run(features)
        self._remainder = [column for column in features if column not in self._run]
        self._last_feature = max(features)
        cell_count, frequency = Counter(row.cell_count for row in head.rows).most_common(1)[0]
        is_regular = frequency >= _MIN_REGULAR_ROW_FRACTION * len(head.rows)
        self._regular_cell_count = cell_count if is_regular else None

        positions = {column: index for index, column in enumerate(features)}
        run_position = positions[self._run.start]
        self._run_positions = slice(run_position, run_position + len(self._run))
        self._remainder_positions = [positions[column] for column in self._remainder]
        self.metadata: dict[int, list[str]] = {
            column: [] for column in range(head.column_count) if column not in positions
        }
        self.row_numbers = array("q")

    def iter_batches(self) -> Iterator[_CellBatch]:
        """Yield batches of the run and of the remainder, and fill `metadata` meanwhile."""
        batch_rows = max(1, tuning.READ_BATCH_ELEMENTS // self._head.column_count)
        rows = self._source.iter_rows(self._head.rows[0].number, self._run)
        metadata_indices = [self._get_short_index(column) for column in self.metadata]
        remainder_indices = [self._get_short_index(column) for column in self._remainder]
        while True:
            start = len(self.row_numbers)
            run_rows: list[list[str] | str] = []
            remainder_rows: list[list[str] | str] = []
            for row in itertools.islice(rows, batch_rows):
                run_cells, cells = self._split_row(row)
                self.row_numbers.append(row.number)
                run_rows.append(run_cells)
                if remainder_indices:
                    remainder_rows.append([cells[index] for index in remainder_indices])
                for index, column in zip(metadata_indices, self.metadata.values(), strict=True):
                    column.append(str(cells[index]))
            if not run_rows:
                return
            span = slice(start, len(self.row_numbers))
            numbers = self.row_numbers[span]
            yield _CellBatch(run_rows, numbers, self._run, (span, self._run_positions))
            if remainder_rows:
                destination = (span, self._remainder_positions)
                yield _CellBatch(remainder_rows, numbers, self._remainder, destination)

    def _get_short_index(self, column: int) -> int:
        """Return the index of `column` in a row from which the run is removed."""
        return column if column < self._run.start else column - len(self._run)

    def _split_row(self, row: TableRow) -> tuple[list[str] | str, list[str]]:
        """Return the cells of the run, and all other cells, padded to the table's width."""
        run = self._run
        cells = row.cells
        expected_length = self._head.column_count
        if row.unsplit_cells is not None:
            expected_length -= len(run)
        if len(cells) > expected_length:
            raise self._make_length_error(row, self._head.column_count)
        cells += [""] * (expected_length - len(cells))

        run_cells: list[str] | str
        if row.unsplit_cells is None:
            run_cells = cells[run.start : run.stop]
            del cells[run.start : run.stop]
        else:
            run_cells = row.unsplit_cells
        regular_count = self._regular_cell_count
        if regular_count not in (None, row.cell_count) and self._has_shifted_cells(row, cells):
            raise self._make_length_error(row, regular_count or 0)
        return run_cells, cells

    def _has_shifted_cells(self, row: TableRow, other_cells: list[str]) -> bool:
        """Return whether a number may have moved into or out of the features of an irregular row.

        Any other shift causes a missing value, text among the features, or a surplus cell.
        """
        next_column = self._last_feature + 1
        if next_column >= self._head.column_count or row.cell_count < next_column:
            return False
        if row.cell_count < self._head.column_count:
            return bool(np.isfinite(self._head.values[:, next_column]).any())
        is_longer = row.cell_count > (self._regular_cell_count or 0)
        next_cell = other_cells[self._get_short_index(next_column)]
        return is_longer and not np.isnan(parse_number_any_locale(next_cell))

    def _make_length_error(self, row: TableRow, expected_count: int) -> FileFormatError:
        return FileFormatError(
            t"There are {row.cell_count} cells in {self._source.locate_row(row.number)}, but "
            t"{expected_count} are expected. Check that no cell is missing, and that cells which "
            t"contain the delimiter are quoted."
        )


class _NumberConverter:
    """Converts batches of cells to numbers, with NaN for every non-finite value."""

    def __init__(self, source: TableSource, head: TableHead, number_format: NumberFormat) -> None:
        self._source = source
        self._labels = head.labels
        self._format = number_format
        self._uses_arrow = source.is_large_text and importlib.util.find_spec("pyarrow") is not None

    def convert_with_arrow(self, batch: _CellBatch, X: Float64Array) -> bool:
        """Write `batch` to `X`, if pyarrow is used and finds only plain numbers in it."""
        if not self._uses_arrow:
            return False
        delimiter = self._source.delimiter
        lines = [row for row in batch.rows if isinstance(row, str)]
        if len(lines) < len(batch.rows):  # Cells that were quoted may contain the delimiter.
            lines = [
                row.replace(delimiter, "\0") if isinstance(row, str) else "\0".join(row)
                for row in batch.rows
            ]
            delimiter = "\0"
        values = parse_delimited_numbers(delimiter.join(lines), delimiter, self._format.decimal)
        if values is not None:
            X[batch.destination] = values.reshape(len(lines), len(batch.columns))
        return values is not None

    def convert_by_row(self, batch: _CellBatch, X: Float64Array) -> None:
        """Write `batch` to `X`, or raise an error that names an invalid cell."""
        values = np.empty((len(batch.rows), len(batch.columns)))
        for index, row in enumerate(batch.rows):
            cells = row.split(self._source.delimiter) if isinstance(row, str) else row
            numbers = parse_plain_numbers(cells, self._format.decimal)
            if numbers is None:
                numbers = self._convert_by_cell(cells, batch.columns, batch.row_numbers[index])
            values[index] = numbers
        X[batch.destination] = replace_infinities(values)

    def _convert_by_cell(
        self, cells: list[str], columns: Sequence[int], row_number: int
    ) -> Float64Array:
        decimal = self._format.decimal
        location = self._source.locate_row(row_number)
        values = np.empty(len(cells))
        for index, (cell, column) in enumerate(zip(cells, columns, strict=True)):
            label = self._labels[column]
            value = parse_number(cell, decimal)
            if value is None and cell.strip() == label:
                raise make_repeated_header_error(location)
            if value is None:
                raise FileFormatError(
                    t"In {location}, {Column(label)} holds {cell!r:.40}, which is not a number "
                    t"with the decimal separator {decimal!r}. Correct the cell, delete the row, "
                    t"or exclude the column with {Option('drop')}."
                )
            has_other_separator = get_ambiguous_separator(cell) not in (None, decimal)
            if has_other_separator and not self._format.has_grouping:
                with prefix_errors(t"In {location}, {Column(label)}"):
                    raise make_ambiguous_number_error(cell)
            values[index] = value
        return values


def make_repeated_header_error(location: object) -> FileFormatError:
    """Create the error for a header row at `location` among the samples."""
    return FileFormatError(t"The header is repeated in {location}. Delete it from the file.")
