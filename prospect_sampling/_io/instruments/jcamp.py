"""JCAMP-DX files, read with jcamp."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.exceptions import FileFormatError
from ..._base.optional_imports import import_optional_dependency
from ..errors import capture_library_output, convert_library_errors
from ..limits import check_column_count
from ..matrices import ID_COLUMN, LabeledMatrix, build_spectra
from ..options import ReadOptions
from ..result import Spectra, get_file_id
from ..tabular.delimited_text import decode_text
from .quantities import parse_quantity

_POINT_COUNT_RECORD = re.compile(rb"##\s*NPOINTS\s*=\s*(\d{1,18})", re.IGNORECASE)
_END_RECORD = re.compile(rb"##END\s*=", re.IGNORECASE)
_TITLE_RECORD = re.compile(rb"##TITLE\s*=(.*)", re.IGNORECASE)
_COMMENT_MARKER = b"$$"
#: What the library prints when the check value at the start of a compressed line is wrong.
_FAILED_CHECK_OUTPUT = "Y-Check failed"


def read_jcamp(path: Path, options: ReadOptions) -> Spectra:
    """Read the spectrum of a simple file, or all spectra of a compound one."""
    jcamp = import_optional_dependency("jcamp", "instruments")
    content = path.read_bytes()
    if not _END_RECORD.search(content):
        raise FileFormatError("The JCAMP-DX file has no ##END= record. It may be truncated.")
    for point_count in _POINT_COUNT_RECORD.findall(content):
        check_column_count(int(point_count))
    # The library skips only comments that fill a line.
    lines = [
        line.partition(_COMMENT_MARKER)[0]
        for line in content.removeprefix(b"\xef\xbb\xbf").splitlines()
    ]
    with convert_library_errors("JCAMP-DX file"), capture_library_output() as output:
        root = jcamp.read(lines)
    if _FAILED_CHECK_OUTPUT in output.getvalue():
        raise FileFormatError("The compressed values of the JCAMP-DX file fail their check.")

    blocks = [block for block in root.get("children", [root]) if _has_spectrum(block)]
    if not blocks:
        raise FileFormatError(
            "The JCAMP-DX file has no ##XYDATA= or ##XYPOINTS= record. Peak tables and NTUPLES are "
            "not supported; export the spectrum as CSV."
        )
    quantities = {parse_quantity(str(block.get("yunits", ""))) for block in blocks}
    for block in blocks:
        _check_point_count(block)
        if len(quantities) > 1 or not np.array_equal(block["x"], blocks[0]["x"]):
            raise FileFormatError(
                "The blocks of the JCAMP-DX file differ in their wavelengths or units. Export "
                "each spectrum as a file of its own."
            )
    ids = _read_block_titles(lines, root["children"]) if len(blocks) > 1 else [get_file_id(path)]
    matrix = LabeledMatrix(
        values=np.array([block["y"] for block in blocks], np.float64),
        wavelengths=np.asarray(blocks[0]["x"], np.float64),
        metadata={ID_COLUMN: ids},
        id_column=ID_COLUMN,
        quantity=quantities.pop(),
    )
    return build_spectra(matrix, options)


def _read_block_titles(lines: list[bytes], children: list[dict[str, Any]]) -> list[str]:
    """Return the titles of the `children` with a spectrum. The library converts "007" to 7."""
    matches = filter(None, map(_TITLE_RECORD.match, lines))
    titles = [decode_text(match[1]).strip() for match in matches][1:]
    if len(titles) != len(children):
        raise FileFormatError(
            "The blocks of the JCAMP-DX file are nested, or one lacks its ##TITLE= or ##END= "
            "record. Export each spectrum as a file of its own."
        )
    return [title for title, child in zip(titles, children, strict=True) if _has_spectrum(child)]


def _has_spectrum(block: dict[str, Any]) -> bool:
    return "xydata" in block or "xypoints" in block


def _check_point_count(block: dict[str, Any]) -> None:
    value_count = len(block["y"])
    check_column_count(value_count)
    expected_count = block.get("npoints", len(block["x"]))
    if value_count != expected_count or value_count != len(block["x"]):
        raise FileFormatError(
            f"The JCAMP-DX file states {expected_count!s:.20} points, but {value_count} values "
            "were read. Export the spectrum again, without compression or as CSV."
        )
