"""Workbooks, Parquet, NumPy, MATLAB and R files."""

import gzip
import io
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import rdata
import scipy.io
import xlsxwriter
from numpy.testing import assert_array_equal
from pyarrow import parquet

import prospect_sampling as ps
from prospect_sampling._base.array_types import is_memory_mapped
from prospect_sampling._base.exceptions import FileRow

from .tables import DATA_DIRECTORY, HEADER, IDS, WAVELENGTHS, X, get_suggestions

pytestmark = pytest.mark.usefixtures("both_file_sizes")


def add_spectra_sheet(workbook, values=X):
    sheet = workbook.add_worksheet("scans")
    sheet.write_row(2, 1, ["id", *WAVELENGTHS])
    for row, sample_id in enumerate(IDS):
        sheet.write_string(3 + row, 1, sample_id)
        sheet.write_row(3 + row, 2, values[row])
    return sheet


def test_read_spectra_chooses_a_sheet(tmp_path):
    path = tmp_path / "a.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("notes").write(0, 0, "See the next sheet")
        add_spectra_sheet(workbook)
    for sheet in ("scans", 2):
        spectra = ps.read_spectra(path, sheet=sheet)
        assert_array_equal(spectra.X, X)
        assert spectra.ids == IDS
    with pytest.raises(ps.FileFormatError, match=r"Sheet 'notes' \(sheet= selects another\)"):
        ps.read_spectra(path)
    with pytest.raises(ps.FileFormatError, match="one of notes, scans"):
        ps.read_spectra(path, sheet="data")


def test_read_spectra_skips_hidden_sheets_and_charts(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        chart = workbook.add_chart({"type": "line"})
        chart.add_series({"values": "=scans!$C$4:$Z$4"})
        workbook.add_chartsheet().set_chart(chart)
        workbook.add_worksheet("hidden").hide()
        add_spectra_sheet(workbook).activate()
    assert_array_equal(ps.read_spectra(tmp_path / "a.xlsx").X, X)


def test_read_spectra_applies_decimal_only_to_text_cells(tmp_path):
    values = (X + 1).round(3)
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        add_spectra_sheet(workbook, values).write_string(3, 2, "0,5")
    values[0, 0] = 0.5
    assert_array_equal(ps.read_spectra(tmp_path / "a.xlsx", decimal=",").X, values)


def test_read_spectra_keeps_a_row_of_formula_errors(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"nan_inf_to_errors": True}) as workbook:
        sheet = workbook.add_worksheet()
        for row, values in enumerate([WAVELENGTHS, X[0], [np.nan] * 24, *X[1:]]):
            sheet.write_row(row, 0, values)
    assert ps.read_spectra(tmp_path / "a.xlsx", drop_incomplete=True).incomplete.tolist() == [1]


def test_read_spectra_rejects_a_remote_cell_but_not_remote_formatting(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "formatted.xlsx") as workbook:
        add_spectra_sheet(workbook).write_blank(
            "XFD1000000", None, workbook.add_format({"bold": 1})
        )
    assert_array_equal(ps.read_spectra(tmp_path / "formatted.xlsx").X, X)
    with xlsxwriter.Workbook(tmp_path / "filled.xlsx") as workbook:
        add_spectra_sheet(workbook).write("XFD1000000", 1)
    with pytest.raises(ps.FileFormatError, match="far from the table"):
        ps.read_spectra(tmp_path / "filled.xlsx")


@pytest.mark.parametrize("dtype", [float, object, str])
def test_read_spectra_reads_parquet(dtype, tmp_path):
    frame = pd.DataFrame(X, pd.Index(IDS, name="sample"), HEADER[3:]).assign(protein=1.5)
    frame.astype({"1100": dtype}).to_parquet(tmp_path / "a.parquet", row_group_size=5)
    spectra = ps.read_spectra(tmp_path / "a.parquet", skip_rows=1)
    assert_array_equal(spectra.X, X[1:])
    assert spectra.ids == IDS[1:]
    assert spectra.other == {"protein": ["1.5"] * 13}


@pytest.mark.parametrize("dtype", [float, str])
def test_read_spectra_keeps_a_null_first_row_of_parquet(dtype, tmp_path):
    frame = pd.DataFrame(X, columns=HEADER[3:]).astype(dtype)
    frame.iloc[0] = None
    frame.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(ps.FileFormatError, match="sample 1 has no value") as raised:
        ps.read_spectra(tmp_path / "a.parquet")
    assert raised.value.row == FileRow(1)
    assert_array_equal(ps.read_spectra(tmp_path / "a.parquet", drop_incomplete=True).X[1:], X[1:])


@pytest.mark.parametrize(
    ("index", "has_ids"),
    [
        (pd.RangeIndex(1001, 1015, name="id"), True),
        (pd.RangeIndex(1001, 1015), True),
        (pd.Index([5, *range(20, 33)], name="plot"), True),
        (pd.RangeIndex(14), False),
    ],
)
def test_read_spectra_takes_ids_from_a_pandas_index(index, has_ids, tmp_path):
    pd.DataFrame(X, index, HEADER[3:]).to_parquet(tmp_path / "a.parquet")
    spectra = ps.read_spectra(tmp_path / "a.parquet")
    assert_array_equal(spectra.X, X)
    assert spectra.ids == (list(map(str, index)) if has_ids else None)


def test_read_spectra_maps_a_npy_file(tmp_path):
    np.save(tmp_path / "a.npy", X.T)
    spectra = ps.read_spectra(tmp_path / "a.npy", transpose=True, drop="1:2")
    assert_array_equal(spectra.X, X[:, 2:])
    assert is_memory_mapped(spectra.X)
    assert not spectra.has_header


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "<f2", "<i2"])
@pytest.mark.usefixtures("large_file_thresholds")
def test_read_spectra_streams_a_npy_file_without_a_middle_column(dtype, tmp_path):
    values = (100 * X).astype(dtype)
    values[:, 0] = np.arange(14)
    np.save(tmp_path / "a.npy", values)
    spectra = ps.read_spectra(tmp_path / "a.npy", drop="9", id="1")
    assert is_memory_mapped(spectra.X)
    assert_array_equal(spectra.X, np.delete(values, [0, 8], axis=1))
    assert spectra.ids == list(map(str, range(14)))
    assert_array_equal(np.array(list(spectra.iter_records(range(14))), float), values)


def test_read_spectra_rejects_parquet_above_the_expansion_limit(tmp_path):
    column = pa.repeat(0.5, 2 * 10**6)
    parquet.write_table(pa.table(dict.fromkeys(HEADER[3:11], column)), tmp_path / "a.parquet")
    with pytest.raises(ps.FileFormatError, match=r"expand to at least 0\.1 GB"):
        ps.read_spectra(tmp_path / "a.parquet")


def test_read_spectra_reads_parquet_in_several_batches(tmp_path):
    values = np.random.default_rng(0).random((20_000, 8))
    index = pd.RangeIndex(5, 20_005, name="id")
    pd.DataFrame(values, index, HEADER[3:11]).to_parquet(tmp_path / "a.parquet")
    spectra = ps.read_spectra(tmp_path / "a.parquet", workers=2)
    assert_array_equal(spectra.X, values)
    assert spectra.ids == list(map(str, index))


class Unpicklable:
    def __reduce__(self):
        return pytest.fail, ("The file was unpickled.",)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "pickle.npy", "pickle.npz", "a.pkl", "a.bin"])
def test_read_spectra_never_unpickles(name, write_file):
    stream = io.BytesIO()
    save = {"a.npy": np.save, "a.npz": np.savez}.get(name, lambda f, v: pickle.dump(v, f))
    save(stream, np.full((2, 2), Unpicklable()))
    with pytest.raises(ps.FileFormatError, match=name):
        ps.read_spectra(write_file(name, stream.getvalue()))


@pytest.mark.parametrize(
    ("values", "message"),
    [(X[0], "must be 2-D"), (X[:0], "is empty"), (X + 1j, "real numbers"), (X.astype(str), "real")],
)
def test_read_spectra_rejects_an_array_that_is_no_matrix(values, message, tmp_path):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(ps.FileFormatError, match=message):
        ps.read_spectra(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy", "npz", "mat", "rds"])
@pytest.mark.parametrize("content", [b"", b"id,1\n"])
def test_read_spectra_rejects_a_wrong_suffix(suffix, content, write_file):
    with pytest.raises(ps.FileFormatError, match=f"a.{suffix}: The file is not a readable"):
        ps.read_spectra(write_file(f"a.{suffix}", content))


SAVE_FUNCTIONS = {
    "a.npz": lambda path, variables: np.savez_compressed(path, **variables),
    "a.mat": scipy.io.savemat,
    "a.RData": rdata.write_rda,
    "a.rds": rdata.write_rds,
}
VECTORS = {"wavelengths": WAVELENGTHS * 1.0, "ids": np.array(IDS), "fat": np.arange(14.0)}


@pytest.mark.parametrize("name", SAVE_FUNCTIONS)
def test_read_spectra_reads_the_only_matrix_with_its_vectors(name, tmp_path):
    SAVE_FUNCTIONS[name](tmp_path / name, {"X": X, **VECTORS})
    spectra = ps.read_spectra(tmp_path / name, columns="1102:1146")
    assert_array_equal(spectra.X, X[:, 1:])
    assert_array_equal(spectra.wavelengths, WAVELENGTHS[1:])
    assert spectra.ids == IDS
    assert spectra.other["fat"] == list(map(str, range(14)))


@pytest.mark.parametrize("name", SAVE_FUNCTIONS)
def test_read_spectra_suggests_each_variable(name, tmp_path):
    SAVE_FUNCTIONS[name](tmp_path / name, {"raw": X, "scaled": 2 * X})
    with pytest.raises(ps.FileFormatError) as raised:
        ps.read_spectra(tmp_path / name)
    suggestions = [*get_suggestions(raised.value), {"variable": "scaled"}]
    actual = [ps.read_spectra(tmp_path / name, **options).X for options in suggestions]
    assert_array_equal(actual, [X, 2 * X, 2 * X])
    with pytest.raises(ps.FileFormatError, match=r"no variable 'spc'.*raw"):
        ps.read_spectra(tmp_path / name, variable="spc")


def test_read_spectra_suggests_transposing_a_matrix_in_a_struct(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"scans": {"data": X.T, **VECTORS}})
    with pytest.raises(ps.FileFormatError) as raised:
        ps.read_spectra(tmp_path / "a.mat")
    (options,) = get_suggestions(raised.value)
    assert_array_equal(ps.read_spectra(tmp_path / "a.mat", **options).X, X)


def test_read_spectra_reads_an_r_data_frame_of_plain_columns(tmp_path):
    frame = pd.DataFrame(X, pd.Index(IDS, dtype=object), HEADER[3:])
    frame = frame.assign(soil=pd.Categorical(["clay", "sand"] * 7))
    rdata.write_rds(tmp_path / "a.rds", frame)
    spectra = ps.read_spectra(tmp_path / "a.rds")
    assert_array_equal(spectra.X, X)
    assert spectra.ids == IDS
    assert spectra.other == {"soil": ["clay", "sand"] * 7}


def test_read_spectra_reads_an_r_data_frame_with_a_matrix_column():
    # d <- data.frame(fat=c(1.5,NA,3), soil=factor(c("clay",NA,"sand")), row.names=c("a","b","c"))
    # d$spc <- I(matrix(c(1:11,NA), 3, dimnames=list(NULL, paste(c(900,902,904,906), "nm"))))
    spectra = ps.read_spectra(DATA_DIRECTORY / "matrix_column.rds", drop_incomplete=True)
    assert_array_equal(spectra.X, [[1, 4, 7, 10], [2, 5, 8, 11], [3, 6, 9, np.nan]])
    assert_array_equal(spectra.wavelengths, [900, 902, 904, 906])
    assert spectra.ids == ["a", "b", "c"]
    assert spectra.other == {"fat": ["1.5", "", "3"], "soil": ["clay", "", "sand"]}


def test_read_spectra_survives_every_damaged_byte_of_a_matlab_file(write_file):
    stream = io.BytesIO()
    scipy.io.savemat(stream, {"s": {"X": X[:2, :2], "id": "ab"}})
    content = stream.getvalue()
    rejected_count = 0
    for position in range(128, len(content)):
        damaged = content[:position] + b"\x0e" + content[position + 1 :]
        try:
            assert ps.read_spectra(write_file("a.mat", damaged)).X.shape == (2, 2)
        except ps.FileFormatError:
            rejected_count += 1
    assert rejected_count > 100


def test_read_spectra_names_matlab_7_3(write_file):
    with pytest.raises(ps.FileFormatError, match="-v7"):
        ps.read_spectra(write_file("a.mat", b"MATLAB 7.3 MAT-file" + bytes(500)))


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "struct.mat", "a.rds"])
def test_read_spectra_limits_the_expansion_of_a_container(name, tmp_path, monkeypatch):
    monkeypatch.setattr("prospect_sampling._io.limits.MAX_UNCHECKED_BYTES", 0)
    zeros = np.zeros((1000, 1000))
    path = tmp_path / name
    if name == "a.npz":
        np.savez_compressed(path, zeros)
    elif name == "a.rds":
        path.write_bytes(gzip.compress(zeros.tobytes()))
    else:
        scipy.io.savemat(
            path, {"X": zeros if name == "a.mat" else {"X": zeros}}, do_compression=True
        )
    with pytest.raises(ps.FileFormatError, match="500 times"):
        ps.read_spectra(path)


@pytest.mark.parametrize("options", [{"sheet": 1}, {"variable": "X"}])
def test_read_spectra_rejects_an_option_of_another_format(options, tmp_path):
    np.save(tmp_path / "a.npy", X)
    with pytest.raises(ps.FileFormatError, match="does not apply") as raised:
        ps.read_spectra(tmp_path / "a.npy", **options)
    assert [option.name for option in raised.value.options] == list(options)
