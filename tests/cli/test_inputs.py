"""Files, ids, missing values, `--range`, `--preprocess` and `--replicates`."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import prospect_sampling as ps
from prospect_sampling import preprocessing as pp
from prospect_sampling._base import tuning

from .sample_files import (
    FIELDS,
    IDS,
    LABEL_COLUMNS,
    LIBRARY,
    PROTEIN,
    SOILS,
    WAVELENGTHS,
    X,
    get_indices,
    make_rows,
    read_records,
    write_rows,
    write_scan_directory,
    write_spectra,
)

EUCLID = "-k 10 --metric euclid"


def assert_selects_from(result, values, **arguments):
    """Check the rows and the distances of a run of `ken-stone` with `EUCLID`."""
    expected = ps.ken_stone(values, 10, "euclid", **arguments)
    assert result.model == expected.model.tolist()
    distances = [float(record["distance"] or "inf") for record in result.records[:10]]
    assert_allclose(distances, expected.distances, rtol=1e-9)


STEP_CALLS = {
    "absorbance": lambda values: -np.log10(values),
    "snv": pp.standard_normal_variate,
    "msc": pp.msc,
    "detrend": lambda values: pp.detrend(values, WAVELENGTHS),
    "savgol:1:2:7": lambda values: pp.savitzky_golay(values, 1, 2, 7),
    "gap:1:3:5": lambda values: pp.gap_der(values, 1, 3, 5),
    "movav:5": lambda values: pp.movav(values, 5),
    "bin:3": lambda values: pp.binning(values, bin_size=3),
    "resample:1105:1480:12.5": lambda values: pp.resample(
        values, WAVELENGTHS, np.arange(1105, 1481, 12.5)
    ),
    "continuum": lambda values: pp.continuum_removal(values, WAVELENGTHS),
    "splice:1200:1400": lambda values: pp.splice_correction(values, WAVELENGTHS, (1200, 1400)),
}


@pytest.mark.parametrize("step", STEP_CALLS)
def test_preprocess_step_matches_library(step, run_command):
    result = run_command(f"ken-stone s.csv {EUCLID} --preprocess {step}")
    assert_selects_from(result, STEP_CALLS[step](X))


def test_preprocess_steps_pass_on_their_wavelengths(run_command):
    steps = "--preprocess movav:5 --preprocess bin:5 --preprocess detrend"
    result = run_command(f"ken-stone s.csv {EUCLID} --range 1400:1120 {steps}")
    binned = pp.binning(pp.movav(X[:, 2:31], 5), bin_size=5)
    assert_selects_from(result, pp.detrend(binned, WAVELENGTHS[4:29][2::5]))
    assert "5 wavelengths, 1160 to 1360" in result.stderr


def test_range_keeps_the_union_of_closed_intervals(run_command):
    ranges = "--range 1400:1450 --range 1100:1150 --range 1135:1175"
    result = run_command(f"ken-stone s.csv {EUCLID} {ranges}")
    assert_selects_from(result, X[:, [*range(8), *range(30, 36)]])


def test_filter_does_not_span_the_gap_between_ranges(run_command):
    options = "--range 1100:1200 --range 1210:1250 --range 1350:1490 --preprocess savgol:1:2:5"
    segments = [pp.savitzky_golay(X[:, columns], 1, 2, 5) for columns in (np.s_[:16], np.s_[25:])]
    assert_selects_from(run_command(f"ken-stone s.csv {EUCLID} {options}"), np.hstack(segments))


def test_filter_sorts_unordered_wavelengths(run_command):
    order = np.random.default_rng(0).permutation(len(WAVELENGTHS))
    write_spectra("s.csv", X[:, order], WAVELENGTHS[order])
    result = run_command(f"ken-stone s.csv {EUCLID} --preprocess movav:5")
    assert_selects_from(result, pp.movav(X, 5))


def test_memory_map_is_preprocessed_in_batches(run_command, monkeypatch):
    monkeypatch.setattr(tuning, "MAPPED_BATCH_ELEMENTS", 200)
    np.save("m.npy", X)
    result = run_command(f"ken-stone m.npy {EUCLID} --preprocess msc --preprocess movav:3")
    assert_selects_from(result, pp.movav(pp.msc(X), 3))


@pytest.mark.parametrize("option", ["--range 1:5", "--preprocess resample:1:5:2"])
def test_wavelength_option_requires_wavelengths(option, run_command):
    np.save("m.npy", X)
    error = run_command(f"ken-stone m.npy {EUCLID} {option}", 1).error
    assert f"{option} requires wavelengths" in error


def test_absorbance_rejects_nonpositive_values_unless_excluded(run_command):
    values = X.copy()
    values[5, 7] = 0
    write_spectra("s.csv", values, id=IDS)
    command_line = f"ken-stone s.csv {EUCLID} --preprocess absorbance"
    assert "undefined for sample 6 (id 's5')" in run_command(command_line, 1).error
    assert_selects_from(run_command(f"{command_line} --exclude s5"), -np.log10(X), exclude=[5])


def test_directory_and_file_list_have_ids_from_file_names(run_command):
    write_scan_directory("scans")
    result = run_command(f"ken-stone scans {EUCLID}")
    assert_selects_from(result, X)
    assert result.records[0]["id"] == f"scan{result.model[0] + 1:03}"
    file_list = " ".join(map(str, sorted(Path("scans").iterdir())))
    assert run_command(f"ken-stone {file_list} {EUCLID}").stdout == result.stdout


def test_different_grids_require_resample_as_first_step(run_command):
    write_scan_directory("scans", X[:24], WAVELENGTHS, "a")
    write_scan_directory("scans", X[24:], WAVELENGTHS + 3, "b")
    command_line = f"ken-stone scans {EUCLID}"
    step = "--preprocess resample:1110:1480:10"
    error = run_command(f"{command_line} --preprocess snv {step}", 1).error
    assert "a001.dpt" in error
    assert "b001.dpt" in error
    assert "--preprocess resample:FIRST:LAST:STEP" in error

    grid = WAVELENGTHS[1:-1]
    halves = [pp.resample(X[:24], WAVELENGTHS, grid), pp.resample(X[24:], WAVELENGTHS + 3, grid)]
    result = run_command(f"{command_line} {step} --range 1200:1490")
    assert_selects_from(result, np.vstack(halves)[:, 9:])


@pytest.mark.parametrize(
    ("column", "command_line"),
    [("1120", "honigs s.csv -k 3"), ("protein", "spxy s.csv -k 3 --y protein")],
)
def test_missing_value_is_rejected_unless_dropped(column, command_line, run_command):
    rows = make_rows(**LABEL_COLUMNS)
    rows[2][rows[0].index(column)] = "NA"
    write_rows("s.csv", rows)
    error = run_command(command_line, 1).error
    assert f"no value in column '{column}' for sample 2 (id '1E5')" in error
    assert "--drop-incomplete" in error
    for option in ("--drop-incomplete", "--exclude 1E5"):
        assert get_indices(run_command(f"{command_line} {option}").records, "excluded") == [1]


def test_missing_value_outside_range_is_ignored(run_command):
    values = X.copy()
    values[5:, -1] = np.nan
    write_spectra("s.csv", values)
    assert_selects_from(run_command(f"ken-stone s.csv {EUCLID} --range 1100:1480"), X[:, :-1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_id_file_has_one_id_per_line(encoding, run_command):
    ids = ["a, b", *IDS[1:]]
    write_spectra("s.csv", id=ids)
    Path("init.txt").write_bytes("Zoë\r\n\r\n a, b \r\n".encode(encoding))
    Path("exclude.txt").write_text("s7\ns8", encoding)
    result = run_command(f"ken-stone s.csv {EUCLID} --init @init.txt --exclude @exclude.txt")
    assert_selects_from(result, X, init=[2, 0], exclude=[7, 8])


def test_empty_id_file_names_no_sample(run_command):
    Path("none.txt").touch()
    result = run_command("voronoi-fps s.csv -k 5 --init @none.txt --exclude @none.txt")
    assert result.model == ps.voronoi_fps(X, 5).model.tolist()


def test_samples_without_ids_are_named_by_number(run_command):
    np.save("m.npy", X)
    result = run_command(f"ken-stone m.npy {EUCLID} --init 3,9 --exclude 1,2")
    assert_selects_from(result, X, init=[2, 8], exclude=[0, 1])
    assert "numbered 1 to 48" in run_command(f"ken-stone m.npy {EUCLID} --init 49", 1).error


def test_init_with_repeated_id_names_all_its_scans(run_command):
    write_spectra("s.csv", id=FIELDS)
    result = run_command("ken-stone s.csv -k 9 --pc 3 --group id --init f5")
    assert result.model == ps.ken_stone(X, 9, pc=3, group=FIELDS, init=[15, 16, 17]).model.tolist()


def test_replicates_give_one_row_per_sample(run_command):
    averaged = pp.average_replicates(X, FIELDS)
    result = run_command(f"ken-stone s.csv {EUCLID} --replicates field --preprocess snv")
    assert_selects_from(result, pp.standard_normal_variate(averaged.X))
    assert sorted(record["id"] for record in result.records) == sorted(set(FIELDS))
    assert "Averaged 48 scans into 16 samples" in result.stderr


def test_replicates_may_be_the_id_column_and_interleaved(run_command):
    labels = [f"n{(index * 7) % 16}" for index in range(len(X))]
    write_spectra("s.csv", id=labels)
    result = run_command(f"ken-stone s.csv {EUCLID} --replicates id --init n7,n14 --exclude n0")
    assert_selects_from(result, pp.average_replicates(X, labels).X, init=[1, 2], exclude=[0])


def test_replicates_omit_excluded_and_incomplete_scans(run_command):
    values = X.copy()
    values[[3, 9, 10, 11], 0] = np.nan
    write_spectra("s.csv", values, **LABEL_COLUMNS)
    options = "--replicates field --exclude 007 --drop-incomplete"
    expected = X.reshape(16, 3, -1).mean(axis=1)
    expected[0] = X[1:3].mean(axis=0)
    expected[1] = X[4:6].mean(axis=0)
    assert_selects_from(run_command(f"ken-stone s.csv {EUCLID} {options}"), expected, exclude=[3])


def test_replicates_report_only_the_deviating_scan(run_command):
    scans = np.repeat(X[:16], 3, axis=0)
    write_spectra("s.csv", scans, **LABEL_COLUMNS)
    command_line = f"ken-stone s.csv {EUCLID} --replicates field"
    assert "deviates" not in run_command(command_line).stderr

    scans += np.random.default_rng(0).normal(0, 1e-3, scans.shape)
    scans[22] += 0.1
    write_spectra("s.csv", scans, **LABEL_COLUMNS)
    [line] = [line for line in run_command(command_line).stderr.splitlines() if "deviates" in line]
    assert "Scan 23 (id 's22') deviates from the mean of sample 'f7'" in line
    assert "deviates" not in run_command(f"{command_line} --exclude s22").stderr


def test_replicates_average_the_response_over_the_scans_that_have_one(run_command):
    protein = ["" if index % 3 == 1 else value for index, value in enumerate(PROTEIN)]
    write_spectra("s.csv", field=FIELDS, protein=protein)
    response = PROTEIN.reshape(16, 3)[:, ::2].mean(axis=1)
    expected = ps.spxy(pp.average_replicates(X, FIELDS).X, response, 6)
    assert run_command("spxy s.csv -k 6 --y protein --replicates field").model == [*expected.model]


def test_replicates_must_agree_on_their_class(run_command):
    write_spectra("s.csv", field=FIELDS, soil=["peat", *SOILS[1:]])
    error = run_command("ken-stone s.csv -k 6 --replicates field --per-class soil", 1).error
    assert "(id 'f0') of s.csv have different labels in column 'soil': 'peat' and 'clay'" in error


def test_existing_may_have_another_layout_and_column_order(run_command):
    write_rows("s.csv", [["Soil scans", 2024], [1, 2, 3], *make_rows(id=IDS)])
    write_rows("old.csv", make_rows(LIBRARY[:, ::-1], WAVELENGTHS[::-1]), "\t")
    result = run_command(f"ken-stone s.csv {EUCLID} --skip-rows 2 --existing old.csv")
    assert_selects_from(result, X, existing=LIBRARY)


def test_existing_may_share_the_layout_and_be_repeated(run_command):
    write_rows("s.csv", zip(*make_rows(id=IDS), strict=True))
    write_rows("a.csv", zip(*make_rows(LIBRARY[:8]), strict=True))
    write_rows("b.csv", zip(*make_rows(LIBRARY[8:]), strict=True))
    result = run_command(f"ken-stone s.csv {EUCLID} --transpose --existing a.csv --existing b.csv")
    assert_selects_from(result, X, existing=LIBRARY)


def test_existing_gets_the_same_steps_and_msc_reference(run_command):
    write_spectra("old.csv", LIBRARY[:, 5:], WAVELENGTHS[5:])
    options = "--range 1200:1450 --preprocess msc --preprocess savgol:1:2:5 --exclude s9"
    reference = np.delete(X, 9, axis=0)[:, 10:36].mean(axis=0)
    values, existing = (
        pp.savitzky_golay(pp.msc(matrix[:, 10:36], reference), 1, 2, 5) for matrix in (X, LIBRARY)
    )
    result = run_command(f"ken-stone s.csv {EUCLID} --existing old.csv {options}")
    assert_selects_from(result, values, existing=existing, exclude=[9])


def test_existing_on_another_grid_requires_resample(run_command):
    shifted = WAVELENGTHS.copy()
    shifted[1] = 1113
    write_spectra("old.csv", LIBRARY, shifted)
    command_line = f"ken-stone s.csv {EUCLID} --existing old.csv"
    assert "old.csv and s.csv differ: 1113 against 1110" in run_command(command_line, 1).error
    result = run_command(f"{command_line} --preprocess resample:1100:1490:10")
    assert_selects_from(result, X, existing=pp.resample(LIBRARY, shifted, WAVELENGTHS))


def test_existing_without_header_must_have_as_many_columns(run_command):
    np.save("m.npy", X[:, :30])
    np.save("old.npy", LIBRARY)
    error = run_command(f"ken-stone m.npy {EUCLID} --existing old.npy", 1).error
    assert "40 against 30 columns" in error


def test_existing_with_missing_value_is_rejected(run_command):
    values = LIBRARY.copy()
    values[3, 1] = np.nan
    write_spectra("old.csv", values)
    error = run_command(f"ken-stone s.csv {EUCLID} --existing old.csv --drop-incomplete", 1).error
    assert "column '1110' for sample 4 (id 'L3') of old.csv" in error


def write_jcamp(path, spectrum, quantity):
    points = "\n".join(f"{x:g}, {y}" for x, y in zip(WAVELENGTHS, spectrum, strict=True))
    Path(path).write_text(
        f"##TITLE=scan\n##JCAMP-DX=4.24\n##DATA TYPE=INFRARED SPECTRUM\n##XUNITS=NANOMETERS\n"
        f"##YUNITS={quantity}\n##NPOINTS={len(spectrum)}\n##XYPOINTS=(XY..XY)\n{points}\n##END=\n"
    )


def test_quantities_of_input_and_library_must_agree(run_command):
    write_jcamp("a.jdx", X[0], "ABSORBANCE")
    write_jcamp("b.jdx", X[1], "ABSORBANCE")
    write_jcamp("r.jdx", X[2], "REFLECTANCE")
    error = run_command("voronoi-fps a.jdx b.jdx --existing r.jdx", 1).error
    assert "r.jdx holds reflectance, but a.jdx and b.jdx holds absorbance" in error
    error = run_command("voronoi-fps a.jdx b.jdx --preprocess absorbance", 1).error
    assert "holds absorbance" in error


def test_image_cube_output_has_each_pixels_location(run_command):
    X.astype("<f8").tofile("cube.img")
    Path("cube.hdr").write_text(
        "ENVI\nsamples = 8\nlines = 6\nbands = 40\nheader offset = 0\nfile type = ENVI Standard\n"
        "data type = 5\ninterleave = bip\nbyte order = 0\n"
        f"wavelength = {{{', '.join(map(str, WAVELENGTHS))}}}\n"
    )
    run_command(f"ken-stone cube.hdr {EUCLID} --range 1100:1400 -o picks.csv")
    records = read_records("picks.csv")
    assert get_indices(records) == ps.ken_stone(X[:, :31], 10, "euclid").model.tolist()
    for record in records:
        assert (int(record["line"]) - 1) * 8 + int(record["sample"]) == int(record["row"])
