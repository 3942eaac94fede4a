"""CSV, TSV and other delimited text, optionally gzip-compressed.

The csv module is the only tokenizer, at every file size. It would spend most of its time creating
one string per number, so a run of unquoted cells is cut out of each line beforehand. Such a run
can be split in only one way, and is converted as a whole by `data_rows`.
"""

import csv
import io
import itertools
import math
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, NoReturn
lazy import gzip

import numpy as np
lazy import charset_normalizer

from ..._base import tuning
from ..._base.exceptions import FileFormatError, FileRow
from ..errors import convert_library_errors
from ..limits import MAX_CELL_LENGTH, MAX_LINE_LENGTH, iter_checked_chunks
from .number_parsing import parse_number_any_locale
from .sources import TableRow, TableSource, make_row

GZIP_SIGNATURE = b"\x1f\x8b"

_BARE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")

#: The supported encodings, most preferred first. UTF-16 and UTF-32 need a byte order mark.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
#: The supported delimiters. The first one wins a tie.
_DELIMITERS = ["\t", ";", ",", "|", " "]
#: The delimiter is detected from `_PROBE_LINE_COUNT` lines among the first `_MAX_SCANNED_LINES`.
_MAX_SCANNED_LINES = 1000
_PROBE_LINE_COUNT = 16
_PROBE_LINE_LENGTH = 2000
#: A line with this many delimited numbers is a data row, however much text it has.
_MIN_DATA_ROW_NUMBERS = 8

_BINARY_FILE_MESSAGE = (
    "The file is binary, and not in a supported format; or it is not text in UTF-8, UTF-16 or "
    "Windows-1252. Export the data as CSV in UTF-8."
)


def detect_encoding(content: bytes) -> str:
    """Return the most preferred encoding in which `content` is valid."""
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not matches:
        raise FileFormatError(_BINARY_FILE_MESSAGE)
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def decode_text(content: bytes) -> str:
    """Decode a whole file, with "\\n" for every line break and without a byte order mark."""
    text = content.decode("ascii" if content.isascii() else detect_encoding(content))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff")


def open_decompressed(path: Path) -> io.BufferedIOBase:
    """Open a file for reading bytes, decompressing it if it is gzip-compressed."""
    file = path.open("rb")
    if not file.peek(len(GZIP_SIGNATURE)).startswith(GZIP_SIGNATURE):
        return file
    file.close()
    return gzip.open(path)


class DelimitedTextSource(TableSource):
    """A text file, which is read again for each iteration."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.file_bytes = path.stat().st_size
        self._statistics = _scan_text(path)
        self.max_row_count = self._statistics.max_line_count
        self.is_large_text = self._statistics.decompressed_bytes > tuning.MIN_ARROW_TEXT_BYTES
        self.delimiter = self._detect_delimiter()
        self.default_decimal = "," if self.delimiter == ";" else "."

    def iter_rows(self, start: int, unsplit_columns: range = range(0)) -> Iterator[TableRow]:
        cutter = _CellRunCutter(self.delimiter, unsplit_columns)
        with closing(self._iter_lines()) as lines:
            for number, line in enumerate(lines, 1):
                if self.delimiter == " ":
                    line = line.lstrip(" ")
                line, unsplit_cells = cutter.cut_line(line)
                cells = self._split_record(number, line, lines)
                if number < start:
                    continue
                row = make_row(number, cells)
                if unsplit_cells is not None:
                    cell_count = row.cell_count - 1 + len(unsplit_columns)
                    del cells[unsplit_columns.start : unsplit_columns.start + 1]
                    yield TableRow(number, cells, cell_count, unsplit_cells)
                elif row.cells:
                    yield row

    def _iter_lines(self) -> Generator[str]:
        """Yield the decoded lines with their line breaks."""
        binary_file: Any = open_decompressed(self._path)
        # Searching for one kind of line break is several times faster.
        newline = "" if self._statistics.has_bare_carriage_return else "\n"
        with io.TextIOWrapper(binary_file, self._statistics.encoding, newline=newline) as file:
            try:
                while line := file.readline(MAX_LINE_LENGTH):
                    if len(line) == MAX_LINE_LENGTH:
                        raise FileFormatError(
                            f"A line exceeds the limit of {MAX_LINE_LENGTH:,} characters."
                        )
                    if "\0" in line:
                        raise FileFormatError(_BINARY_FILE_MESSAGE)
                    yield line.removeprefix("\ufeff")
            except UnicodeError:
                raise FileFormatError(_BINARY_FILE_MESSAGE) from None

    def _detect_delimiter(self) -> str:
        """Choose the delimiter that yields the most numbers."""
        with closing(self._iter_lines()) as all_lines:
            lines = [
                line[:_PROBE_LINE_LENGTH]
                for line in itertools.islice(all_lines, _MAX_SCANNED_LINES)
                if not line.isspace()
            ]
        probe_lines = lines[:: -max(1, len(lines) // _PROBE_LINE_COUNT)]

        def count_numbers(delimiter: str) -> int:
            cells: list[str] = [*next(_make_reader([line], delimiter), []) for line in probe_lines]
            return sum(map(_is_number, cells))

        return max(_DELIMITERS, key=count_numbers)

    def _split_record(self, number: int, line: str, next_lines: Iterator[str]) -> list[str]:
        """Split the row that starts with `line`. A quoted cell may continue in `next_lines`."""

        def raise_unclosed_quote() -> NoReturn:
            raise FileFormatError(
                t"A quotation mark in {FileRow(number)} is not closed. Close or remove it."
            )

        lines = itertools.chain([line], next_lines, iter(raise_unclosed_quote, None))
        reader = _make_reader(lines, self.delimiter)
        try:
            cells = next(reader)
        except csv.Error:
            raise FileFormatError(
                t"A cell in {FileRow(number)} exceeds the limit of {MAX_CELL_LENGTH:,} characters. "
                t"Check that its quotation marks are closed."
            ) from None
        if reader.line_num > 1 and any(contains_data_row(cell, self.delimiter) for cell in cells):
            raise_unclosed_quote()
        return cells


def _make_reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")


def contains_data_row(cell: str, delimiter: str) -> bool:
    """Return whether a multi-line cell is mostly delimited numbers.

    Two unrelated quotation marks then enclose the rows between them.
    """
    if "\n" not in cell and "\r" not in cell:
        return False
    for line in cell.splitlines():
        pieces = [piece for piece in line.split(delimiter) if piece.strip()]
        number_count = sum(map(_is_number, pieces))
        if number_count >= _MIN_DATA_ROW_NUMBERS or 2 * number_count > max(len(pieces), 2):
            return True
    return False


def _is_number(cell: str) -> bool:
    return not math.isnan(parse_number_any_locale(cell))


class _CellRunCutter:
    """Cuts the cells of consecutive `columns` out of a line, if none of them is quoted."""

    def __init__(self, delimiter: str, columns: range) -> None:
        self._delimiter = delimiter
        self._column_count = len(columns)
        escaped = re.escape(delimiter)
        padding = "" if delimiter in "\t " else " *"
        cell = rf'(?:{padding}(?:"[^"]*+")++|[^"{escaped}]*+)'
        self._leading_cells = re.compile(rf"(?:{cell}{escaped}){{{columns.start}}}+")

    def cut_line(self, line: str) -> tuple[str, str | None]:
        """Return the line with one placeholder cell for the run, and the run; or (line, None)."""
        delimiter = self._delimiter
        if not self._column_count or (delimiter == " " and "  " in line):
            return line, None
        leading = self._leading_cells.match(line)
        if leading is None:
            return line, None

        start = leading.end()
        quote_position = line.find('"', start)
        stop = len(line) if quote_position < 0 else quote_position
        surplus_count = line.count(delimiter, start, stop) + 1 - self._column_count
        if surplus_count < 0 or (surplus_count == 0 and quote_position >= 0):
            return line, None
        for _ in range(surplus_count):
            stop = line.rfind(delimiter, start, stop)
        while stop > start and line[stop - 1] in "\r\n":
            stop -= 1

        run = line[start:stop]
        if not run.strip(delimiter + " \t"):
            return line, None  # The whole row may be empty.
        return f'{line[:start]}""{line[stop:]}', run


class _TextStatistics(NamedTuple):
    """What one pass over the bytes of a text file finds."""

    decompressed_bytes: int
    max_line_count: int
    #: Whether a carriage return without a line feed may end a line.
    has_bare_carriage_return: bool
    encoding: str


def _scan_text(path: Path) -> _TextStatistics:
    """Scan the whole file, because any line may be the first to show its encoding."""
    decompressed_bytes = 0
    line_feed_count = 0
    carriage_return_count = 0
    non_ascii_text = b""
    with open_decompressed(path) as file:
        for chunk in iter_checked_chunks(file, path):
            if chunk.endswith(b"\r") or not (non_ascii_text or chunk.isascii()):
                with convert_library_errors("text file"):
                    chunk += file.readline(MAX_LINE_LENGTH)
                if not (non_ascii_text or chunk.isascii()):
                    non_ascii_text = chunk
            decompressed_bytes += len(chunk)
            # This is several times faster than bytes.count().
            line_feed_count += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            if b"\r" in chunk:
                carriage_return_count += len(_BARE_CARRIAGE_RETURN.findall(chunk))
    # readline() stops inside the line break of little-endian UTF-16 and UTF-32.
    padding = b"\0" * (-len(non_ascii_text) % 4)
    return _TextStatistics(
        decompressed_bytes,
        max_line_count=line_feed_count + carriage_return_count + 1,
        has_bare_carriage_return=carriage_return_count > 0,
        encoding=detect_encoding(non_ascii_text + padding) if non_ascii_text else "utf_8",
    )
