"""Small synthetic inputs, and helpers that write and read tables."""

import csv
import io
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook

import prospect_sampling as ps

SAMPLE_COUNT = 48
_DATASET = ps.datasets.make_spectra(SAMPLE_COUNT, 40, seed=2)

X = _DATASET.X.round(6)
WAVELENGTHS = np.arange(1100.0, 1500.0, 10)
PROTEIN = _DATASET.y.round(3)
IDS = ["007", "1E5", "Zoë", "=1+1", *(f"s{index}" for index in range(4, SAMPLE_COUNT))]
FIELDS = [f"f{index // 3}" for index in range(SAMPLE_COUNT)]
SOILS = [["clay", "sand", "clay", "loam"][index // 3 % 4] for index in range(SAMPLE_COUNT)]
LABEL_COLUMNS = {"id": IDS, "field": FIELDS, "soil": SOILS, "protein": PROTEIN}

#: Other samples of the same kind, for `--existing` and `--reference`.
LIBRARY = (X[::-1][:20] * 0.6 + X[:20] * 0.45).round(6)


def write_rows(path, rows, delimiter=","):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def make_rows(values=X, wavelengths=WAVELENGTHS, **columns):
    """Return a header and one row per sample, with `columns` before the spectrum."""
    columns = columns or {"id": [f"L{index}" for index in range(len(values))]}
    header = [*columns, *(f"{wavelength:g}" for wavelength in wavelengths)]
    rows = zip(*columns.values(), values.tolist(), strict=True)
    return [header, *([*labels, *spectrum] for *labels, spectrum in rows)]


def write_spectra(path, values=X, wavelengths=WAVELENGTHS, **columns):
    write_rows(path, make_rows(values, wavelengths, **columns))


def write_scan_directory(directory, values=X, wavelengths=WAVELENGTHS, prefix="scan"):
    """Write one two-column file per row of `values`."""
    Path(directory).mkdir(exist_ok=True)
    for index, spectrum in enumerate(values):
        rows = zip(wavelengths.tolist(), spectrum.tolist(), strict=True)
        write_rows(Path(directory, f"{prefix}{index + 1:03}.dpt"), rows)


def parse_records(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter))


def read_records(path, delimiter=","):
    return parse_records(Path(path).read_bytes().decode("utf-8-sig"), delimiter)


def read_workbook(path):
    return (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )


def get_indices(records, set_name="model"):
    """Return the 0-based rows of a set, in the order of the output."""
    return [int(record["row"]) - 1 for record in records if record["set"] == set_name]


def snapshot_directory(directory="."):
    """Return the contents of every file, and None for every directory, by path."""
    paths = Path(directory).rglob("*")
    return {path: path.read_bytes() if path.is_file() else None for path in paths}
