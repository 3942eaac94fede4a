"""Text files as users save them give the clean file's matrix, or an error that names the cause."""

import gzip
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Column, FileRow
from prospect_sampling._io.tabular import data_rows, table

from .tables import (
    BODY,
    DECIMAL_COMMA_ROWS,
    HEADER,
    IDS,
    ROWS,
    WAVELENGTHS,
    X,
    join_rows,
    quote_cells,
    replace_cell,
    replace_wavelength_names,
)

SUMMARY_ROWS = {
    name: [name.title(), "", "", *map(str, getattr(X, name)(axis=0))]
    for name in ("mean", "sum", "max", "std")
}
SAVED_FORMS = {
    "clean": join_rows(),
    "tabs": join_rows(delimiter="\t"),
    "one space": join_rows(delimiter=" "),
    "several spaces": join_rows(delimiter="   "),
    "vertical bars": join_rows(delimiter="|"),
    "space after comma": join_rows(delimiter=", "),
    "space before quotes": join_rows(quote_cells(ROWS), ", "),
    "semicolons and decimal commas": join_rows(DECIMAL_COMMA_ROWS, ";"),
    "tabs and decimal commas": join_rows(DECIMAL_COMMA_ROWS, "\t"),
    "quoted decimal commas": join_rows(quote_cells(DECIMAL_COMMA_ROWS)),
    "quoted": join_rows(quote_cells(ROWS)),
    "quoted ids": join_rows([[f'"{row[0]}"', *row[1:]] for row in ROWS]),
    "BOM": join_rows(quote_cells(ROWS)).encode("utf-8-sig"),
    "Windows-1252": join_rows().encode("cp1252"),
    "UTF-16": join_rows(delimiter="\t", line_end="\r\n").encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + join_rows()).encode("utf-16-be"),
    "gzip": gzip.compress(join_rows().encode()),
    "CRLF": join_rows(line_end="\r\n"),
    "CR": join_rows(line_end="\r"),
    "no final line break": join_rows().rstrip(),
    "trailing delimiters": join_rows(line_end=",,\n"),
    "trailing delimiters in the body": join_rows([HEADER]) + join_rows(BODY, line_end=",\n"),
    "empty rows": f"\n{join_rows(ROWS[:5])}\n{',' * 26}\n{join_rows(ROWS[5:])}\n\n",
    "titles": "Soil scans, 2024\nOperator:,Ann" + "," * 25 + "\n\n" + join_rows(),
    "a long title": "".join(f"#Setting {n}=,on\n" for n in range(150)) + join_rows(),
    "a mean": join_rows([*ROWS, SUMMARY_ROWS["mean"]]),
    "three statistics": join_rows(ROWS + [SUMMARY_ROWS[name] for name in ("sum", "max", "std")]),
    "a row of units": join_rows([HEADER, ["", "%", "", *["Abs"] * 24], *BODY]),
    "NumPy's comment mark": "# " + join_rows(),
    "NumPy's comment mark and spaces": "# " + join_rows(delimiter=" "),
    "a row of groups": join_rows([["Sample", "Lab", "Lab", *["NIR"] * 24], *ROWS]),
    "R's row names": join_rows([HEADER[1:], *BODY]),
    "pandas' index": join_rows([["", *HEADER], *([str(n), *row] for n, row in enumerate(BODY))]),
    "grouped wavelengths": replace_wavelength_names(f'"{w:,}"' for w in WAVELENGTHS),
    "grouped wavelengths and decimal commas": join_rows(
        [
            [*HEADER[:3], *(f"{w / 1000:.3f}" for w in WAVELENGTHS)],
            *(
                row[:3] + commas[3:]
                for row, commas in zip(BODY, DECIMAL_COMMA_ROWS[1:], strict=True)
            ),
        ],
        ";",
    ),
    "X1100": replace_wavelength_names(f"X{w}" for w in WAVELENGTHS),
    "1100 nm": replace_wavelength_names(f"{w} nm" for w in WAVELENGTHS),
    "1100 cm-1": replace_wavelength_names(f"{w} cm-1" for w in WAVELENGTHS),
    "1100 1/cm": replace_wavelength_names(f"{w} 1/cm" for w in WAVELENGTHS),
    "Band 1 (1100 nm)": replace_wavelength_names(f"Band {w % 99} ({w} nm)" for w in WAVELENGTHS),
    "scan_visnir": replace_wavelength_names(f"scan_visnir.{w}_ref" for w in WAVELENGTHS),
    "reference values last": join_rows([[row[0], *row[3:], *row[1:3]] for row in ROWS]),
    "no header": join_rows([[row[0], *row[3:]] for row in BODY]),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_read_spectra_gives_the_same_samples_for_every_saved_form(form, read_content):
    spectra = read_content(SAVED_FORMS[form])
    assert_array_equal(spectra.X, X)
    assert spectra.ids == IDS
    if form == "no header":
        assert spectra.wavelengths is None
    else:
        assert_array_equal(spectra.wavelengths, WAVELENGTHS)
        assert spectra.other["flag"] == ["0", "1"] * 7


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.usefixtures("large_file_thresholds")
def test_read_spectra_converts_a_large_file_with_pyarrow(form, write_file, monkeypatch):
    monkeypatch.delattr(data_rows._NumberConverter, "convert_by_row")
    assert_array_equal(ps.read_spectra(write_file("scans.csv", SAVED_FORMS[form])).X, X)


@pytest.mark.usefixtures("large_file_thresholds")
def test_read_spectra_reads_text_without_pyarrow(write_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert_array_equal(ps.read_spectra(write_file("scans.csv", join_rows())).X, X)


@pytest.mark.parametrize("text", ["°C", "µ", "Müller", "Ångström ñ €", "“a” – b", "ÄÖÜß", "Ã"])  # noqa: RUF001
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_read_spectra_decodes_the_documented_encodings(text, encoding, write_file):
    content = f"id,400,410\n{text},1,2\n{text}{text},3,4\n".encode(encoding)
    assert ps.read_spectra(write_file("scans.csv", content)).ids == [text, text * 2]


def test_read_spectra_finds_the_encoding_far_down_a_file(write_file):
    content = join_rows([HEADER, *[BODY[0]] * 6000, BODY[2]]).encode("cp1252")
    assert ps.read_spectra(write_file("scans.csv", content)).ids[-1] == "Zoë"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [('"a\nb"', "a\nb"), (' "a"', "a"), ('"a,""b"""', 'a,"b"'), ('5" a', '5" a')],
)
def test_read_spectra_unquotes_an_id(cell, expected, read_content):
    spectra = read_content(replace_cell(5, 0, cell))
    assert spectra.ids[4] == expected
    assert_array_equal(spectra.X, X)


@pytest.mark.parametrize("closing_note", ["dry", '"dry', 'core 5"'])
def test_read_spectra_rejects_a_quote_that_encloses_rows(closing_note, read_content):
    notes = ["note", "dry", "dry", '"wet', "dry", closing_note, *["dry"] * 9]
    with pytest.raises(ps.FileFormatError, match="not closed") as raised:
        read_content(join_rows([[*row, note] for row, note in zip(ROWS, notes, strict=True)]))
    assert raised.value.row == FileRow(4)


def test_read_spectra_accepts_descending_wavelengths_with_decimal_commas(read_content):
    wavelengths = (1e7 / WAVELENGTHS).round(2)
    names = [str(wavelength).replace(".", ",") for wavelength in wavelengths]
    content = join_rows([[*HEADER[:3], *names], *DECIMAL_COMMA_ROWS[1:]], ";")
    assert_array_equal(read_content(content).wavelengths, wavelengths)


def test_read_spectra_resolves_thousands_separators(read_content):
    rows = [["id", "400", "500"], *([name, "1.234", "987"] for name in "abc")]
    with pytest.raises(ps.FileFormatError, match=r"thousands separator.*decimal="):
        read_content(join_rows(rows, ";"))
    assert read_content(join_rows(rows, ";"), decimal=",").X[0].tolist() == [1234, 987]
    spectra = read_content(join_rows([*rows, ["d", "1.234,5", "987"]], ";"))
    assert spectra.X[:, 0].tolist() == [1234, 1234, 1234, 1234.5]


def test_read_spectra_rejects_one_ambiguous_number_among_decimals(read_content):
    with pytest.raises(ps.FileFormatError, match="thousands separator") as raised:
        read_content(replace_cell(6, 4, '"1,234"'))
    assert (raised.value.row, raised.value.column) == (FileRow(7), Column("1102"))


@pytest.mark.parametrize("cell", ["", "NA", "#N/A", "#VALUE!", "NaN", "Infinity", "1e999"])
def test_read_spectra_reports_a_missing_value(cell, read_content):
    message = r"scans.csv: In row 4, sample 3 \(id 'Zoë'\).*'1104'.*drop_incomplete=True"
    with pytest.raises(ps.FileFormatError, match=message):
        read_content(replace_cell(3, 5, cell))
    spectra = read_content(replace_cell(3, 5, cell), drop_incomplete=True)
    assert spectra.incomplete.tolist() == [2]
    assert np.isnan(spectra.X[2, 2])


REFERENCE_LAST = [[row[0], *row[3:], row[1]] for row in ROWS]
NOTE_LAST = [[*HEADER, "note"], *([*row, ""] for row in BODY)]
INVALID_CONTENTS = {
    "text": (replace_cell(4, 6, "0.3x"), "row 5, column '1106' holds '0.3x'"),
    "underscore": (replace_cell(4, 6, "1_0"), "row 5, column '1106' holds '1_0'"),
    "other script": (replace_cell(4, 6, "\u0661"), "row 5, column '1106' holds"),
    "other decimal": (replace_cell(9, 6, '"0,3"'), "row 10, column '1106' holds '0,3'"),
    "surplus cell": (replace_cell(9, 0, "Smith, J"), "28 cells in row 10"),
    "shift out of the spectrum": (
        join_rows([*NOTE_LAST[:8], ["x", "1", "1", "0", *NOTE_LAST[8][3:]], *NOTE_LAST[9:]]),
        "29 cells in row 9",
    ),
    "shift into the spectrum": (
        join_rows([*REFERENCE_LAST[:8], ["x", *REFERENCE_LAST[8][2:]], *REFERENCE_LAST[9:]]),
        "25 cells in row 9",
    ),
    "repeated header": (join_rows(ROWS + ROWS), "header is repeated in row 16"),
    "repeated names": (
        replace_wavelength_names(f"X{w}" for w in WAVELENGTHS) * 2,
        "header is repeated in row 16",
    ),
    "empty": ("", "no rows"),
    "only a header": (join_rows([HEADER]), "only one row"),
    "no numbers": ("a,b\nc,d\ne,f\n", "no numeric columns"),
    "binary": (bytes(range(256)) * 9, "is binary"),
    "long cell": (replace_cell(9, 0, "x" * 140_000), "limit of 131,072"),
    "many columns": ("1," * 200_001 + "\n", "limit of 200,000 columns"),
    "long line": ("1" * 2**24, "limit of 16,777,216"),
    "truncated gzip": (gzip.compress(join_rows().encode())[:-30], "damaged"),
    "gzip bomb": (gzip.compress(b"0," * 2**22) * 30, "expand to"),
}


@pytest.mark.parametrize("case", INVALID_CONTENTS)
def test_read_spectra_rejects_invalid_text(case, read_content):
    content, message = INVALID_CONTENTS[case]
    with pytest.raises(ps.FileFormatError, match=f"scans.csv: .*{message}"):
        read_content(content)


def test_read_spectra_does_not_report_its_own_bug_as_a_bad_file(read_content, monkeypatch):
    monkeypatch.setattr(table, "select_columns", lambda *arguments: int("bug"))
    with pytest.raises(ValueError, match="invalid literal") as raised:
        read_content(join_rows())
    assert type(raised.value) is ValueError


def test_read_spectra_keeps_the_requested_column_order(read_content):
    spectra = read_content(join_rows(), columns=["1120:1130", "1100", "1140:1142"])
    assert_array_equal(spectra.X, X[:, [*range(10, 16), 0, 20, 21]])
    assert spectra.other["1102"] == [row[4] for row in BODY]
