"""The instrument formats, on files that the tests write."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base.array_types import is_memory_mapped

from . import instrument_files as files
from .tables import WAVELENGTHS, X

SPECTRUM = X[0]
TWO_COLUMNS = files.make_two_column_text(WAVELENGTHS, SPECTRUM)
TAB_COLUMNS = TWO_COLUMNS.replace(",", "\t")
REFERENCE = np.linspace(900, 2000, 24)
SED_HEADER = "Channels: 24\nData:\nWvl\tRad. (Ref.)\tRad. (Target)\tReflect. %\n"
#: The content of each file of one spectrum, and the quantity that it states.
SINGLE_SPECTRA = {
    "a.dpt": (TWO_COLUMNS, None),
    "header.csv": ("Wavelength (nm),Absorbance\n" + TWO_COLUMNS, "absorbance"),
    "percent.csv": ("Made 2024\ncm-1,%T\n" + TWO_COLUMNS, "percent transmittance"),
    "swapped.csv": (
        files.make_two_column_text(SPECTRUM, WAVELENGTHS, ",", "R,nm\n"),
        "reflectance",
    ),
    "tabs.txt": (TAB_COLUMNS.replace("\n", "\r\n").encode("utf-16"), None),
    "commas.txt": (TAB_COLUMNS.replace(".", ","), None),
    "semicolons.csv": (TWO_COLUMNS.replace(",", ";").replace(".", ",").replace("\n", ";\n"), None),
    "footer.txt": (
        f"YUNITS\tREFLECTANCE\nXYDATA\n{TAB_COLUMNS}\n[Comments]\nUser\t3\n",
        "reflectance",
    ),
    "a.sed": (
        files.make_two_column_text(WAVELENGTHS, SPECTRUM, "\t9\t5\t", SED_HEADER),
        "percent reflectance",
    ),
    "a.sig": (
        files.make_two_column_text(WAVELENGTHS, SPECTRUM, "  9  5  ", "name= a\ndata= \n"),
        "percent reflectance",
    ),
    "a.jdx": (files.make_jcamp(WAVELENGTHS, SPECTRUM), "absorbance"),
    "jcamp.txt": (files.make_jcamp(WAVELENGTHS, SPECTRUM, "TRANSMITTANCE"), "transmittance"),
    "a.0": (files.make_opus(WAVELENGTHS, SPECTRUM), "absorbance"),
    "a.12": (files.make_opus(WAVELENGTHS, SPECTRUM, files.OPUS_REFLECTANCE), "reflectance"),
}


@pytest.mark.parametrize("name", SINGLE_SPECTRA)
def test_read_spectra_reads_one_spectrum(name, write_file, capfd):
    content, quantity = SINGLE_SPECTRA[name]
    spectra = ps.read_spectra(write_file(name, content))
    assert_allclose(spectra.X, [SPECTRUM], rtol=1e-7)
    assert_array_equal(spectra.wavelengths, WAVELENGTHS)
    assert spectra.ids == [name.partition(".")[0]]
    assert spectra.quantity == quantity
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("row", [0, 5, 23])
def test_read_spectra_reports_a_missing_value_in_two_columns(row, write_file):
    cells = [*map(str, SPECTRUM)]
    cells[row] = "NA"
    path = write_file("a.dpt", files.make_two_column_text(WAVELENGTHS, cells))
    with pytest.raises(ps.FileFormatError, match=f"no value in column '{WAVELENGTHS[row]}'"):
        ps.read_spectra(path)


@pytest.mark.parametrize("name", ["a.dpt", "a.csv"])
def test_read_spectra_does_not_take_steps_of_one_for_serial_ids(name, write_file):
    path = write_file(name, files.make_two_column_text(range(1100, 1124), SPECTRUM))
    assert_array_equal(ps.read_spectra(path).X, [SPECTRUM])


@pytest.mark.parametrize(
    ("valid", "invalid", "row"),
    [("1110,", "1110,x", 6), ("1100,", "NA,", 1), ("1100,", "x1100,", 1), ("1146,", ",", 24)],
)
def test_read_spectra_names_an_invalid_line_of_one_spectrum(valid, invalid, row, write_file):
    path = write_file("a.csv", TWO_COLUMNS.replace(valid, invalid))
    with pytest.raises(ps.FileFormatError, match=f"row {row} is not 2 numbers"):
        ps.read_spectra(path)


@pytest.mark.parametrize(
    ("content", "options", "shape"),
    [
        (TWO_COLUMNS, {"columns": "1:2"}, (24, 2)),
        (files.make_two_column_text(np.sort(X[:, 0]), X[:, 1]), {}, (14, 2)),
        (files.make_two_column_text(X[:, 0], X[:, 1]), {}, (14, 2)),
        (files.make_two_column_text(range(1, 25), X[1]), {}, (24, 1)),
    ],
)
def test_read_spectra_reads_other_two_column_files_as_tables(content, options, shape, write_file):
    assert ps.read_spectra(write_file("a.csv", content), **options).X.shape == shape


def test_read_spectra_divides_an_asd_target_by_its_reference(write_file):
    spectra = ps.read_spectra(write_file("a.001", files.make_asd(SPECTRUM * REFERENCE, REFERENCE)))
    assert_allclose(spectra.X, [SPECTRUM], rtol=1e-15)
    assert_array_equal(spectra.wavelengths, np.arange(350, 374))
    assert spectra.quantity == "reflectance"


def test_read_spectra_marks_an_asd_file_without_a_reference(write_file):
    spectra = ps.read_spectra(write_file("a.asd", files.make_asd(REFERENCE, None)))
    assert_array_equal(spectra.X, [REFERENCE])
    assert spectra.quantity == "raw counts"


def test_read_spectra_requires_the_name_of_an_opus_block_that_is_no_result(write_file):
    path = write_file("a.0", files.make_opus(WAVELENGTHS, SPECTRUM, files.OPUS_SINGLE_CHANNEL))
    with pytest.raises(ps.FileFormatError, match=r"variable=.*sm"):
        ps.read_spectra(path)
    assert_allclose(ps.read_spectra(path, variable="sm").X, [SPECTRUM], rtol=1e-7)


def test_read_spectra_reads_each_block_of_a_compound_jcamp_file(write_file):
    blocks = [files.make_jcamp(WAVELENGTHS, X[row], title=f"s{row}") for row in range(2)]
    path = write_file("a.jdx", "##TITLE=all\n##DATA TYPE=LINK\n" + "".join(blocks) + "##END=\n")
    spectra = ps.read_spectra(path)
    assert_array_equal(spectra.X, X[:2])
    assert spectra.ids == ["s0", "s1"]


def test_read_spectra_keeps_jcamp_titles_as_typed(write_file):
    titles = ["007", "1E5", "1,50", "Zoë"]
    blocks = [files.make_jcamp(WAVELENGTHS, SPECTRUM, title=title) for title in titles]
    path = write_file("a.jdx", "##TITLE=all\n##DATA TYPE=LINK\n" + "".join(blocks) + "##END=\n")
    assert ps.read_spectra(path).ids == titles


def test_read_spectra_skips_trailing_jcamp_comments(write_file):
    content = files.make_jcamp(WAVELENGTHS, SPECTRUM).replace("\n", " $$ checked 2 times\n")
    assert_array_equal(ps.read_spectra(write_file("a.jdx", content)).X, [SPECTRUM])


def test_read_spectra_keeps_a_foss_sample_without_an_id(write_file):
    spectra = ps.read_spectra(write_file("a.NIR", files.make_foss(["a", "", "c"], X[:3])))
    assert_array_equal(spectra.X, X[:3].astype(np.float32))
    assert_array_equal(spectra.wavelengths, np.arange(400, 448, 2))
    assert spectra.ids == ["a", "", "c"]


@pytest.mark.parametrize("name", ["a.0", "a.jdx", "a.sed", "a.asd", "a.nir"])
def test_read_spectra_rejects_every_truncation_of_an_instrument_file(name, write_file):
    contents = {"a.asd": files.make_asd(SPECTRUM, REFERENCE), "a.nir": files.make_foss("ab", X[:2])}
    content = contents.get(name) or SINGLE_SPECTRA[name][0]
    for length in range(0, len(content) - 40, 23):
        with pytest.raises(ps.FileFormatError, match=name):
            ps.read_spectra(write_file(name, content[:length]))


@pytest.mark.parametrize(("name", "module"), [("a.0", "brukeropus"), ("a.jdx", "jcamp")])
def test_read_spectra_names_the_extra_of_a_missing_library(name, module, write_file, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r"prospect_sampling\[instruments\]"):
        ps.read_spectra(write_file(name, SINGLE_SPECTRA[name][0]))


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.SPC", "GRAMS.*Export.*CSV"), ("a.spa", "OMNIC.*Export"), ("a.pkl", "execute code")],
)
def test_read_spectra_names_an_unsupported_format(name, message, write_file):
    with pytest.raises(ps.FileFormatError, match=message):
        ps.read_spectra(write_file(name, b"\0\1"))


def test_read_spectra_limits_the_points_that_a_file_declares(write_file):
    content = SINGLE_SPECTRA["a.jdx"][0].replace("NPOINTS=24", "NPOINTS=9000000000")
    with pytest.raises(ps.FileFormatError, match="limit of 200,000"):
        ps.read_spectra(write_file("a.jdx", content))


CUBE = np.arange(1, 61).reshape(3, 4, 5)
BANDS = [400, 410, 420, 430, 440]


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("dtype", ["<u2", ">i2", "<f4", ">f8"])
@pytest.mark.usefixtures("large_file_thresholds")
def test_read_spectra_streams_an_envi_cube(interleave, dtype, tmp_path):
    data_path = tmp_path / "cube.img"
    header_path = files.write_envi(data_path, CUBE.astype(dtype), interleave, wavelength=BANDS)
    for path in (header_path, data_path):
        spectra = ps.read_spectra(path)
        assert is_memory_mapped(spectra.X)
        assert spectra.files == [header_path, data_path]
        assert spectra.location_columns == ["line", "sample"]
        assert_array_equal(spectra.wavelengths, BANDS)
        lines, samples = (np.array(list(spectra.other[name]), int) for name in ("line", "sample"))
        assert_array_equal(spectra.X, CUBE.reshape(12, 5))
        assert_array_equal(spectra.X, CUBE[lines - 1, samples - 1])


@pytest.mark.usefixtures("both_file_sizes")
def test_read_spectra_applies_the_fields_of_an_envi_header(tmp_path):
    fields = {"bbl": [1, 1, 0, 1, 1], "data_ignore_value": 7, "reflectance_scale_factor": 8}
    path = files.write_envi(tmp_path / "cube", CUBE.astype("<i2"), wavelength=BANDS, **fields)
    spectra = ps.read_spectra(path, drop_incomplete=True)
    expected = np.where(CUBE == 7, np.nan, CUBE / 8).reshape(12, 5)
    assert_array_equal(spectra.X, expected[:, [0, 1, 3, 4]])
    assert spectra.incomplete.tolist() == [1]
    assert spectra.other["420"][0] == "0.375"


def test_read_spectra_reads_an_envi_library(tmp_path):
    values = X[:3].copy()
    values[1, 4] = np.float32(-1.23e34)
    fields = {"file_type": "ENVI Spectral Library", "spectra_names": ["a", "b", "c"]}
    files.write_envi(tmp_path / "a.sli", values[..., None], wavelength=[*WAVELENGTHS], **fields)
    spectra = ps.read_spectra(tmp_path, drop_incomplete=True)
    assert spectra.ids == ["a", "b", "c"]
    assert_array_equal(spectra.X, np.where(values < -1, np.nan, values))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"lines": 4}, "truncated"),
        ({"lines": 2}, "describes 80 bytes"),
        ({"wavelength": [1, 2]}, "2 wavelengths"),
        ({"data_type": 99}, "not a readable ENVI header"),
        ({"bbl": [1]}, "bad band list"),
    ],
)
def test_read_spectra_rejects_an_inconsistent_envi_header(fields, message, tmp_path):
    with pytest.raises(ps.FileFormatError, match=message):
        ps.read_spectra(files.write_envi(tmp_path / "a.img", CUBE.astype("<i2"), **fields))
