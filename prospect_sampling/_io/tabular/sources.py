"""`TableSource`: a file as rows of text cells, whatever its format."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..._base.exceptions import FileRow
from ..limits import check_column_count


class TableRow(NamedTuple):
    """One row of a file."""

    #: The row's number from 1, as a spreadsheet shows it.
    number: int
    #: The cells, without trailing empty ones and without those in `unsplit_cells`.
    cells: list[str]
    #: The number of all cells, including trailing empty ones.
    cell_count: int
    #: The text of the requested `unsplit_columns`, if the source left them unsplit.
    unsplit_cells: str | None = None

    def get_cell(self, column: int) -> str:
        """Return a cell without surrounding spaces, or "" beyond the end of the row."""
        return self.cells[column].strip() if column < len(self.cells) else ""


def make_row(number: int, cells: list[str]) -> TableRow:
    """Create a row from all of its cells. This removes trailing empty ones from `cells`."""
    cell_count = len(cells)
    check_column_count(cell_count)
    while cells and not cells[-1].strip():
        cells.pop()
    return TableRow(number, cells, cell_count)


class TableSource(ABC):
    """Rows that can be iterated repeatedly."""

    #: The size on disk, which bounds the size of the data.
    file_bytes: int
    #: An upper bound on the number of rows.
    max_row_count: int
    #: The delimiter within `TableRow.unsplit_cells`.
    delimiter = "\t"
    #: The decimal separator to assume if the cells do not show it.
    default_decimal = "."
    #: The column names, if the format stores them apart from the rows.
    column_names: list[str] | None = None
    #: The name of the column that the format marks as the index.
    index_name: str | None = None
    #: Whether the numbers are enough text to amortize the import of pyarrow.
    is_large_text = False

    @abstractmethod
    def iter_rows(self, start: int, unsplit_columns: range = range(0)) -> Iterator[TableRow]:
        """Yield the rows from number `start` on, except for empty ones that are only spacing.

        A source may return the cells of `unsplit_columns` as one string, which is faster.
        """

    def locate_row(self, number: int) -> FileRow | str:
        """Name the position of a row in the file."""
        return FileRow(number)


class MemorySource(TableSource):
    """Rows that are held in memory."""

    def __init__(self, rows: Sequence[Iterable[str]], file_bytes: int) -> None:
        self._rows = rows
        self.max_row_count = len(rows)
        self.file_bytes = file_bytes

    def iter_rows(self, start: int, unsplit_columns: range = range(0)) -> Iterator[TableRow]:
        for number, cells in enumerate(self._rows[start - 1 :], start):
            row = make_row(number, list(cells))
            if row.cells or self.column_names is not None:
                yield row


class TransposedSource(MemorySource):
    """The columns of `rows`, which come from `source`, as rows."""

    def __init__(self, source: TableSource, rows: Sequence[TableRow]) -> None:
        columns = itertools.zip_longest(*(row.cells for row in rows), fillvalue="")
        super().__init__(list(columns), source.file_bytes)
        self.default_decimal = source.default_decimal

    def locate_row(self, number: int) -> FileRow | str:
        return f"file column {number}"
