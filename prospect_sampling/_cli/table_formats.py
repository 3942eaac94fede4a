"""Encoding a table as CSV, TSV, JSON or xlsx, so that text from the input stays text."""

import csv
import gc
import json
import re
import sys
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from .._base.exceptions import InputError
from .._base.optional_imports import import_optional_dependency
from .._io.tabular.formula_escaping import escape_formula

#: None is an empty cell.
type Cell = str | float | bool | None

#: The formats that `read_spectra` can read back. A name without a suffix gets CSV.
READABLE_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", "")
TABLE_SUFFIXES = (*READABLE_TABLE_SUFFIXES, ".json")

#: Characters that `csv` leaves unquoted, but at which a spreadsheet may start a new cell.
_OTHER_SEPARATOR = re.compile("[;\r\t]")


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table whose records may be generated while it is written."""

    #: None writes no header row.
    header: Sequence[str] | None
    records: Iterable[Sequence[Cell]]
    #: The columns that may hold text from the input. No other column is checked for formulas.
    text_column_indices: Sequence[int] = ()
    #: Whether all text is ASCII. Excel needs a byte order mark to show other characters.
    is_ascii: bool = True


def write_table(table: Table, path: Path) -> None:
    """Write a table in the format of the suffix of `path`."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(table, path)
        return
    encoding = "utf-8" if table.is_ascii or suffix == ".json" else "utf-8-sig"
    with path.open("w", encoding=encoding, errors="backslashreplace", newline="") as file:
        if suffix == ".json":
            _write_json(table, file)
        else:
            write_delimited(table, file, "\t" if suffix == ".tsv" else ",")


def write_delimited(table: Table, file: IO[str], delimiter: str) -> None:
    """Write delimited text. Text that starts like a formula gets a leading apostrophe."""
    plain_writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    quoting_writer = csv.writer(
        file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL
    )

    def write_record(record: Sequence[Cell], text_column_indices: Iterable[int]) -> None:
        cells = list(record)
        writer = plain_writer
        for index in text_column_indices:
            text = cells[index]
            if not isinstance(text, str) or text.isalnum():
                continue
            cells[index] = escape_formula(text)
            if _OTHER_SEPARATOR.search(text):
                writer = quoting_writer
        writer.writerow(cells)

    if table.header is not None:
        write_record(table.header, range(len(table.header)))
    for record in table.records:
        write_record(record, table.text_column_indices)


def _write_json(table: Table, file: IO[str]) -> None:
    """Write a list with one object per line."""
    file.write("[")
    separator = "\n"
    for record in table.records:
        fields = dict(zip(table.header or (), record, strict=True))
        file.write(separator + json.dumps(fields, ensure_ascii=False))
        separator = ",\n"
    file.write("\n]\n")


def _write_workbook(table: Table, path: Path) -> None:
    xlsxwriter = import_optional_dependency("xlsxwriter", "files")
    try:
        _fill_workbook(
            xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}), table
        )
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        cause = error if isinstance(error, OSError) else error.args[0]
        _close_leaked_files(error, cause)
        raise cause from None


def _close_leaked_files(*errors: BaseException) -> None:
    """Finalize the files that XlsxWriter leaves open when it fails, and ignore their errors.

    On a full disk, each would otherwise print a traceback when it is garbage collected.
    """
    previous_hook = sys.unraisablehook
    sys.unraisablehook = lambda _: None
    try:
        for error in errors:
            traceback.clear_frames(error.__traceback__)
        gc.collect()
    finally:
        sys.unraisablehook = previous_hook


def _fill_workbook(workbook: Any, table: Table) -> None:
    sheet = workbook.add_worksheet("samples")
    first_row = 0
    if table.header is not None:
        _write_workbook_row(sheet, 0, table.header, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        first_row = 1
    for row_index, record in enumerate(table.records, first_row):
        _write_workbook_row(sheet, row_index, record, None)
    workbook.close()


def _write_workbook_row(
    sheet: Any, row_index: int, record: Sequence[Cell], cell_format: Any
) -> None:
    for column_index, cell in enumerate(record):
        match cell:
            case None | "":
                continue
            case str():
                status = sheet.write_string(row_index, column_index, cell, cell_format)
            case bool():
                status = sheet.write_boolean(row_index, column_index, cell)
            case _:
                status = sheet.write_number(row_index, column_index, cell)
        if status:
            raise InputError(
                f"The table exceeds the limits of xlsx ({sheet.xls_rowmax:,} rows, "
                f"{sheet.xls_colmax:,} columns, {sheet.xls_strmax:,} characters in a cell). "
                "Write a .csv file."
            )
