"""A small table of spectra, and helpers that write it in different ways."""

from pathlib import Path

import numpy as np

import prospect_sampling as ps

DATA_DIRECTORY = Path(__file__).parents[1] / "data" / "files"

X = ps.datasets.make_spectra(14, 300, seed=2).X[:, :24].round(6)
WAVELENGTHS = np.arange(1100, 1148, 2)
IDS = ["007", "1E5", "Zoë", "=1+1", *"abcdefghij"]
HEADER = ["id", "protein", "flag", *map(str, WAVELENGTHS)]
BODY = [
    [sample_id, f"{index + 9}.5", str(index % 2), *map(str, values)]
    for index, (sample_id, values) in enumerate(zip(IDS, X, strict=True))
]
ROWS = [HEADER, *BODY]
DECIMAL_COMMA_ROWS = [[cell.replace(".", ",") for cell in row] for row in ROWS]


def join_rows(rows=ROWS, delimiter=",", line_end="\n"):
    return "".join(delimiter.join(row) + line_end for row in rows)


def quote_cells(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def replace_wavelength_names(names):
    return join_rows([[*HEADER[:3], *names], *BODY])


def replace_cell(row, column, cell):
    rows = [list(cells) for cells in ROWS]
    rows[row][column] = cell
    return join_rows(rows)


def expand_lines(rows):
    """Convert a table with "/" between its rows to text."""
    return rows.replace("/", "\n") + "\n"


def get_suggestions(error):
    """Return the keyword arguments of each option that `error` suggests with a value."""
    return [{option.name: option.value} for option in error.options if option.value is not ...]
