"""The three invariants of the table reader, over seeded random files."""

import csv
import io
import math
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._io.tabular.number_parsing import parse_number

from .tables import get_suggestions

SEEDS = range(60)
ID_STYLES = ["s{}", "plot {:03}-A", "{}", "10{:02}", "scan{:05}.asd"]
NOTATIONS = ["{:.0f}", "{:.2f}", "{:.5e}", "{:.4E}", "{:,.0f}", "{:,.1f}", "{:+.0f}"]
NAME_STYLES = ["{}", "{}", "X{}", "{} nm", "{}cm-1", "abs_{}", "scan.{}_ref"]
NOTES = ["dry", "average", "mean", "total", "", "a, b; c", 'said "wet"', "two\nlines", "12"]


@dataclass
class RandomTable:
    rows: list
    delimiter: str
    quoting: int
    X: np.ndarray
    wavelengths: np.ndarray
    has_header: bool

    def format_text(self):
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, quoting=self.quoting).writerows(self.rows)
        return text.getvalue()


def make_unusual_row(rng, width, scale):
    """Return the cells of a sample that resembles a header, a title or a total."""
    ramp = np.linspace(0.1, 0.9, width)
    kinds = [
        ["1.0"] * width,
        ["0"] * width,
        ["9999"] * width,
        ["#VALUE!"] * width,
        ["NA"] * width,
        ["ERR"] * width,
        ["0.5", "0.25", *[""] * (width - 2)],
        [f"{value:.4f}" for value in np.sort(rng.random(width)) * scale],
        [f"{value:.4f}" for value in ramp**2 * scale + 10 * scale],
    ]
    return kinds[rng.integers(len(kinds))]


def make_random_table(seed):
    rng = np.random.default_rng(seed)

    def choose_item(items):
        return items[rng.integers(len(items))]

    row_count = choose_item([5, 12, 70])
    width = choose_item([8, 13, 30])
    scale = choose_item([1, 100, 5000])
    peak = np.exp(-(np.linspace(-2, 2, width) ** 2))
    values = (
        0.2 + 0.3 * rng.random((row_count, 1)) * (1 + peak) + 0.01 * rng.random((row_count, width))
    )
    cells = [[f"{value:.4f}" for value in row] for row in values * scale]
    for row in (0, 1, row_count - 1):
        if rng.random() < 0.3:
            cells[row] = make_unusual_row(rng, width, scale)
    X = np.array([[parse_number(cell, ".") for cell in row] for row in cells], float)

    wavelengths = choose_item([400.0, 980.0, 4000.0]) + choose_item([1, 2, 10, -4]) * np.arange(
        width
    )
    notations = [choose_item(NOTATIONS), choose_item(NOTATIONS)]
    styles = [choose_item(NAME_STYLES)] * 2
    if rng.random() < 0.2:
        styles[1] = choose_item(NAME_STYLES)
    boundary = int(rng.integers(1, width))
    names = [
        styles[index >= boundary].format(notations[index >= boundary].format(wavelength))
        for index, wavelength in enumerate(wavelengths.tolist())
    ]
    rows = [names, *cells]
    has_header = rng.random() < 0.75
    has_ids = rng.random() < 0.7
    if has_ids:
        id_style = choose_item(ID_STYLES)
        labels = [
            choose_item(["id", "", "Sample", "Plot"]),
            *map(id_style.format, range(1, row_count + 1)),
        ]
        rows = [[label, *row] for label, row in zip(labels, rows, strict=True)]
    if has_header and has_ids and rng.random() < 0.6:
        notes = ["note", *(choose_item(NOTES) for _ in range(row_count))]
        rows = [[*row, note] for note, row in zip(notes, rows, strict=True)]
    rows = rows if has_header else rows[1:]
    if rng.random() < 0.3:
        rows.insert(0, ["Soil scans"])
    quoting = choose_item([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    return RandomTable(rows, choose_item(",;\t"), quoting, X, wavelengths, has_header)


def read_or_get_error(path, **options):
    try:
        return ps.read_spectra(path, drop_incomplete=True, **options)
    except ps.FileFormatError as error:
        return error


def test_read_spectra_returns_every_sample_and_wavelength_or_rejects_the_file(write_file):
    accepted_count = 0
    for seed in range(200):
        table = make_random_table(seed)
        result = read_or_get_error(write_file("scans.csv", table.format_text()))
        if isinstance(result, ps.FileFormatError):
            continue
        accepted_count += 1
        assert_array_equal(result.X, table.X, err_msg=f"seed {seed}")
        if table.has_header:
            assert_allclose(result.wavelengths, table.wavelengths, err_msg=f"seed {seed}")
    assert accepted_count > 120


def test_read_spectra_suggests_an_option_that_gives_the_generated_matrix(write_file):
    checked_count = 0
    for seed in range(200):
        table = make_random_table(seed)
        path = write_file("scans.csv", table.format_text())
        error = read_or_get_error(path)
        if not isinstance(error, ps.FileFormatError) or not get_suggestions(error):
            continue
        if any("ERR" in row for row in table.rows):  # No option makes that a number.
            continue
        assert can_reach_matrix(path, table.X, {}), f"seed {seed}: {error}"
        checked_count += 1
    assert checked_count > 5


def can_reach_matrix(path, X, options):
    """Return whether following the suggestions of successive errors can give `X`."""
    result = read_or_get_error(path, **options)
    if not isinstance(result, ps.FileFormatError):
        return np.array_equal(result.X, X, equal_nan=True)
    new_suggestions = [item for item in get_suggestions(result) if not item.keys() & options]
    return any(can_reach_matrix(path, X, options | item) for item in new_suggestions)


def mutate_text(text, rng):
    """Replace, insert or delete a few characters, or truncate the text."""
    replacements = ['"', ",", ";", "\t", " ", "\n", "\r", "", ".", "e", "-", "+", "_", "x", '""']
    for _ in range(rng.integers(3)):
        position = rng.integers(len(text))
        replacement = replacements[rng.integers(len(replacements))]
        text = text[:position] + replacement + text[position + rng.integers(2) :]
    return text[: rng.integers(1, len(text))] if rng.random() < 0.1 else text


def describe_result(result):
    if isinstance(result, ps.FileFormatError):
        return "rejected"
    return result.X.tobytes(), result.ids, result.columns, result.other, result.notes


def test_read_spectra_reads_the_same_at_every_size(write_file, request):
    paths = []
    for seed in SEEDS:
        text = mutate_text(make_random_table(seed).format_text(), np.random.default_rng(seed))
        paths.append(write_file(f"{seed}.csv", text))
    expected = [describe_result(read_or_get_error(path)) for path in paths]
    request.getfixturevalue("large_file_thresholds")
    for workers in (1, 3):
        actual = [describe_result(read_or_get_error(path, workers=workers)) for path in paths]
        assert actual == expected
    assert 10 < expected.count("rejected") < 50


def test_read_spectra_splits_rows_as_the_csv_module_does(write_file):
    accepted_count = 0
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        table = make_random_table(seed)
        text = mutate_text(table.format_text(), rng)
        result = read_or_get_error(write_file("scans.csv", text))
        if isinstance(result, ps.FileFormatError):
            continue
        accepted_count += 1
        reader = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=table.delimiter,
            skipinitialspace=table.delimiter != "\t",
        )
        rows = [row for row in reader if "".join(row).strip()][-len(result.X) :]
        for row, record in zip(rows, result.iter_records(range(len(result.X))), strict=True):
            for cell, value in zip(row, record, strict=False):
                expected = cell if isinstance(value, str) else parse_number(cell, result.decimal)
                assert value == expected or (math.isnan(value) and math.isnan(expected)), seed
    assert accepted_count > 15


@pytest.mark.parametrize("decimal", [".", ","])
def test_read_spectra_converts_every_cell_as_parse_number_does(decimal, read_content):
    rng = np.random.default_rng(0)
    pieces = [
        "1",
        "07",
        "234",
        ".",
        ",",
        "e",
        "E",
        "-",
        "+",
        " ",
        "_",
        "x",
        "inf",
        "nan",
        "d",
        "(1)",
    ]
    cells = {"".join(rng.choice(pieces, rng.integers(1, 5))) for _ in range(80)}
    for cell in sorted(cells | {"0.1234567890123456789", "1.234", "nan(1)", "0x1p3", "4.9e-324"}):
        content = f"id;400;410\na;1;2\nb;3;4\nc;5;6\nd;7;{cell}\n"
        expected = parse_number(cell, decimal)
        if expected is None:
            with pytest.raises(ps.FileFormatError, match="not a number"):
                read_content(content, decimal=decimal, drop_incomplete=True)
        else:
            actual = read_content(content, decimal=decimal, drop_incomplete=True).X[-1, -1]
            assert_array_equal(actual, expected, cell)
