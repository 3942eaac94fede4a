"""Directories, lists of files, pipes, and the arguments and result of `read_spectra`."""

import hashlib
import io
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling._base.parallel import THREAD_COUNT
from prospect_sampling._io import collection
from prospect_sampling.preprocessing import resample

from . import instrument_files as files
from .tables import BODY, HEADER, IDS, ROWS, WAVELENGTHS, X, join_rows

needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs named pipes and /dev")


@pytest.fixture
def write_spectrum(write_file):
    def write_spectrum_file(name, values=X[0], wavelengths=WAVELENGTHS, header=""):
        return write_file(name, files.make_two_column_text(wavelengths, values, header=header))

    return write_spectrum_file


def test_read_spectra_reads_a_directory_of_mixed_formats(write_spectrum, write_file, tmp_path):
    paths = [
        write_spectrum("a.dpt", X[0]),
        write_file("b.0", files.make_opus(WAVELENGTHS, X[1])),
        write_file("c.JDX", files.make_jcamp(WAVELENGTHS, X[2])),
        write_file("d.csv", join_rows([HEADER, *BODY[3:6]])),
        write_file("e.csv", join_rows([row[3:] for row in [HEADER, *BODY[6:8]]])),
    ]
    ignored_names = [".DS_Store", "README.txt", "old/a.dpt", "photo.png", "scans.zip", "~$a.xlsx"]
    for name in ignored_names:
        write_file(name, "text")
    spectra = ps.read_spectra(tmp_path)
    assert_allclose(spectra.X, X[:8], rtol=1e-7)
    assert spectra.ids == ["a", "b", "c", *IDS[3:6], "e:1", "e:2"]
    assert spectra.other["file"][2:4] == ["c.JDX", "d.csv"]
    assert spectra.other["flag"] == ["", "", "", "1", "0", "1", "", ""]
    assert spectra.quantity == "absorbance"
    assert spectra.files == paths
    assert spectra.ignored_files == [tmp_path / name.partition("/")[0] for name in ignored_names]
    assert "Ignored 6 other file(s): .DS_Store, README.txt" in spectra.notes[-1]


def test_read_spectra_reads_each_listed_file_once_and_in_order(write_spectrum):
    first = write_spectrum("z.dpt", X[0])
    second = write_spectrum("a.dpt", X[1])
    spectra = ps.read_spectra(iter([first, str(second), first]), columns="1102:1106")
    assert_array_equal(spectra.X, X[:2, 1:4])
    assert spectra.ids == ["z", "a"]


def test_read_spectra_distinguishes_files_with_one_stem(write_spectrum):
    paths = [write_spectrum(name) for name in ("s.0", "s.1", "t.0", "a/u.0", "b/u.0")]
    assert ps.read_spectra(paths).ids == ["s.0", "s.1", "t", str(paths[3]), str(paths[4])]
    spectra = ps.read_spectra(paths, keep_aside=["id", "file"])
    assert spectra.ids == spectra.other["id"] == ["s", "s", "t", "u", "u"]
    assert ps.read_spectra(paths, id="file").ids == ["s.0", "s.1", "t.0", "u.0", "u.0"]


@pytest.mark.parametrize(
    ("name", "content"), [("b.dpt", ""), ("b.0", b"\0\1"), ("b.spc", b"\0"), ("b.txt", "a\nb\n")]
)
def test_read_spectra_names_an_unreadable_file(name, content, write_spectrum, write_file, tmp_path):
    write_spectrum("a.dpt")
    write_file(name, content)
    with pytest.raises(ps.FileFormatError, match=f"{name}: "):
        ps.read_spectra(tmp_path)


def test_read_spectra_rejects_a_directory_without_data_files(write_spectrum, tmp_path):
    write_spectrum("2024/a.dpt")
    with pytest.raises(ps.FileFormatError, match=r"subdirectories.*contains 2024"):
        ps.read_spectra(tmp_path)


def test_read_spectra_rejects_mixed_quantities(write_spectrum, tmp_path):
    write_spectrum("a.csv", header="nm,Absorbance\n")
    write_spectrum("b.csv")
    write_spectrum("c.csv", header="nm,Reflectance\n")
    with pytest.raises(
        ps.FileFormatError, match=r"a.csv holds absorbance.*c.csv holds reflectance"
    ):
        ps.read_spectra(tmp_path)


@pytest.mark.parametrize(
    "wavelengths",
    [WAVELENGTHS + 0.5, WAVELENGTHS[::-1], WAVELENGTHS[:-1], np.r_[1100, 1101, WAVELENGTHS[2:]]],
)
def test_read_spectra_resamples_differing_grids_on_request(wavelengths, write_spectrum, tmp_path):
    values = X[1, : len(wavelengths)]
    write_spectrum("a.dpt", X[0])
    write_spectrum("b.dpt", values, wavelengths)
    write_spectrum("c.dpt", X[2])
    with pytest.raises(ps.FileFormatError, match=r"a.dpt has.*b.dpt has") as raised:
        ps.read_spectra(tmp_path)
    assert [option.name for option in raised.value.options] == ["resample"]

    grid = np.arange(1101.0, 1140, 3)
    spectra = ps.read_spectra(tmp_path, resample=grid)
    assert_array_equal(spectra.X[[0, 2]], resample(X[[0, 2]], WAVELENGTHS, grid))
    assert_array_equal(spectra.X[1], resample(values, wavelengths, grid))
    assert spectra.columns[:2] == ["1101", "1104"]
    with pytest.raises(ps.FileFormatError, match=r"a.dpt: The wavelengths span 1100 to 1146"):
        ps.read_spectra(tmp_path, resample=[1000, 1120])


def test_read_spectra_resamples_one_table(write_file):
    spectra = ps.read_spectra(write_file("a.csv", join_rows()), resample=[1101, 1103])
    assert_array_equal(spectra.X, resample(X, WAVELENGTHS, [1101, 1103]))
    assert spectra.all_columns == ["id", "protein", "flag", "1101", "1103"]


def test_read_spectra_accepts_wavelengths_in_single_precision(write_spectrum, tmp_path):
    write_spectrum("a.dpt", X[0], WAVELENGTHS / 3)
    write_spectrum("b.dpt", X[1], np.float32(WAVELENGTHS / 3))
    assert_array_equal(ps.read_spectra(tmp_path).X, X[:2])


def test_read_spectra_limits_the_total_size_of_a_directory(write_spectrum, tmp_path, monkeypatch):
    monkeypatch.setattr("prospect_sampling._io.limits.MAX_UNCHECKED_BYTES", 0)
    monkeypatch.setattr("prospect_sampling._io.limits.get_total_memory", lambda: 5 * X[0].nbytes)
    for number in range(9):
        write_spectrum(f"{number}.dpt")
    with pytest.raises(ps.FileFormatError, match=r"up to .*5.dpt.*memory"):
        ps.read_spectra(tmp_path)


def test_read_spectra_applies_workers_and_progress(write_spectrum, tmp_path, monkeypatch, capsys):
    thread_counts = []
    read_file = collection.read_file

    def record_thread_count(*arguments):
        thread_counts.append(THREAD_COUNT.get())
        return read_file(*arguments)

    monkeypatch.setattr(collection, "read_file", record_thread_count)
    monkeypatch.setattr("prospect_sampling._base.progress.PROGRESS_DELAY_SECONDS", 0)
    write_spectrum("a.dpt")
    ps.read_spectra(tmp_path, workers=1, progress=False)
    assert capsys.readouterr().err == ""
    ps.read_spectra(tmp_path, workers=3, progress=True)
    assert "reading files: 100%" in capsys.readouterr().err
    assert thread_counts == [1, 3]


def save_npy(values):
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


@needs_posix
@pytest.mark.parametrize("content", [join_rows().encode(), save_npy(X)], ids=["text", "npy"])
def test_read_spectra_reads_a_named_pipe(content, tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
    spectra = ps.read_spectra(path)
    assert_array_equal(spectra.X, X)
    assert spectra.hash_files() == {path: hashlib.sha256(content).hexdigest()}


@needs_posix
def test_read_spectra_reads_standard_input():
    code = "import prospect_sampling as ps; print(ps.read_spectra('/dev/stdin').X.shape)"
    process = subprocess.run(
        [sys.executable, "-c", code], input=join_rows().encode(), capture_output=True, check=True
    )
    assert process.stdout == b"(14, 24)\n"


@needs_posix
def test_read_spectra_rejects_a_device():
    with pytest.raises(ps.FileFormatError, match="device"):
        ps.read_spectra("/dev/null")


def test_read_spectra_raises_os_error_for_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"a\.csv"):
        ps.read_spectra(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("arguments", "error_type"),
    [
        ({"path": 3}, ps.InputTypeError),
        ({"path": io.StringIO("a.csv")}, ps.InputTypeError),
        ({"path": []}, ps.InputError),
        ({"columns": 1.5}, ps.InputTypeError),
        ({"resample": "spline"}, ps.InputError),
        ({"resample": [1100, np.nan]}, ps.InputError),
    ],
)
def test_read_spectra_rejects_an_invalid_argument(arguments, error_type):
    with pytest.raises(error_type, match=next(iter(arguments))) as raised:
        ps.read_spectra(**{"path": "a.csv"} | arguments)
    assert type(raised.value) is error_type


@pytest.mark.parametrize("options", [{}, {"keep_aside": "id"}, {"columns": "1146,1100"}])
def test_iter_records_gives_the_rows_of_the_file(options, write_file):
    rows = [[row[1], row[0], *row[3:], row[2]] for row in ROWS]
    path = write_file("a.csv", join_rows(rows))
    spectra = ps.read_spectra(path, **options)
    assert spectra.all_columns == rows[0]
    assert [list(map(str, record)) for record in spectra.iter_records([3, 0])] == [rows[4], rows[1]]
    assert spectra.hash_files() == {path: hashlib.sha256(path.read_bytes()).hexdigest()}
