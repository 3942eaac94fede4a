"""Text files that hold one spectrum, with one line per wavelength."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..._base.array_types import Float64Array
from ..._base.exceptions import FileFormatError, FileRow
from ..errors import convert_library_errors
from ..limits import MAX_COLUMN_COUNT, check_column_count
from ..matrices import build_spectra, label_single_spectrum
from ..options import ReadOptions
from ..result import Spectra, get_file_id
from ..tabular.column_names import AXIS_WORD, ID_NAME
from ..tabular.delimited_text import GZIP_SIGNATURE, decode_text, open_decompressed
from ..tabular.number_parsing import MISSING_VALUES, find_decimal_separator, parse_number
from ..tabular.sequences import has_similar_steps, is_counter, is_nearly_monotonic
from .quantities import parse_quantity

#: A longer file exceeds the limit on columns if it is one spectrum.
_MAX_SPECTRUM_BYTES = 64 * MAX_COLUMN_COUNT
#: The first data line is searched for in this many characters.
_MAX_PREAMBLE_LENGTH = 2**16
#: With fewer lines in that many characters, they are too long to be pairs of numbers.
_MIN_LINES_PER_PREAMBLE = 2**9
_MIN_POINT_COUNT = 3

_NUMBER = r"[-+]?+(?:\d++(?:[{marks}]\d*+)?+|[{marks}]\d++)(?:[eE][-+]?+\d++)?+"
_POINT_NUMBER = _NUMBER.format(marks=".")
_ANY_NUMBER = _NUMBER.format(marks=".,")
#: A line of exactly two numbers. A comma is the delimiter if no other delimiter is present.
_PAIR_LINE = re.compile(
    rf"""^[ \t]*+
    (?: {_POINT_NUMBER} [ ]*+ (?P<comma>,) [ ]*+ {_POINT_NUMBER} ,?+
      | {_ANY_NUMBER} (?P<other> [ ]*+;[ ]*+ | [ \t]++ ) {_ANY_NUMBER} ;?+
    ) [ \t]*+$""",
    re.MULTILINE | re.ASCII | re.VERBOSE,
)
#: A line whose first cell is a number.
_DATA_LINE = re.compile(rf"[ \t]*+(?:{_POINT_NUMBER}|{_ANY_NUMBER})(?:[,; \t]|$)", re.ASCII)
#: One number of at least three digits, with stray characters that do not make it a setting.
_GARBLED_WAVELENGTH = re.compile(r"[^\d:=#]*+\d{3}[\d.,]*+[^\d:=]*+")
_SPECTRAL_EVOLUTION_MARKER = re.compile(r"^Data:\s*\n(.*)\n", re.MULTILINE | re.IGNORECASE)
_SPECTRA_VISTA_MARKER = re.compile(r"^data=\s*\n", re.MULTILINE | re.IGNORECASE)
#: The columns are wavelength, reference, target and reflectance.
_SPECTRA_VISTA_COLUMN_COUNT = 4


def read_two_columns(path: Path, options: ReadOptions) -> Spectra | None:
    """Read a file of wavelengths and values, or return None if it is any other table."""
    is_data_point_table = path.suffix.lower() == ".dpt"
    is_spectrum_expected = options.is_collection or is_data_point_table
    if options.names_columns and not is_spectrum_expected:
        return None
    text = _read_short_lines(path)
    if options.skip_rows:
        # The skipped lines become empty, so that errors keep their line numbers.
        lines = text.split("\n")
        text = "\n".join([""] * len(lines[: options.skip_rows]) + lines[options.skip_rows :])
    first_pair = _PAIR_LINE.search(text, 0, _MAX_PREAMBLE_LENGTH)
    if first_pair is None:
        return None

    start = first_pair.start()
    delimiter = first_pair["comma"] or first_pair["other"].strip() or None
    preamble = text[:start].rstrip().split("\n")
    while _is_incomplete_pair(preamble[-1], delimiter):
        start = text.rindex(preamble.pop(), 0, start)
        preamble = preamble or [""]
    names = [name.strip() for name in preamble[-1].split(delimiter or "\t")]
    if _DATA_LINE.match(preamble[-1]) or _is_id_name(names[0]):
        return None

    lines, footer = _split_footer(text[start:].split("\n"))
    table, invalid_index = _parse_columns(lines, delimiter, 2, options.decimal)
    if len(names) == 2 and AXIS_WORD.search(names[1]) and not AXIS_WORD.search(names[0]):
        names.reverse()
        table = table[:, ::-1]
    axis = table[:, 0]
    is_spectrum = len(axis) >= _MIN_POINT_COUNT and is_nearly_monotonic(axis)
    if not is_data_point_table and not is_spectrum:
        return None
    if not (is_spectrum_expected or AXIS_WORD.search(names[0]) or _is_axis_by_values(axis)):
        return None
    if _is_damaged_pair(preamble[-1], delimiter):
        raise _make_line_error(len(preamble), 2)
    if invalid_index is None and footer and _is_damaged_pair(footer[0], delimiter):
        invalid_index = len(lines)
    if invalid_index is not None:
        raise _make_line_error(text.count("\n", 0, start) + invalid_index + 1, 2)
    if not is_spectrum:
        raise FileFormatError("The first column is not a sequence of wavelengths.")
    label = next((line for line in preamble if line.upper().startswith("YUNITS")), None)
    return _build_spectrum(path, table, 1, label or names[min(1, len(names) - 1)], options)


def _read_short_lines(path: Path) -> str:
    """Return the text without quotation marks, or "" if it is too large to be one spectrum."""
    with path.open("rb", buffering=0) as file:
        content = file.read(_MAX_PREAMBLE_LENGTH)
        is_whole = not file.read(1)
    if content.startswith(GZIP_SIGNATURE) or not is_whole:
        with open_decompressed(path) as stream, convert_library_errors("text file"):
            content = stream.read(_MAX_PREAMBLE_LENGTH)
            if max(map(content.count, b"\r\n")) >= _MIN_LINES_PER_PREAMBLE:
                content += stream.read(_MAX_SPECTRUM_BYTES)
            if stream.read(1):
                return ""
    return decode_text(content).replace('"', "")


def _is_incomplete_pair(line: str, delimiter: str | None) -> bool:
    """Return whether `line` is a wavelength with a missing value."""
    cells = line.split(delimiter)
    return len(cells) == 2 and bool(_DATA_LINE.match(line)) and cells[1].strip() in MISSING_VALUES


def _is_damaged_pair(line: str, delimiter: str | None) -> bool:
    """Return whether a line beside the data is a value whose wavelength is missing or garbled."""
    cells = line.rsplit(delimiter, 1)
    if len(cells) != 2 or not _DATA_LINE.fullmatch(cells[1].rstrip()):
        return False
    return cells[0].strip() in MISSING_VALUES or bool(_GARBLED_WAVELENGTH.fullmatch(cells[0]))


def _is_axis_by_values(values: Float64Array) -> bool:
    """Distinguish monotonic wavelengths from serial ids, and from a sorted variable."""
    return has_similar_steps(values) and not is_counter(values)


def _is_id_name(name: str) -> bool:
    return bool(name[:1].isalpha() and ID_NAME.fullmatch(name))


def _split_footer(lines: list[str]) -> tuple[list[str], list[str]]:
    """Split `lines` after the last one that starts with a number."""
    end = len(lines)
    while end and not _DATA_LINE.match(lines[end - 1]):
        end -= 1
    return lines[:end], lines[end:]


def read_spectral_evolution(path: Path, options: ReadOptions) -> Spectra:
    """Read the reflectance column of a ``.sed`` file."""
    text = decode_text(path.read_bytes())
    marker = _SPECTRAL_EVOLUTION_MARKER.search(text)
    if marker is None:
        raise FileFormatError('The Spectral Evolution file has no "Data:" line.')
    names = marker[1].strip().split("\t")
    columns = [index for index, name in enumerate(names) if re.match(r"Reflect|Tgt./Ref", name)]
    if not columns:
        raise FileFormatError("The Spectral Evolution file has no reflectance column.")
    table = _parse_data_section(text, marker.end(), len(names), options)
    channels = re.search(r"^Channels:\s*(\d{1,9})", text, re.MULTILINE)
    if channels and int(channels[1]) != len(table):
        raise FileFormatError(
            f"The file states {channels[1]} channels, but has {len(table)}. It may be truncated."
        )
    label = "reflectance %" if "%" in names[columns[0]] else "reflectance"
    return _build_spectrum(path, table, columns[0], label, options)


def read_spectra_vista(path: Path, options: ReadOptions) -> Spectra:
    """Read the reflectance column of a ``.sig`` file."""
    text = decode_text(path.read_bytes())
    marker = _SPECTRA_VISTA_MARKER.search(text)
    if marker is None:
        raise FileFormatError('The Spectra Vista file has no "data=" line.')
    table = _parse_data_section(text, marker.end(), _SPECTRA_VISTA_COLUMN_COUNT, options)
    return _build_spectrum(path, table, -1, "reflectance %", options)


def _parse_data_section(
    text: str, start: int, column_count: int, options: ReadOptions
) -> Float64Array:
    """Parse the whitespace-delimited lines of `text` from the offset `start` on."""
    if not text[start:].strip():
        raise FileFormatError("The data section is empty. The file may be truncated.")
    lines = text[start:].split("\n")
    table, invalid_index = _parse_columns(lines, None, column_count, options.decimal)
    if invalid_index is not None:
        raise _make_line_error(text.count("\n", 0, start) + invalid_index + 1, column_count)
    return table


def _make_line_error(line_number: int, column_count: int) -> FileFormatError:
    return FileFormatError(
        t"The file holds one spectrum, but {FileRow(line_number)} is not {column_count} numbers."
    )


def _parse_columns(
    lines: list[str], delimiter: str | None, column_count: int, decimal: str | None
) -> tuple[Float64Array, int | None]:
    """Parse lines of `column_count` numbers or missing values, up to the first invalid line.

    Return the table, and the index of that line or None. A `delimiter` of None is whitespace.
    """
    if decimal is None:
        decimal = "." if delimiter == "," else _detect_decimal_separator(lines, delimiter)
    if decimal == "." and lines:
        # The loop below also accepts missing values and trailing delimiters.
        with suppress(ValueError):
            table = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
            if table.shape[1] == column_count:
                return table, None

    rows = []
    invalid_index = None
    for index, line in enumerate(lines):
        cells = line.rstrip(f" \t{delimiter or ''}").split(delimiter)
        values = [parse_number(cell, decimal) for cell in cells]
        if len(values) > column_count or None in values:
            invalid_index = index
            break
        if any(cells):
            rows.append(values + [np.nan] * (column_count - len(values)))
    return np.array(rows, np.float64).reshape(-1, column_count), invalid_index


def _detect_decimal_separator(lines: list[str], delimiter: str | None) -> str:
    """Return "," only if the cells have commas, and none shows that they separate thousands."""
    if "," not in "".join(lines):
        return "."
    return find_decimal_separator(*line.split(delimiter) for line in lines) or ","


def _build_spectrum(
    path: Path, table: Float64Array, column: int, label: str, options: ReadOptions
) -> Spectra:
    check_column_count(len(table))
    quantity = parse_quantity(label)
    matrix = label_single_spectrum(table[:, 0], table[:, column], get_file_id(path), quantity)
    return build_spectra(matrix, options)
