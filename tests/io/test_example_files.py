"""Files that were once misread, and real third-party files."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps

from ..conftest import get_external_data_path
from .tables import DATA_DIRECTORY


@pytest.mark.parametrize(
    ("name", "options", "shape", "expected_selection"),
    [
        ("grade_average.csv", {}, (20, 30), None),
        ("constant_first_row.csv", {}, (12, 30), None),
        ("exponent_headers.csv", {}, (6, 12), ["s5", "s3", "s4"]),
        ("thousands_header.csv", {}, (6, 14), ["s6", "s2", "s3"]),
        (
            "asd_export.txt",
            {"transpose": True},
            (5, 10),
            ["plot00301.asd", "plot00101.asd", "plot00102.asd"],
        ),
        ("unnamed_columns.txt", {}, (6, 8), [4, 2, 1]),
        ("id_after_flag.csv", {}, (9, 8), ["8d", "5d", "3d"]),
        ("orange_header.csv", {}, (8, 8), [6, 3, 8]),
        ("spectrum_directory", {}, (4, 8), ["s2", "s1", "s4"]),
        ("single_spectrum.dpt", {}, (1, 12), None),
        ("single_spectrum.sed", {}, (1, 8), None),
        ("single_spectrum.jdx", {}, (1, 24), None),
        ("matrix.mat", {}, (6, 8), None),
    ],
)
@pytest.mark.usefixtures("both_file_sizes")
def test_read_spectra_reads_an_example(name, options, shape, expected_selection):
    spectra = ps.read_spectra(DATA_DIRECTORY / name, **options)
    assert spectra.X.shape == shape
    assert len(spectra.wavelengths) == shape[1]
    if expected_selection:
        rows = ps.ken_stone(spectra.X, 3, metric="euclid").model.tolist()
        assert [spectra.ids[row] if spectra.ids else row + 1 for row in rows] == expected_selection


def test_read_spectra_parses_grouped_wavelengths():
    spectra = ps.read_spectra(DATA_DIRECTORY / "thousands_header.csv")
    assert_array_equal(spectra.wavelengths, np.arange(401, 2482, 160))


def test_read_spectra_keeps_unnamed_coordinates():
    spectra = ps.read_spectra(DATA_DIRECTORY / "unnamed_columns.txt")
    assert {name: cells[0] for name, cells in spectra.other.items()} == {
        "column 1": "-10.5",
        "column 2": "-5.5",
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unclosed_quote.csv", "quotation mark in row 6"),
        ("error_first_row.csv", r"\(id 's1'\) has no value"),
        ("quoted_thousands.csv", "3,665.*decimal="),
        ("asd_export.txt", "transpose=True"),
        ("corrupt_header.npy", "damaged"),
        ("corrupt_archive.xlsx", "damaged"),
        ("corrupt_workbook.xlsx", "damaged"),
    ],
)
@pytest.mark.usefixtures("both_file_sizes")
def test_read_spectra_rejects_an_example_in_one_line(name, message, capfd):
    with pytest.raises(ps.FileFormatError, match=f"{name}: .*{message}") as raised:
        ps.read_spectra(DATA_DIRECTORY / name)
    assert "\n" not in str(raised.value)
    assert capfd.readouterr() == ("", "")


def test_spectra_pickled_by_version_0_1_0_loads_whole():
    spectra = pickle.loads((DATA_DIRECTORY / "spectra_0.1.0.pickle").read_bytes())
    assert type(spectra) is ps.Spectra
    assert_array_equal(spectra.X, [[0.1, 0.3, 0.2], [0.2, np.nan, 0.1], [0.3, 0.5, 0.2]])
    assert spectra.incomplete.tolist() == [1]
    assert spectra.files == []
    assert spectra.all_columns == ["id", "fat", "1100", "1102", "1104"]
    assert list(spectra.iter_records([0])) == [["A", "3.5", 0.1, 0.3, 0.2]]


def read_workbook_with_pandas(path):
    return pd.read_excel(path, engine="calamine").iloc[:, 2:]


@pytest.mark.parametrize(
    ("name", "options", "read_expected"),
    [
        ("nirsoil.csv", {}, lambda path: pd.read_csv(path).iloc[:, 5:]),
        ("tablet-spectra.csv", {}, lambda path: pd.read_csv(path, header=None).iloc[:, 1:]),
        ("MIR_Fruit_purees.csv", {}, lambda path: pd.read_csv(path).iloc[:, 1:]),
        ("Raman_PUFA.csv", {}, lambda path: pd.read_csv(path).iloc[:, 4:]),
        ("Honey2021.csv", {"skip_rows": 1}, lambda path: pd.read_csv(path, sep=";").iloc[1:, 1:]),
        ("ABS_plastic.csv", {"transpose": True}, lambda path: pd.read_csv(path).iloc[:, 2:].T),
        ("descriptors_with_logS.csv", {"drop": "logS"}, lambda path: pd.read_csv(path).iloc[:, 2:]),
        ("coffee_barley.xlsx", {}, read_workbook_with_pandas),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_read_spectra_agrees_with_pandas_on_real_files(name, options, read_expected):
    path = get_external_data_path(f"data/{name}")
    actual = ps.read_spectra(path, **options).X
    expected = read_expected(path).to_numpy(float)
    assert_allclose(actual, expected, rtol=1e-11)
    assert_array_equal(ps.ken_stone(actual, 30, pc=5).model, ps.ken_stone(expected, 30, pc=5).model)


@pytest.mark.parametrize(
    ("name", "shape", "wavelength_range", "mean", "first_id"),
    [
        ("235157XS01.0", (1, 3578), (7498.04, 599.77), 0.294816, "235157XS01"),
        ("PE1800.DX", (1, 3301), (4000, 700), 0.999967, "PE1800"),
        ("VALK10.NIR", (203, 1050), (400, 2498), 0.726318, "T1D0AM"),
    ],
)
def test_read_spectra_reads_real_instrument_files(name, shape, wavelength_range, mean, first_id):
    spectra = ps.read_spectra(get_external_data_path(f"data/instruments/{name}"))
    assert spectra.X.shape == shape
    assert_allclose(spectra.wavelengths[[0, -1]], wavelength_range, atol=0.005)
    assert spectra.X.mean() == pytest.approx(mean, abs=1e-6)
    assert spectra.ids[0] == first_id


def test_read_spectra_reads_a_real_asd_file():
    spectra = ps.read_spectra(get_external_data_path("data/instruments/101453MD01.asd"))
    assert_array_equal(spectra.wavelengths, np.arange(350, 2501))
    assert_allclose(spectra.X[0, [0, -1]], [0.0908856, 0.279593], rtol=2e-6)


def test_read_spectra_reads_real_maps_and_libraries():
    directory = get_external_data_path("data/instruments")
    library = ps.read_spectra(directory / "usgs_splib06a_aviris95_envi.sli", drop_incomplete=True)
    assert library.X.shape == (1365, 224)
    assert np.nanmin(library.X) > -1
    assert ps.read_spectra(directory / "cubescope-mini-cube.hdr").X.shape == (48 * 48, 32)
    assert ps.read_spectra(directory / "labspec6_Gd2O3_AlN_map.txt").X.shape == (72, 498)


def test_read_spectra_reads_the_real_r_data_frame(nirsoil):
    spectra = ps.read_spectra(get_external_data_path("data/NIRsoil.RData"))
    assert_allclose(spectra.X, nirsoil, atol=1e-7)
    assert list(spectra.other) == ["Nt", "Ciso", "CEC", "train"]
