"""Spreadsheet workbooks, read with python-calamine."""

import dataclasses
import re
from contextlib import nullcontext
from pathlib import Path
from typing import Any
lazy import zipfile

from ..._base.exceptions import FileFormatError, Option
from ..._base.optional_imports import import_optional_dependency
from ..errors import convert_library_errors, prefix_errors
from ..limits import check_loaded_size, is_within_size_limit
from ..options import ReadOptions
from ..result import Spectra
from .column_names import format_column_names
from .number_parsing import format_cell
from .sources import MemorySource
from .table import read_table

#: Cells in memory take about this many times the size of their XML.
_XML_EXPANSION_RATIO = 4
#: calamine allocates this much for each cell of a sheet's bounding rectangle, even if it is empty.
_BYTES_PER_CELL = 32
_DECLARED_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')
_XML_PROLOG_BYTES = 4096


def read_workbook(path: Path, options: ReadOptions) -> Spectra:
    """Read the sheet that `options` names, or else the first visible worksheet."""
    calamine = import_optional_dependency("python_calamine", "files")
    _check_archive_size(path)
    with path.open("rb") as file, convert_library_errors("workbook"):
        workbook = calamine.CalamineWorkbook.from_filelike(file)
    with workbook:
        sheet_count = len(workbook.sheet_names)
        name = _choose_sheet(calamine, workbook.sheets_metadata, options.sheet)
        with convert_library_errors("workbook"):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True)

    for row in values:
        row[:] = [
            "#N/A" if isinstance(value, calamine.CellError) else format_cell(value) for value in row
        ]
    is_default_choice = sheet_count > 1 and options.sheet is None
    context = t"Sheet {name!r} ({Option('sheet')} selects another)"
    with prefix_errors(context) if is_default_choice else nullcontext():
        spectra = read_table(MemorySource(values, path.stat().st_size), options)
    if sheet_count == 1:
        return spectra
    note = f"Read the sheet {name!r}, of {sheet_count}."
    return dataclasses.replace(spectra, notes=[note, *spectra.notes])


def _choose_sheet(calamine: Any, sheets: list[Any], request: str | int | None) -> str:
    """Return the name of the requested sheet. A name takes precedence over a number."""
    names: list[str] = [sheet.name for sheet in sheets]
    if request is None:
        for name, sheet in zip(names, sheets, strict=True):
            is_worksheet = sheet.typ == calamine.SheetTypeEnum.WorkSheet
            if is_worksheet and sheet.visible == calamine.SheetVisibleEnum.Visible:
                return name
        raise FileFormatError("The workbook has no visible worksheet, or is damaged.")
    if str(request) in names:
        return str(request)
    for number, name in enumerate(names, 1):
        if str(request) == str(number):
            return name
    raise FileFormatError(
        t"There is no sheet {request!r}; {Option('sheet')} must be one of "
        t"{format_column_names(names)}."
    )


def _check_archive_size(path: Path) -> None:
    """Apply the size limit to a ZIP-based workbook before calamine allocates its cells."""
    with convert_library_errors("workbook"):
        if not zipfile.is_zipfile(path):
            return
        archive = zipfile.ZipFile(path)
    with archive:
        file_bytes = path.stat().st_size
        xml_bytes = sum(member.file_size for member in archive.infolist())
        check_loaded_size(_XML_EXPANSION_RATIO * xml_bytes, file_bytes)
        for member in archive.namelist():
            if member.startswith("xl/worksheets/sheet"):
                _check_sheet_extent(archive, member, file_bytes)


def _check_sheet_extent(archive: zipfile.ZipFile, member: str, file_bytes: int) -> None:
    """Reject a worksheet with a stray cell so remote that its bounding rectangle is too large."""
    with convert_library_errors("workbook"), archive.open(member) as file:
        prolog = file.read(_XML_PROLOG_BYTES)
    declared_bytes = _compute_extent_bytes(_DECLARED_EXTENT.findall(prolog))
    if is_within_size_limit(declared_bytes, file_bytes):
        return
    # The declared extent includes cells that are only formatted, which take no memory.
    with convert_library_errors("workbook"):
        xml = archive.read(member)
    with prefix_errors("A worksheet has a cell far from the table"):
        check_loaded_size(_compute_extent_bytes(_FILLED_CELL.findall(xml)), file_bytes)


def _compute_extent_bytes(references: list[tuple[bytes, bytes]]) -> int:
    """Return the memory for the rectangle from A1 to the cells (column letters, row number)."""
    row_count = max((int(row) for _, row in references), default=0)
    last_column = max((column for column, _ in references), key=lambda c: (len(c), c), default=b"")
    column_count = 0
    for letter in last_column:
        column_count = 26 * column_count + letter - ord("A") + 1
    return _BYTES_PER_CELL * row_count * column_count
